"""What reads a study."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from kwsnas.api.options import LimitOptions, Location, check_names, target_of
from kwsnas.errors import InputError

if TYPE_CHECKING:
    from kwsnas.cost.costs import Costs
    from kwsnas.study.points import Front
    from kwsnas.study.store import Study

_RUN_ID = re.compile("[0-9a-f]{32}")
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Exported:
    study: "Study"
    trial: int
    costs: "Costs"


def front(
    study: Location, *, target: Location | None = None, **options: Unpack[LimitOptions]
) -> "Front":
    """A study's Pareto front. Another target or other limits reprice it, and write nothing."""
    from kwsnas.study.points import Front
    from kwsnas.study.store import Study

    return Front(_supposed(Study(Path(study)), target, options, emulates=True))


def export(
    study: Location,
    *,
    out: Location,
    pick: str | int = "best",
    prefix: str | None = None,
    ignore_limits: bool = False,
    target: Location | None = None,
    **options: Unpack[LimitOptions],
) -> Exported:
    """Writes one design as a C project, checks it in the emulator, and logs it to its run."""
    from kwsnas.export.folder import Export
    from kwsnas.export.writer import write_export
    from kwsnas.study import picking
    from kwsnas.study.store import Study
    from kwsnas.tracking.exports import log_export

    folder, choice = _located(Path(study), str(pick).strip())
    supposed = _supposed(Study(folder), target, options, emulates=not choice.isdecimal())
    record = picking.pick(supposed, choice)
    costs = write_export(supposed, record, Path(out), ignore_limits, prefix).costs
    log_export(supposed, Export(Path(out)), costs)
    return Exported(supposed, record.trial, costs)


def _supposed(
    study: "Study", target: Location | None, options: LimitOptions, emulates: bool
) -> "Study":
    from kwsnas.spec.limits import describe_limits

    check_names(options, LimitOptions.__annotations__)
    if target is None and all(value is None for value in options.values()):
        return study
    from kwsnas.study.repricing import emulate_front, repriced

    chip = target_of(target, options, study.settings.target)
    _log.info("%s", describe_limits(chip.limits, chip.profile))
    supposed = repriced(study, chip)
    if emulates:
        emulate_front(supposed)
    return supposed


def _located(study: Path, choice: str) -> tuple[Path, str]:
    """With a trial's number for a run ID. One given as the study is sought below this folder."""
    from kwsnas.study.store import Study, studies_below
    from kwsnas.tracking.exports import trial_of_run

    if _RUN_ID.fullmatch(str(study)) and not study.exists():
        if choice != "best":
            raise InputError("A run ID names the design already. Leave --pick out.")
        run, folders, where = str(study), studies_below(Path()), "No study in or near this folder"
    elif _RUN_ID.fullmatch(choice):
        run, folders, where = choice, [Study(study).folder], f"No trial of {study}"
    else:
        return study, choice
    for folder in folders:
        if (trial := trial_of_run(folder, run)) is not None:
            return folder, str(trial)
    raise InputError(f"{where} has the MLflow run {run}. Give its study: export STUDY --pick {run}")
