"""A study folder: study.json, and a file for each trained candidate."""

import copy
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import lru_cache, partial
from pathlib import Path

import filelock

from kwsnas import storage
from kwsnas.cost.costs import Costs, Target
from kwsnas.errors import InputError
from kwsnas.graph.model import Model
from kwsnas.graph.operator import Parameters
from kwsnas.spec.model import Value
from kwsnas.study import weights
from kwsnas.study.figures import Verdict, figures_of
from kwsnas.study.records import Record, Settings
from kwsnas.study.shelf import Digests, Shelf

_HEADER = "study.json"
_LOCK = ".lock"
_TRIALS = "trials"
_FIGURES_KEPT = 16


class _Header(Value):
    identifier: str
    settings: Settings


class Study:
    def __init__(self, folder: Path) -> None:
        if not (folder / _HEADER).is_file():
            reason = f"it has no {_HEADER}" if folder.exists() else "there is no such folder"
            raise InputError(f"{folder} is not a study: {reason}.")
        header = _header(folder)
        self.folder, self.identifier = folder, header.identifier
        paths = sorted((folder / _TRIALS).glob("*.safetensors"))
        self._hold(header.settings, (weights.read_description(Record, path) for path in paths))

    def supposing(self, target: Target, records: Iterable[Record]) -> "Study":
        """A view for reading: the same weights, as other records on another target."""
        other = copy.copy(self)
        other._hold(self.settings.model_copy(update={"target": target}), records)
        return other

    def _hold(self, settings: Settings, records: Iterable[Record]) -> None:
        self.settings, self.records = settings, Shelf()
        self.records.update((record.trial, record) for record in records)
        self._figures_of = lru_cache(_FIGURES_KEPT)(partial(figures_of, settings=settings))
        self._verdicts: Digests[Verdict] = Digests()

    def save(
        self, record: Record, parameters: tuple[Parameters, ...], floats: Parameters | None = None
    ) -> None:
        content = weights.packed(record.candidate.graph, parameters, record, floats)
        storage.write_whole(self._path(record), content, is_lasting=True)
        self.records[record.trial] = record

    def model(self, record: Record) -> Model:
        graph = record.candidate.graph
        parameters = weights.read_parameters(graph, self._path(record))
        return Model(graph, parameters, self.settings.data.labels, record.detector)

    def floats(self, record: Record) -> Parameters:
        """For its variants to start from. Format 1 kept none."""
        return weights.read_floats(self._path(record))

    def costs(self, record: Record) -> Costs:
        return self._figures_of(record).costs

    def metrics(self, record: Record) -> Mapping[str, float]:
        """Everything that may be an objective."""
        return self._figures_of(record).metrics

    def breaches(self, record: Record) -> list[str]:
        """The limits that a trained candidate breaks, in words."""
        return self._figures_of(record).breaches

    def verdicts(self) -> dict[int, Verdict]:
        """By trial."""
        return self._verdicts.of(self.records, self._verdict)

    def _verdict(self, record: Record) -> Verdict:
        return Verdict(self.metrics(record), not self.breaches(record), bool(record.by_speaker))

    def _path(self, record: Record) -> Path:
        return self.folder / _TRIALS / f"{record.trial:05}.safetensors"


def settings_in(folder: Path) -> Settings | None:
    """Of the study in the folder, if there is one."""
    return _header(folder).settings if (folder / _HEADER).is_file() else None


def identifier_of(folder: Path) -> str | None:
    """None unless the folder holds a study that can be read."""
    with suppress(InputError, OSError):
        return _header(folder).identifier
    return None


def studies_below(folder: Path) -> list[Path]:
    """No deeper than two levels."""
    patterns = (_HEADER, f"*/{_HEADER}", f"*/*/{_HEADER}")
    return [path.parent for pattern in patterns for path in sorted(folder.glob(pattern))]


def check_is_free(folder: Path, settings: Settings) -> None:
    """That `writing` would be allowed, so that a refusal comes before any long work."""
    _check_can_hold(folder, settings)
    if (folder / _LOCK).exists():
        with _locked(folder):
            pass


def _check_can_hold(folder: Path, settings: Settings) -> None:
    if earlier := settings_in(folder):
        if difference := _difference(earlier, settings):
            raise InputError(f"The study in {folder} was made with {difference}. Give a new --out.")
    elif not storage.is_vacant(folder):
        raise InputError(
            f"{folder} exists and is not a study. Give a new or empty folder as --out."
        )


@contextmanager
def writing(folder: Path, settings: Settings) -> Iterator[Study]:
    """Begins or continues a study, as its only writer."""
    folder.mkdir(parents=True, exist_ok=True)
    with _locked(folder):
        _check_can_hold(folder, settings)
        for left_by_a_kill in (*folder.glob(".*.part"), *(folder / _TRIALS).glob(".*.part")):
            left_by_a_kill.unlink(missing_ok=True)
        identifier = uuid.uuid4().hex
        if (folder / _HEADER).exists():
            earlier = _header(folder)
            identifier = earlier.identifier
            if earlier.settings.space:
                kept = earlier.settings.model_dump(include={"space", "shipped_space"})
                settings = settings.model_copy(update=kept)
        header = weights.stamped(_Header(identifier=identifier, settings=settings))
        storage.write_whole(folder / _HEADER, header.encode(), is_lasting=True)
        yield Study(folder)


def _locked(folder: Path) -> AbstractContextManager[object]:
    try:
        return filelock.FileLock(folder / _LOCK).acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"Another search is running in {folder}.") from None


def _header(folder: Path) -> _Header:
    return weights.unstamped(_Header, (folder / _HEADER).read_bytes(), folder / _HEADER)


def _difference(old: Settings, new: Settings) -> str | None:
    if old.data.labels != new.data.labels:
        return f"other keywords ({', '.join(old.data.labels[:-2])})"
    if old.data.fingerprint != new.data.fingerprint:
        return "other data (--data, --speech or --noise)"
    if old.target.profile != new.target.profile:
        return f"another target ({old.target.profile.name}, as its profile stood then)"
    if old.objectives != new.objectives:
        return f"other objectives ({', '.join(old.objectives)})"
    if old.space and new.space and old.space != new.space:
        return "another search space"
    if (
        rate := old.target.limits.false_accepts_per_hour
    ) != new.target.limits.false_accepts_per_hour:
        return f"another --max-false-accepts ({rate:g}/h)"
    return None
