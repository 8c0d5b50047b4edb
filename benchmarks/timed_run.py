"""One training run in a fresh process. It prints the process's peak memory at each second."""

import json
import resource
import sys
import threading
import time

import meeplezoo as mz


def peak_megabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def watch(peaks: list[float]) -> None:
    while True:
        time.sleep(1)
        peaks.append(peak_megabytes())


if __name__ == "__main__":
    game, folder, settings = sys.argv[1:]
    if game == "pig":
        import perfect_pig  # noqa: F401 (registers the game)
    peaks: list[float] = []
    threading.Thread(target=watch, args=(peaks,), daemon=True).start()
    mz.training.train(game, out=folder, resume=True, progress=False, **json.loads(settings))
    print(json.dumps([*peaks, peak_megabytes()]))
