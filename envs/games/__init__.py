"""The four built-in games. They import only the kit, as a user's game does."""
