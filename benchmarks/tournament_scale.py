"""A million games between cheap agents, written to a folder: games a second, and peak memory."""

import resource
import sys
import tempfile
import time

import meeplezoo as mz

if __name__ == "__main__":
    game, workers = sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else None
    mz.tournament(game, ["heuristic", "random"], games=2)  # compile
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        result = mz.tournament(
            game, ["heuristic", "random"], games=10**6, out=folder, workers=workers, progress=False
        )
        seconds = time.perf_counter() - began
    ours, theirs = (
        resource.getrusage(who).ru_maxrss / 1000
        for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    print(f"{result.games_per_second:,.0f} games a second; {seconds:.0f} s with the files")
    print(f"{ours:.0f} MB at most" + f", and {theirs:.0f} MB in a worker" * bool(workers))
