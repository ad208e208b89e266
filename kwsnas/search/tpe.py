"""Suggestions from Optuna's TPE, which sees the choices of the space and not their traits."""

import math
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, IntDistribution

from kwsnas.search.fitting import Draw, Fitter, is_ordered

optuna.logging.set_verbosity(optuna.logging.ERROR)


def suggestions(
    fitter: Fitter, seen: Sequence[tuple[Draw, Sequence[float]]], count: int, seed: int
) -> list[Draw]:
    """`seen` holds draws with their objectives, each the less the better."""
    with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
        sampler = optuna.samplers.TPESampler(
            seed=seed, multivariate=True, group=True, n_startup_trials=0
        )
    study = optuna.create_study(directions=["minimize"] * len(seen[0][1]), sampler=sampler)
    study.add_trials(
        optuna.create_trial(params=x.indices, distributions=distributions(x.options), values=values)
        for x, values in seen
        if all(map(math.isfinite, values))
    )
    return [suggested(fitter, study.ask()) for _ in range(count)]


def suggested(fitter: Fitter, trial: optuna.Trial) -> Draw:
    def choose(name: str, options: Sequence[Any]) -> int:
        if is_ordered(options):
            return trial.suggest_int(name, 0, len(options) - 1)
        return trial.suggest_categorical(name, range(len(options)))

    return fitter.draw(choose)


def distributions(options: Mapping[str, Sequence[Any]]) -> dict[str, BaseDistribution]:
    return {
        name: IntDistribution(0, len(each) - 1)
        if is_ordered(each)
        else CategoricalDistribution(range(len(each)))
        for name, each in options.items()
    }
