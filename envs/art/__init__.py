"""What the games' looks share: shapes, colours, a frame, pixels, and tints for text."""
