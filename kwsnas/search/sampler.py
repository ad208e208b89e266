"""Optuna, by ask and tell. Only candidates that fit, and are new, come out."""

import math
import random
import warnings
from collections.abc import Sequence
from typing import Any

import optuna
from optuna.trial import TrialState
from sqlalchemy import URL
from sqlalchemy.exc import DatabaseError

from kwsnas.errors import InputError
from kwsnas.search.fitting import Draw, Fitter
from kwsnas.search.neighbours import changes
from kwsnas.search.starts import starts
from kwsnas.space.candidate import Candidate
from kwsnas.study.front import front
from kwsnas.study.records import Record
from kwsnas.study.store import Study

_MOST_ATTEMPTS = 30
_ALREADY_TRIED = 1e-6
_FEWEST_FOR_TPE = 4
# TPE is kept from designs that err this much more than the best, however cheap they are.
_HOPELESS_FACTOR, _HOPELESS_MARGIN = 2, 0.05


class Sampler:
    def __init__(self, study: Study, seed: int) -> None:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        warnings.filterwarnings("ignore", category=optuna.exceptions.ExperimentalWarning)
        self._study = study
        url = URL.create("sqlite", database=str(study.folder.resolve() / "optuna.db"))
        objectives = study.settings.objectives
        try:
            self._optuna = optuna.create_study(
                storage=url.render_as_string(),
                study_name="kwsnas",
                directions=["maximize" if o == "accuracy" else "minimize" for o in objectives],
                load_if_exists=True,
            )
        except DatabaseError as error:
            raise InputError(
                f"Cannot use {url.database}: {error.orig}. It may be deleted: the trained "
                "candidates are kept apart from it."
            ) from None
        # Were optuna.db lost, its numbers would begin again, and overwrite trained candidates.
        for _ in range(len(self._optuna.trials), max(study.records, default=-1) + 1):
            self._optuna.ask()
        self._open: dict[int, optuna.Trial] = {}
        self._starts: list[Draw] | None = None
        # With the first run's seed, a continued search would draw the same points again.
        seed = (seed + 7919 * len(self._optuna.trials)) % 2**32
        self._optuna.sampler = optuna.samplers.TPESampler(
            seed=seed, multivariate=True, group=True, n_startup_trials=_FEWEST_FOR_TPE
        )
        self._chance = random.Random(seed)
        self._tried = {record.as_asked.identity for record in study.records.values()}
        self.settle()

    def ask(self, fitter: Fitter, known_fit: Draw) -> tuple[int, Candidate] | None:
        """None once no new candidate that fits can be found."""

        def badness(draw: Draw) -> float:
            return fitter.excess(draw) + _ALREADY_TRIED * self._was_tried(draw)

        if (guess := self._guess(fitter)) and not badness(
            nearby := fitter.descend(guess, badness, self._chance)
        ):
            self._optuna.enqueue_trial(nearby.indices)
        for attempt in range(_MOST_ATTEMPTS):
            trial = self._optuna.ask()
            draw = fitter.draw(lambda name, options: _suggest(trial, name, options))  # noqa: B023
            _constrain(trial, draw, fitter)
            if draw.candidate and not badness(draw):
                self._tried.add(draw.candidate.identity)
                self._open[trial.number] = trial
                return trial.number, draw.candidate
            # TPE learns from a pruned trial's constraints, and would ignore a failed one.
            self._optuna.tell(trial, state=TrialState.PRUNED)
            start = known_fit if attempt % 3 == 2 else draw
            if not badness(nearby := fitter.descend(start, badness, self._chance)):
                self._optuna.enqueue_trial(nearby.indices)
        return None

    def _was_tried(self, draw: Draw) -> bool:
        return draw.candidate is not None and draw.candidate.identity in self._tried

    def _guess(self, fitter: Fitter) -> Draw | None:
        """First the known designs. Then TPE has every second turn, and the front's neighbours."""
        if self._starts is None:
            self._starts = starts(fitter)[len(self._tried) :]
        while self._starts:
            if not self._was_tried(start := self._starts.pop(0)):
                return start
        points = [record for record in front(self._study) if not record.given_by_hand]
        if len(self._tried) % 2 or not points:
            return None
        parent = points[0] if self._chance.random() < 0.5 else self._chance.choice(points)
        draw = fitter.at(self._optuna.get_trials(deepcopy=False)[parent.trial].params)
        return fitter.at(draw.indices | changes(draw.option_counts, self._chance))

    def reserve(self) -> int:
        """A trial number for a candidate that the user chose."""
        return self._optuna.ask().number

    def settle(self) -> None:
        """Closes the trials that a stop or a kill left open."""
        for trial in self._optuna.get_trials(deepcopy=False, states=[TrialState.RUNNING]):
            self.tell(trial.number)

    def tell(self, number: int) -> None:
        """The study's record of the trial; without one, that it failed."""
        trial = self._open.pop(number, None)
        if record := self._study.records.get(number):
            if trial:
                trial.set_constraint("trained", float(bool(self._study.breaches(record))))
                trial.set_constraint("quality", self._hopelessness(record))
            metrics = self._study.metrics(record)
            values = [float(metrics[name]) for name in self._study.settings.objectives]
            self._optuna.tell(number, values, state=TrialState.COMPLETE)
        else:
            self._optuna.tell(number, state=TrialState.FAIL)

    def _hopelessness(self, record: Record) -> float:
        quality = self._study.settings.objectives[0]
        least = min(each.error(quality) for each in self._study.records.values())
        return record.error(quality) - (_HOPELESS_FACTOR * least + _HOPELESS_MARGIN)


def _suggest(trial: optuna.Trial, name: str, options: Sequence[Any]) -> int:
    if all(type(option) in (int, float) for option in options):
        return trial.suggest_int(name, 0, len(options) - 1)  # so that TPE sees their order
    return trial.suggest_categorical(name, range(len(options)))


def _constrain(trial: optuna.Trial, draw: Draw, fitter: Fitter) -> None:
    trial.set_constraint("clash", float(math.isinf(fitter.excess(draw))))
    if draw.candidate and draw.costs:
        trial.set_user_attr("candidate", draw.candidate.model_dump(mode="json"))
        for name, load in draw.costs.loads(fitter.target.limits).items():
            trial.set_constraint(name, load - 1)
