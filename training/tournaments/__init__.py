"""Tournaments. `director.py` runs one, and `docs/tournaments.md` gives the method."""
