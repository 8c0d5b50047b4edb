"""Games, states, views, batches and encoders, and what an agent is."""
