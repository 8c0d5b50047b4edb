"""Finished games as arrays, for imitation and offline learning."""
