"""Where trials run: on a private Ray, on a cluster, or in the driver itself."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from kwsnas.errors import InputError
from kwsnas.search.cluster import cluster
from kwsnas.search.trial import run_trial
from kwsnas.search.workers.base import Failure, Finished, RunTrial, Workers
from kwsnas.search.workers.in_driver import InDriver
from kwsnas.search.workers.on_ray import OnRay

__all__ = ["Failure", "Finished", "Workers", "workers"]


@contextmanager
def workers(address: str | None, count: int | None, run: RunTrial = run_trial) -> Iterator[Workers]:
    """Enter it before loading the audio, so that the workers get ready meanwhile."""
    if count != 0:
        with cluster(address, count) as slots:
            is_private = address is None
            with closing(OnRay(slots if is_private else count, is_private, run)) as pool:
                yield pool
    elif address is None:
        yield InDriver(run)
    else:
        raise InputError("--workers 0 runs trials without Ray, so it cannot go with --address.")
