"""Where a tournament's batches are played: in this process, in workers, or on Ray."""
