"""The machine's threads and memory, as batches use them."""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

from meeplezoo.envs.core.errors import check_whole

MOST_THREADS = 256


def check_threads(threads: object) -> int:
    return check_whole("threads", threads, 1, MOST_THREADS)


def run_split(driver: Callable[..., Any], rows: range, threads: int, *args: Any) -> list[Any]:
    """Call `driver(first, stop, *args)` on a share of `rows` in each thread; give the results."""
    shares = min(threads, len(rows))
    if shares <= 1:
        return [driver(rows.start, rows.stop, *args)]
    edges = [rows.start + len(rows) * share // shares for share in range(shares + 1)]
    pool = _pool(os.getpid())
    others = [pool.submit(driver, edges[i], edges[i + 1], *args) for i in range(1, shares)]
    try:
        mine = driver(edges[0], edges[1], *args)
        return [mine, *(other.result() for other in others)]
    except BaseException:
        wait(others)  # nothing may still be writing when the caller gets its arrays back
        raise


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, because a forked child inherits no threads."""
    return ThreadPoolExecutor(MOST_THREADS, thread_name_prefix="meeplezoo")


def check_memory(what: str, needed: int) -> None:
    """Refuse, before allocating, what could not fit in this machine's memory."""
    try:
        installed = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    except (AttributeError, ValueError, OSError):  # Windows fails at allocation instead
        installed = 1 << 40
    if needed > installed:
        raise ValueError(
            f"{what} would take {needed >> 30:,} GiB, and this machine has {installed >> 30:,} GiB"
        )
