"""Information-set Monte Carlo tree search, written once and compiled for each game.

A `Searcher` runs the rounds of `halving`, which are made of the simulations of `simulation`. Those
ask an `Evaluator` what to play and when to stop: `by_heuristic` and `by_afterstates` answer at
once, and `by_network` has many simulations wait for one call of a network.
"""
