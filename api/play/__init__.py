"""A match between a person and agents, and the terminal in front of it."""
