"""What a tournament keeps of its games, and the ratings and reports made from that."""
