"""Tries policies in seconds, on learning curves that real searches have recorded.

    python -m benchmarks.replay STUDY [STUDY ...]

Trees fitted to the studies' curves stand in for training, with the scatter that they leave
unexplained. They know the traits that the surrogate knows, which flatters it: use this to choose
what to measure with `benchmarks.hypervolume`.
"""

import argparse
import math
import random
import tempfile
from functools import partial
from pathlib import Path
from statistics import mean, stdev
from unittest.mock import patch

import numpy as np
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.model_selection import GroupKFold, cross_val_predict

from benchmarks.hypervolume import hypervolume
from benchmarks.made_up_study import empty_study
from benchmarks.rivals import OBJECTIVES, POLICIES
from benchmarks.simulation import SimulatedBudget, SimulatedWorkers, simulate
from kwsnas.search import policy, scout
from kwsnas.search.job import Job
from kwsnas.search.ledger import Ledger
from kwsnas.search.optuna_log import OptunaLog
from kwsnas.search.traits import traits
from kwsnas.space.candidate import Candidate
from kwsnas.space.search_space import SearchSpace
from kwsnas.study.front import front
from kwsnas.study.store import Study

SETTINGS = [
    (policy, "_ONE_IN", 2),
    (policy, "_ONE_IN", 5),
    (policy, "_ONE_IN_BEYOND_FULL", 99),
    (scout, "_OPTIMISM", 0),
    (scout, "_OPTIMISM", 2),
]


def described(candidate: Candidate, steps: int, inherited_steps: int) -> list[float]:
    return [*traits(candidate), steps, steps + inherited_steps]


class Recorded:
    def __init__(self, studies: list[Study]) -> None:
        records = [record for study in studies for record in study.records.values()]
        inputs, errors, groups = zip(
            *(
                (described(record.candidate, steps, record.inherited_steps), math.log(error), group)
                for group, record in enumerate(records)
                for steps, error in record.errors("accuracy")
            ),
            strict=True,
        )
        trees = GradientBoostingRegressor(subsample=0.7, random_state=0)
        unseen = cross_val_predict(trees, inputs, errors, groups=groups, cv=GroupKFold())
        self._scatter = float(np.median(np.abs(unseen - errors)))
        self._trees = trees.fit(inputs, errors)
        print(f"{len(records)} curves. An unseen one is foreseen within {self._scatter:.0%}.")

    def error(self, job: Job, steps: int) -> float:
        [usual] = self._trees.predict([described(job.candidate, steps, job.start.inherited_steps)])
        luck = random.Random(job.candidate.to_yaml()).gauss(0, self._scatter)
        return min(math.exp(usual + luck + random.Random(job.seed).gauss(0, self._scatter)), 0.9)


def replayed(recorded: Recorded, name: str, seconds: float, seed: int) -> tuple[float, float]:
    """The hypervolume, and the best accuracy."""
    with tempfile.TemporaryDirectory() as folder:
        study = empty_study(Path(folder), OBJECTIVES, "stm32l4r5")
        budget = SimulatedBudget(None, seconds, 0, SimulatedWorkers(learner=recorded.error))
        ledger = Ledger(study, OptunaLog(study), lambda: None)
        policy_for = partial(POLICIES[name], seed=seed)
        simulate(ledger, SearchSpace.load("default"), budget, seed, policy_for)
        points = [tuple(map(study.metrics(record).get, OBJECTIVES)) for record in front(study)]
    return hypervolume(points), points[0][0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", type=Path, nargs="+")
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seeds", type=int, default=6)
    given = parser.parse_args()
    recorded = Recorded([Study(folder) for folder in given.studies])

    def row(title: str, name: str) -> None:
        runs = [replayed(recorded, name, given.seconds, seed) for seed in range(given.seeds)]
        volumes, bests = zip(*runs, strict=True)
        print(f"| {title} | {mean(volumes):.4f} | {stdev(volumes):.4f} | {mean(bests):.1%} |")

    print("| Policy | Hypervolume | Its deviation | Best accuracy |\n|---|---|---|---|")
    for name in POLICIES:
        row(name, name)
    for module, constant, value in SETTINGS:
        with patch.object(module, constant, value):
            row(f"{constant} = {value}", "kwsnas")


if __name__ == "__main__":
    main()
