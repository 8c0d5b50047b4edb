"""The self-play trainer: PPO over every seat, straight on the compiled batch."""
