"""What all games share: the contract, states, views and the compiled drivers. Internal."""
