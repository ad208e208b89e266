"""The Pareto front of a study, and ways to choose from it."""

from collections.abc import Callable, Mapping
from itertools import compress

import moocore

from kwsnas.errors import InputError, JobError
from kwsnas.spec.mistakes import suggestion
from kwsnas.study.objectives import losses
from kwsnas.study.records import Record
from kwsnas.study.store import Study

_RULES: Mapping[str, Callable[[float, Mapping[str, float]], tuple[float, ...]]] = {
    "best": lambda error, metrics: (error, metrics["power_mw"]),
    "smallest": lambda error, metrics: (metrics["flash_bytes"], error),
    "lowest-power": lambda error, metrics: (metrics["power_mw"], error),
}


def front(study: Study) -> list[Record]:
    return [study.records[trial] for trial in trials_on_front(study)]


def trials_on_front(study: Study) -> list[int]:
    """Those that fit and that none beats in every objective, the best first."""
    objectives = study.settings.objectives
    fitting = {trial: each for trial, each in study.verdicts().items() if each.fits}
    if objectives[0] == "miss_rate":
        # A few validation speakers flatter by luck; such figures cannot stand beside surer ones.
        fitting = {trial: x for trial, x in fitting.items() if x.is_cross_validated} or fitting
    if not fitting:
        return []
    points = [losses(each.metrics, objectives) for each in fitting.values()]
    on_front = compress(fitting, moocore.is_nondominated(points, keep_weakly=True))
    return sorted(on_front, key=lambda trial: _rank(study, fitting[trial].metrics, "best"))


def pick(study: Study, choice: str) -> Record:
    """By a rule, from the front; or by its number, any trained candidate."""
    if choice.isdecimal():
        if int(choice) not in study.records:
            trained = ", ".join(map(str, study.records)) or "none"
            raise InputError(f"{study.folder} has no trained trial {choice}. It has: {trained}.")
        return study.records[int(choice)]
    if choice not in _RULES:
        raise InputError(
            f"Cannot pick {choice!r}.{suggestion(choice, _RULES)} "
            f"Give {', '.join(_RULES)} or a trial's number."
        )
    if not study.records:
        raise JobError(f"{study.folder} has no trained candidate yet. Run its search again.")
    records = front(study) or study.records.values()
    return min(records, key=lambda record: _rank(study, study.metrics(record), choice))


def _rank(study: Study, metrics: Mapping[str, float], rule: str) -> tuple[float, ...]:
    return _RULES[rule](losses(metrics, study.settings.objectives)[0], metrics)
