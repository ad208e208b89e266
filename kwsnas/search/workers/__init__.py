"""Where trials run: on a private Ray, on a cluster, or in the driver itself."""

from collections.abc import Iterator
from contextlib import contextmanager

from kwsnas.errors import InputError
from kwsnas.search.cluster import cluster
from kwsnas.search.workers.base import Failure, Finished, Workers
from kwsnas.search.workers.in_driver import InDriver
from kwsnas.search.workers.on_ray import OnRay

__all__ = ["Failure", "Finished", "Workers", "workers"]


@contextmanager
def workers(address: str | None, count: int | None) -> Iterator[Workers]:
    """Enter it before loading the audio, so that the workers get ready meanwhile."""
    if count != 0:
        with cluster(address, count) as slots:
            yield OnRay(slots, is_private=address is None)
    elif address is None:
        yield InDriver()
    else:
        raise InputError("--workers 0 runs trials without Ray, so it cannot go with --address.")
