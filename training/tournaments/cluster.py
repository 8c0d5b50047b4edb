"""Batches as Ray tasks. Each of Ray's workers has them played in a sandbox, as local ones do."""

import contextlib
import logging
import os
import secrets
from collections.abc import Iterable, Iterator
from typing import Any, Final
from unittest import mock

from meeplezoo.envs.core.errors import MissingExtraError
from meeplezoo.training.tournaments.backends import Results
from meeplezoo.training.tournaments.matches import Batch, Job
from meeplezoo.training.tournaments.sandbox import Orders, Sandbox

_MOST_RETRIES: Final = 10  # of a task whose worker or node died
_PRIVATE: Final = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system, this keeps Ray on loopback
}

_sandboxes: dict[str, Sandbox] = {}  # in one of Ray's workers: that of the latest tournament


def import_ray() -> Any:
    try:
        import ray
    except ImportError as error:
        raise MissingExtraError.naming("ray", "backend='ray'", error) from None
    return ray


def on_ray(job: Job, batches: Iterable[Batch], workers: int | None) -> Results:
    """At most `workers` tasks at once; by default, enough to fill the cluster."""
    ray, packed, waiting = import_ray(), Orders.of(job), iter(batches)
    with connected(workers):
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


@contextlib.contextmanager
def connected(cpus: int | None) -> Iterator[None]:
    """The caller's own connection, or else the cluster at RAY_ADDRESS, or else a local one."""
    ray = import_ray()
    if ray.is_initialized():
        yield
        return
    try:
        if os.environ.get("RAY_ADDRESS", "local") == "local":
            _start_local(ray, cpus)
        else:
            ray.init(logging_level=logging.WARNING)
        yield
    finally:
        ray.shutdown()


def _start_local(ray: Any, cpus: int | None) -> None:
    """A cluster on loopback that sends nothing anywhere.

    Ray's API server asks the clouds' metadata addresses where it is, even with the dashboard and
    usage reports off, and no option stops it. Tasks do not need it, so it is not started.
    """
    with (
        mock.patch.dict(os.environ, _PRIVATE),
        mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        mock.patch("ray._private.node.Node.start_api_server", return_value=None),
    ):
        ray.init(
            "local",
            num_cpus=cpus,
            resources={"TPU": 0},  # finding TPUs would ask a metadata address too
            object_store_memory=1 << 30,
            include_dashboard=False,
            logging_level=logging.WARNING,
        )
