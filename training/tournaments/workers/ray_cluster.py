"""Finding or starting a Ray cluster."""

import contextlib
import logging
import os
from collections.abc import Iterator
from typing import Any, Final
from unittest import mock

from meeplezoo.envs.kit.errors import MissingExtraError

_PRIVATE: Final = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system, this keeps Ray on loopback
}


def import_ray() -> Any:
    try:
        import ray
    except ImportError as error:
        raise MissingExtraError.naming("ray", "Ray", error) from None
    return ray


@contextlib.contextmanager
def ray_connection(cpus: int | None = None) -> Iterator[None]:
    """A context in which Ray is connected. It needs the extra `ray`.

    A connection that exists is kept. Otherwise it joins the cluster at RAY_ADDRESS, or else starts
    a private one, which listens on loopback alone and reports nothing to anyone.

    Args:
        cpus: How many processors a private cluster has. By default it has all of them.

    Example:
        >>> import meeplezoo as mz
        >>> with mz.training.ray_connection(cpus=2):  # doctest: +SKIP
        ...     result = mz.tournament("hununga", ["heuristic", "random"], backend="ray")
    """
    ray = import_ray()
    if ray.is_initialized():
        yield
        return
    try:
        if (os.environ.get("RAY_ADDRESS") or "local") == "local":
            _start_local(ray, cpus)
        else:
            ray.init(logging_level=logging.WARNING)
        yield
    finally:
        ray.shutdown()


def _start_local(ray: Any, cpus: int | None) -> None:
    """Ray's API server asks the clouds' metadata addresses where it is, even with the dashboard
    and usage reports off, and no option stops it. Tasks do not need it, so it is not started.
    """
    with (
        mock.patch.dict(os.environ, _PRIVATE),
        mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        # Under `uv run`, newer Rays would copy the current folder and install it for each worker.
        mock.patch("ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV", False, create=True),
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
