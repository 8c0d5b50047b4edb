"""Tournaments. `running.py` runs one, and docs/tournaments.md gives the method."""
