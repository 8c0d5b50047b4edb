"""What the games' pictures share: shapes, one look, the frame around them, and pixels."""
