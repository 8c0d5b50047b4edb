"""Intervals, charts and terminal output, shared by training and tournaments."""
