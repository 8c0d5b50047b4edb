"""Agents that play by the values of the positions that their moves lead to.

`lookahead` tries every way to make a move, and `agent` chooses among them.
"""
