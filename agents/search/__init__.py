"""Information-set Monte Carlo tree search, written once and compiled for each game."""
