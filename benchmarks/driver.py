"""The driver's own time and memory as a study grows, with workers that train nothing.

    OPENBLAS_NUM_THREADS=1 python -m benchmarks.driver --trials 1000

The variable is as the `kwsnas` command sets it.
"""

import argparse
import math
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import psutil

from benchmarks.made_up_study import empty_study
from benchmarks.simulation import SimulatedBudget, SimulatedWorkers, simulate
from kwsnas.search.ledger import keeping_books
from kwsnas.space.search_space import SearchSpace

WARM_UP = 20
"""Trials that are not timed, since they load libraries and try known designs."""


class UnchargedWorkers(SimulatedWorkers):
    """Keeps its own time and results out of the figures."""

    own_seconds = 0.0

    def wait(self, seconds):
        started = time.perf_counter()
        finished = super().wait(seconds)
        self.finished.clear()
        self.own_seconds += time.perf_counter() - started
        return finished


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    trials = parser.parse_args().trials
    pool, marks = UnchargedWorkers(), {}
    with tempfile.TemporaryDirectory() as folder:
        study = empty_study(Path(folder))

        def mark(_: float) -> None:
            if (count := len(study.records)) not in marks:
                memory = psutil.Process().memory_info().rss
                marks[count] = (time.perf_counter() - pool.own_seconds, memory)

        with keeping_books(study, lambda: math.inf) as ledger:
            budget = SimulatedBudget(trials, math.inf, 0, pool)
            simulate(ledger, SearchSpace.load("default"), budget, report=mark)
    print("| Trials | Driver's time a trial | Memory |\n|---|---|---|")
    for before, count in pairwise(sorted({WARM_UP, 100, trials // 4, trials // 2, trials})):
        seconds = (marks[count][0] - marks[before][0]) / (count - before)
        print(f"| {count:,} | {1000 * seconds:.0f} ms | {marks[count][1] / 1e6:.0f} MB |")


if __name__ == "__main__":
    main()
