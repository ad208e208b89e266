"""Chooses one trained candidate: by its number, or by a rule such as `lowest-power above 93%`."""

import operator
import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from kwsnas.cost.wording import FIGURES
from kwsnas.errors import InputError, JobError
from kwsnas.spec import units
from kwsnas.spec.mistakes import suggestion
from kwsnas.study.demands import latency_ms
from kwsnas.study.front import contenders, trials_on_front
from kwsnas.study.objectives import COSTS, QUALITIES, losses
from kwsnas.study.records import Record
from kwsnas.study.store import Study

Metrics = Mapping[str, float]

_LOWEST = {"best": None, "smallest": "flash_bytes"} | {f"lowest-{n}": m for n, m in COSTS.items()}
_METRICS = QUALITIES | COSTS | {metric: metric for metric in (QUALITIES | COSTS).values()}
_READERS: Mapping[str, Callable[[str], float]] = {
    "power_mw": units.parse_power_mw,
    "flash_bytes": units.parse_bytes,
    "sram_bytes": units.parse_bytes,
    "cycles_per_second": units.parse_cycles,
    "latency_ms": units.parse_milliseconds,
}
_COMPARISONS = {
    **dict.fromkeys([">=", "≥", "at least"], operator.ge),
    **dict.fromkeys(["<=", "≤", "at most"], operator.le),
    **dict.fromkeys([">", "above", "over"], operator.gt),
    **dict.fromkeys(["<", "below", "under"], operator.lt),
}
_RULE = re.compile(r"(?:the )?(lowest[ _-]\w+|\w*)(.*)")
# A comma before a digit is part of a number.
_BETWEEN_CONDITIONS = re.compile(r",(?!\d)|\b(?:and|with|where)\b")
_CONDITION = re.compile(rf"(\w*?) ?({'|'.join(_COMPARISONS)}) ?(.+)")
_EXAMPLE = '"lowest-power, accuracy >= 93%"'


class _Condition(NamedTuple):
    metric: str
    compare: Callable[[float, float], bool]
    bound: float
    text: str

    def holds(self, metrics: Metrics) -> bool:
        return self.compare(metrics[self.metric], self.bound)


def pick(study: Study, choice: str) -> Record:
    if choice.isdecimal():
        if int(choice) not in study.records:
            trained = ", ".join(map(str, study.records)) or "none"
            raise InputError(f"{study.folder} has no trained trial {choice}. It has: {trained}.")
        return study.records[int(choice)]
    lowest, conditions = _parsed(choice)
    if not study.records:
        raise JobError(f"{study.folder} has no trained candidate yet. Run its search again.")
    everyone = {trial: verdict.metrics for trial, verdict in study.verdicts().items()}
    # A condition on a cost that is no objective may be met only off the front.
    trials = contenders(study) if conditions else trials_on_front(study)
    left = {trial: everyone[trial] for trial in trials} or everyone
    if "latency_ms" in (lowest, *(each.metric for each in conditions)):
        left = {t: {**metrics, "latency_ms": _latency_ms(study, t)} for t, metrics in left.items()}
    for number, condition in enumerate(conditions):
        if not any(map(condition.holds, left.values())):
            raise JobError(_none_meets(conditions[: number + 1], left))
        left = {trial: metrics for trial, metrics in left.items() if condition.holds(metrics)}

    def rank(trial: int) -> tuple[float, ...]:
        metrics = left[trial]
        error = losses(metrics, study.settings.objectives)[0]
        return metrics[lowest] if lowest else 0, error, metrics["power_mw"]

    return study.records[min(left, key=rank)]


def _latency_ms(study: Study, trial: int) -> float:
    record = study.records[trial]
    return latency_ms(record, study.costs(record))


def _parsed(choice: str) -> tuple[str | None, list[_Condition]]:
    """The cost to make lowest, if any, and the conditions."""
    parts = _RULE.fullmatch(" ".join(choice.lower().split()))
    assert parts
    rule = re.sub("[ _]", "-", parts[1])
    if rule not in _LOWEST:
        raise InputError(
            f"Cannot pick {choice!r}.{suggestion(rule, _LOWEST)} Give {', '.join(_LOWEST)}, a "
            f"trial's number, an MLflow run ID, or a rule such as {_EXAMPLE}."
        )
    texts = (text.strip() for text in _BETWEEN_CONDITIONS.split(parts[2]))
    return _LOWEST[rule], [_condition(text) for text in texts if text]


def _condition(text: str) -> _Condition:
    if not (parts := _CONDITION.fullmatch(text)):
        raise InputError(f"--pick: {text!r} is no condition. Write it in quotes, like {_EXAMPLE}.")
    name, compare, written = parts[1], _COMPARISONS[parts[2]], parts[3]
    if not name and written.endswith("%"):
        name = "accuracy" if compare in (operator.ge, operator.gt) else "misses"
    if name not in _METRICS:
        raise InputError(
            f"--pick: {text!r} names no figure.{suggestion(name, _METRICS)} "
            f"Begin it with one of {', '.join(QUALITIES | COSTS)}."
        )
    metric = _METRICS[name]
    try:
        bound = _READERS.get(metric, units.NUMBER.parse)(written)
    except InputError as error:
        raise InputError(f"--pick: {name} {error}") from None
    if metric not in _READERS and bound > 1:
        raise InputError(f"--pick: {name} cannot be {written}. Write it like 93% or 0.93.")
    return _Condition(metric, compare, bound, f"{name} {parts[2]} {written}")


def _none_meets(conditions: list[_Condition], left: Mapping[int, Metrics]) -> str:
    last = conditions[-1]
    closest = min(left, key=lambda trial: abs(left[trial][last.metric] - last.bound))
    value = left[closest][last.metric]
    spelled = FIGURES[last.metric][1](value) if last.metric in FIGURES else f"{value:.2%}"
    return (
        f"No candidate that fits has {' and '.join(each.text for each in conditions)}. "
        f"Trial {closest} comes closest, with {spelled}."
    )
