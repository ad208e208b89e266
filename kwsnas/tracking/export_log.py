"""The exports that a study remembers, and what a trial's run shows of them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from kwsnas.spec.model import Value
from kwsnas.storage import write_whole
from kwsnas.tracking.layout import BASIS_PREFIX, EXPORT_PREFIX, EXPORT_TAG, EXPORTS, LATEST_TAG
from kwsnas.tracking.metrics import display

_INDEX = "index.txt"


class LoggedExport(Value):
    name: str
    """Of its archive. It ends in a digest, so equal exports are kept once."""
    trial: int
    training_steps: int
    """These only grow, so they tell which weights of the trial it holds."""
    target: str
    is_for_another_target: bool
    prefix: str
    figures: dict[str, float]
    basis: dict[str, str]
    time: datetime


class Entries(NamedTuple):
    """A run's share of them. A tag of None is to be removed."""

    tags: Mapping[str, str | None]
    metrics: Mapping[str, float]
    files: Mapping[str, bytes]


class ExportLog:
    """It needs no lock: each export has files of its own, and its description is written last."""

    def __init__(self, study_folder: Path) -> None:
        self._folder = study_folder / EXPORTS

    def add(self, export: LoggedExport, archive: bytes) -> None:
        path = self._folder / export.name
        write_whole(path, archive)
        write_whole(path.with_suffix(".json"), export.model_dump_json(indent=1).encode())

    def by_trial(self) -> dict[int, tuple[LoggedExport, ...]]:
        """The newest last. One whose files were deleted or damaged is forgotten."""
        found = defaultdict(list)
        for path in self._folder.glob("*.json"):
            with suppress(OSError, ValueError):
                export = LoggedExport.model_validate_json(path.read_bytes())
                archive = path.with_suffix(".zip")
                if archive.name == export.name and archive.is_file():
                    found[export.trial].append(export)
        return {
            trial: tuple(sorted(exports, key=lambda each: (each.training_steps, each.time)))
            for trial, exports in found.items()
        }

    def entries(self, exports: Sequence[LoggedExport], training_steps: float) -> Entries:
        """For a run that shows so many steps. Only exports of those weights give it figures."""
        if not exports:
            return Entries({EXPORT_TAG: None, LATEST_TAG: None}, {}, {})
        current = [each for each in exports if each.training_steps >= training_steps]
        tags = {EXPORT_TAG: "current" if current else "outdated", LATEST_TAG: exports[-1].name}
        metrics: dict[str, float] = {}
        for export in current:
            prefix = EXPORT_PREFIX + (f"{export.target}." if export.is_for_another_target else "")
            metrics |= {prefix + name: value for name, value in export.figures.items()}
            tags |= {BASIS_PREFIX + prefix + name: how for name, how in export.basis.items()}
        files = {each.name: (self._folder / each.name).read_bytes() for each in exports}
        files[_INDEX] = "\n".join(_account(x, x in current) for x in reversed(exports)).encode()
        return Entries(tags, metrics, {f"{EXPORTS}/{name}": files[name] for name in files})


def _account(export: LoggedExport, is_current: bool) -> str:
    standing = "Current" if is_current else "OUTDATED: the trial has been trained further since"
    figures = (
        f"  {display(name).label}: {display(name).text(value)}, {export.basis[name]}\n"
        for name, value in export.figures.items()
    )
    return (
        f"{export.name}\n  {standing}.\n  For {export.target}, with the prefix {export.prefix}, "
        f"after {export.training_steps:,} steps of training.\n"
        f"  Exported {export.time:%Y-%m-%d %H:%M} UTC.\n{''.join(figures)}"
    )
