"""A finished study on another chip, or under other limits. The weights stay, and so the quality."""

import logging

from kwsnas import progress
from kwsnas.cost.costs import Target, estimate
from kwsnas.errors import InputError
from kwsnas.evaluate.conditions import board_level_dbfs
from kwsnas.spec.units import format_hertz
from kwsnas.study.emulation import library_of, usage_of
from kwsnas.study.front import trials_on_front
from kwsnas.study.records import Record
from kwsnas.study.store import Study

_QUIETER_DB = 6  # half of the margin that training leaves below the board's level
_log = logging.getLogger(__name__)


def repriced(study: Study, target: Target) -> Study:
    """In memory only. What is priced anew is an estimate until `emulate_front`."""
    own, other = study.settings.target.profile, target.profile
    labels = study.settings.data.labels
    if other == own:
        same = study.supposing(target, study.records.values())
        return study.supposing(target, (_refitted(same, each) for each in same.records.values()))
    rates = {t: r.candidate.front_end.sample_rate_hz for t, r in study.records.items()}
    usable = [trial for trial, rate in rates.items() if rate in other.sample_rates_hz]
    if lacking := sorted(set(rates.values()) - set(other.sample_rates_hz)):
        cause = f"{other.name} cannot sample at {' or '.join(map(format_hertz, lacking))}"
        if not usable:
            raise InputError(f"No candidate of {study.folder} can run there: {cause}.")
        _log.warning("Leaving out %d candidates: %s.", len(rates) - len(usable), cause)
    if (quieter := board_level_dbfs(own) - board_level_dbfs(other)) > _QUIETER_DB:
        _log.warning(
            "The microphone of %s is %.0f dB quieter than the one that training allowed for, so "
            "quality may be lower. `kwsnas evaluate` scores an export at its board's level.",
            other.name,
            quieter,
        )
    return study.supposing(target, (_estimated(study.records[t], target, labels) for t in usable))


def emulate_front(study: Study) -> None:
    """Links and runs each estimated point. Its true figures may bring others onto the front."""
    done = {trial for trial, record in study.records.items() if record.usage_basis == "emulated"}
    while due := [trial for trial in trials_on_front(study) if trial not in done]:
        with progress.task("Emulating the front", len(due)) as report:
            for number, trial in enumerate(due, 1):
                record = study.records[trial]
                usage, basis = usage_of(library_of(study, record), study.settings.target.profile)
                study.records[trial] = record.model_copy(
                    update={"usage": usage, "usage_basis": basis}
                )
                report(number)
        done.update(due)


def _refitted(study: Study, record: Record) -> Record:
    """A shorter block or compact kernels may meet limits that its own plan breaks."""
    target = study.settings.target
    if not study.costs(record).excess(target.limits):
        return record
    other = _estimated(record, target, study.settings.data.labels)
    is_same = (other.style, other.block_hops) == (record.style, record.block_hops)
    return record if is_same else other


def _estimated(record: Record, target: Target, labels: tuple[str, ...]) -> Record:
    found = estimate(record.candidate.graph, target, labels)
    costs = found.costs
    priced = {"style": found.plan.style, "block_hops": costs.block_hops, "usage": costs.usage}
    return record.model_copy(update=priced | {"usage_basis": costs.usage_basis})
