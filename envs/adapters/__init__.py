"""The PettingZoo, Gymnasium and batch environments, each written once for all games."""
