"""Batches as Ray tasks. Each of Ray's workers has them played in a sandbox, as local ones do."""

import secrets
from collections.abc import Iterable
from typing import Any, Final

from meeplezoo.training.ray_cluster import import_ray, ray_connection
from meeplezoo.training.tournaments.backends import Results
from meeplezoo.training.tournaments.matches import Batch, Job
from meeplezoo.training.tournaments.sandbox import Orders, Sandbox

_MOST_RETRIES: Final = 10  # of a task whose worker or node died

_sandboxes: dict[str, Sandbox] = {}  # in one of Ray's workers: that of the latest tournament


def on_ray(job: Job, batches: Iterable[Batch], workers: int | None) -> Results:
    """At most `workers` tasks at once; by default, enough to fill the cluster."""
    ray, packed, waiting = import_ray(), Orders.of(job), iter(batches)
    with ray_connection(workers):
        orders, token = ray.put(packed), secrets.token_hex(8)
        play = ray.remote(num_cpus=1, max_retries=_MOST_RETRIES)(_play)
        running: list[Any] = []
        try:
            while True:
                most = workers or 2 * int(ray.cluster_resources().get("CPU", 1))
                while len(running) < most and (batch := next(waiting, None)):
                    running.append(play.remote(token, orders, batch))
                if not running:
                    return
                done, running = ray.wait(running)
                try:
                    yield ray.get(done[0])
                except ray.exceptions.RayTaskError as error:
                    raise error.cause from error
        finally:
            for task in running:
                ray.cancel(task, force=True)


def _play(token: str, orders: Orders, batch: Batch) -> tuple[int, bytes]:
    if token not in _sandboxes:
        while _sandboxes:
            _sandboxes.popitem()[1].close()
        _sandboxes[token] = Sandbox(orders)
    return batch.number, _sandboxes[token].play(batch)
