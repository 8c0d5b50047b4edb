"""Compiles a game's rules into the loops that play it, and caches the result."""
