"""One game's time and memory in a fresh process: at a batch size, or over 30 million steps."""

import json
import sys
import time

import psutil

import workloads


def megabytes() -> float:
    return psutil.Process().memory_info().rss / 1e6


def at_size(name: str, size: int) -> dict[str, float]:
    workloads.batch(name, size=2)()
    before, task = megabytes(), workloads.batch(name, size=size)
    for _ in range(2):
        task()
    started = time.perf_counter()
    for _ in range(20):
        task()
    return {
        "ns": (time.perf_counter() - started) / 20 / size * 1e9,
        "megabytes": megabytes() - before,
    }


def over_time(name: str) -> list[float]:
    """The process's size after each million steps."""
    task, sizes = workloads.batch(name, threads=2), []
    for _ in range(30):
        for _ in range(10**6 // workloads.BATCH + 1):
            task()
        sizes.append(megabytes())
    return sizes


if __name__ == "__main__":
    name, *size = sys.argv[1:]
    print(json.dumps(at_size(name, int(size[0])) if size else over_time(name)))
