"""A worker's own process: a Ray actor that runs one trial after another.

It lasts for the search, so it imports torch once, keeps its data sets, and stays on one card.
"""

import os
import time
from collections.abc import Mapping, Sequence
from copy import deepcopy

from kwsnas.data import Dataset, parcels
from kwsnas.data.parcels import Arrival, Parcel, Piece
from kwsnas.search.job import Job, Outcome
from kwsnas.search.workers.base import Failure, RunTrial


class Worker:
    _arrival: Arrival

    def __init__(self, run_trial: RunTrial, has_card: bool) -> None:
        if not has_card:
            os.environ["CUDA_VISIBLE_DEVICES"] = ""  # Ray would leave every card in sight
        self._run_trial = run_trial
        self._datasets: Mapping[int, Dataset] = {}

    def answer(self) -> None:
        """Shows that it is alive."""

    def warm_up(self) -> None:
        import kwsnas.train.loop  # noqa: F401

    def lacking(self, wanted: Sequence[Parcel]) -> list[Parcel]:
        return [parcel for parcel in wanted if not parcels.held(parcel)]

    def begin_parcel(self, parcel: Parcel) -> None:
        self._arrival = Arrival(parcel)

    def add_piece(self, piece: Piece) -> None:
        self._arrival.add(piece)

    def finish_parcel(self) -> None:
        self._arrival.finish()

    def take(self, datasets: Mapping[int, Dataset], held: Sequence[Parcel]) -> None:
        own = deepcopy(datasets)  # out of the object store, which is small
        self._datasets = {rate: parcels.unpacked(each, held) for rate, each in own.items()}

    def run(self, job: Job) -> tuple[float, Outcome | Failure]:
        """With the seconds that it took."""
        started = time.monotonic()
        result: Outcome | Failure
        try:
            result = self._run_trial(job, self._datasets[job.candidate.front_end.sample_rate_hz])
        except Exception as error:
            result = Failure.of(error)
        return time.monotonic() - started, result
