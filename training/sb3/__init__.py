"""The trainer that is built on Stable-Baselines3's MaskablePPO."""
