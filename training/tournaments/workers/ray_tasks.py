"""Batches as Ray tasks. Each of Ray's workers has them played in a supervisor, as local ones do."""

import secrets
from collections.abc import Iterable
from typing import Any, Final

from meeplezoo.training.tournaments.matches import Batch, Job
from meeplezoo.training.tournaments.workers.backends import Results
from meeplezoo.training.tournaments.workers.ray_cluster import import_ray, ray_connection
from meeplezoo.training.tournaments.workers.supervisor import PackedJob, Supervisor

_MOST_RETRIES: Final = 10  # of a task whose worker or node died

_supervisors: dict[str, Supervisor] = {}  # in one of Ray's workers: that of the latest tournament


def on_ray(job: Job, batches: Iterable[Batch], workers: int | None) -> Results:
    """At most `workers` tasks at once; by default, enough to fill the cluster."""
    ray, packed, waiting = import_ray(), PackedJob.of(job), iter(batches)
    with ray_connection(workers):
        reference, token = ray.put(packed), secrets.token_hex(8)
        play = ray.remote(num_cpus=1, max_retries=_MOST_RETRIES)(_play)
        running: list[Any] = []
        try:
            while True:
                most = workers or 2 * int(ray.cluster_resources().get("CPU", 1))
                while len(running) < most and (batch := next(waiting, None)):
                    running.append(play.remote(token, reference, batch))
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


def _play(token: str, job: PackedJob, batch: Batch) -> tuple[int, bytes]:
    if token not in _supervisors:
        while _supervisors:
            _supervisors.popitem()[1].close()
        _supervisors[token] = Supervisor(job)
    return batch.number, _supervisors[token].play(batch)
