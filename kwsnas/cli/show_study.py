"""Prints a study's front, and what was exported from it."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from kwsnas.cli import output, show_costs
from kwsnas.cost import wording as cost_wording
from kwsnas.cost.costs import Basis, Costs
from kwsnas.device.emulators import missing_emulator
from kwsnas.study import intervals, wording
from kwsnas.study.front import front as front_of
from kwsnas.study.points import Front
from kwsnas.study.records import Record
from kwsnas.study.store import Study

if TYPE_CHECKING:
    from kwsnas.search.retraining import Retraining

_LIKE_THE_BEST = "~"


def front(study: Study, as_json: bool = False) -> None:
    settings = study.settings
    if as_json:
        is_wake_word = "miss_rate" in settings.objectives
        hidden = None if is_wake_word else {"miss_rate", "miss_rate_low", "miss_rate_high"}
        entries = [point.model_dump(mode="json", exclude=hidden) for point in Front(study)]
        output.as_json(entries, settings.data.warning)
        return
    records = front_of(study)
    chip = settings.target.profile.name
    print(f"Front: {len(records)} of {len(study.records)} trained candidates, on {chip}.")
    if records:
        _table(study, records)
        bases = _bases({record.usage_basis for record in records})
        print(f"Quality is of the integer C, on validation audio. {bases}")
        if any(_is_like_the_best(study, record, records[0]) for record in records[1:]):
            quality = settings.objectives[0].replace("_", " ")
            print(f"{_LIKE_THE_BEST} Its {quality} cannot be told from the best's, at 95%.")
        if brief := [str(record.trial) for record in records if _can_be_finished(record)]:
            print(f"Only briefly trained: {', '.join(brief)}. Continue the search to finish them.")
        output.lines([settings.target.profile.core.timing_caveat])
        if records[0].by_speaker:
            print(
                "Miss rates are cross-validated: of the same design, trained without each speaker."
            )
        print(f"Trial {records[0].trial}, the best:")
        output.lines(
            f"  {line}"
            for line in wording.quality_lines(records[0], settings.target, settings.data)
        )
    for record in study.records.values():
        if (breaches := study.breaches(record)) and (record.given_by_hand or not records):
            kind = "Baseline" if record.given_by_hand else "Trial"
            accuracy = f"{record.quality.accuracy:.1%} accuracy"
            print(f"{kind} {record.trial} ({accuracy}) fails on {'; and on '.join(breaches)}.")
    output.lines([settings.data.warning])


def next_steps(study: Path, pick: object = "best", out: object = "fw") -> None:
    folder = shlex.quote(str(study))
    print(f"Browse it:  kwsnas ui {folder}")
    print(f"Export one: kwsnas export {folder} --pick {pick} --out {shlex.quote(str(out))}")


def retrained(done: "Retraining", earlier: Path) -> None:
    front(done.study)
    print(f"\n{earlier} (old) and trial {done.trial} (new), by their C, on validation audio:")
    rows = ([f"{c.mistake}, of {c.among}", str(c.old), str(c.new), c.verdict] for c in done.changes)
    output.table(["", "old", "new", "at 95%"], rows)
    print("The new thresholds were tuned on this audio, but not on the false wakes.")
    next_steps(done.study.folder, done.trial, earlier)


def exported(study: Study, record: Record, costs: Costs, out: Path) -> None:
    settings = study.settings
    design, chip = record.candidate.summary(), settings.target.profile.name
    print(f"Exported trial {record.trial} ({design}) to {out}, for {chip}.")
    print(f"{show_costs.in_a_line(costs)}. {_bases({costs.usage_basis})}")
    core = settings.target.profile.core
    output.lines([core.timing_caveat, missing_emulator(core), *cost_wording.battery_lines(costs)])
    output.lines(
        [*wording.quality_lines(record, settings.target, settings.data), settings.data.warning]
    )


def _bases(of_usage: set[Basis]) -> str:
    usage = " or ".join(sorted(of_usage))
    return f"SRAM, Flash and cycles are {usage}; latency and power are estimated."


def _table(study: Study, records: list[Record]) -> None:
    objective, other = dict.fromkeys([study.settings.objectives[0], "accuracy", "miss_rate"])
    titles = [objective.replace("_", " "), "95% interval", other.replace("_", " ")]
    titles += [title for title, _ in cost_wording.FIGURES.values()]

    def mark(record: Record) -> str:
        alike = record is not records[0] and _is_like_the_best(study, record, records[0])
        return _LIKE_THE_BEST if alike else ""

    rows = (
        [
            str(record.trial),
            f"{mark(record)}{study.metrics(record)[objective]:.1%}",
            "{:.1%} to {:.1%}".format(*intervals.interval(record, objective)),
            f"{study.metrics(record)[other]:.1%}",
            *show_costs.spelled(study.costs(record)).values(),
            record.candidate.summary(),
        ]
        for record in records
    )
    output.table(["trial", *titles, "design"], rows, text_column=-1)


def _can_be_finished(record: Record) -> bool:
    return record.is_brief and not record.has_diverged


def _is_like_the_best(study: Study, record: Record, best: Record) -> bool:
    return not intervals.can_tell_apart(record, best, study.settings.objectives[0])
