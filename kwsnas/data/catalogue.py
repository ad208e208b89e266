"""What is known about a set of recordings before any of it is decoded."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from kwsnas.spec.model import Value

Split = Literal["train", "validation", "test"]
# A recording or speaker that two splits claim stays in the later one.
SPLITS: tuple[Split, ...] = ("train", "validation", "test")

UNKNOWN = "unknown"
SILENCE = "silence"

DEMO_FOLDER = Path(__file__).resolve().parent / "demo"
DEMO_KEYWORDS = ("yes", "no", "stop", "go")
SYNTHETIC_MARKER = "SYNTHETIC.txt"


@dataclass(slots=True)
class Recording:
    """One audio file. Each step of a scan fills in more of it."""

    folder: Path  # as the user gave it
    name: str  # the path below the folder, with forward slashes
    size: int
    word: str = ""
    label: str = ""
    speaker: str = ""  # empty where unknown
    digest: str = ""  # of the file's bytes
    split: Split = "train"
    listed: bool = False  # the user chose the split, by a list or a sub-folder
    portion: tuple[float, float] = (0, 1)  # the part of a long file that belongs to the split
    synthetic: bool = False
    repeats: int = 1  # of its word; a scan counts them only for keywords with few files

    @property
    def path(self) -> Path:
        return self.folder / self.name


class Findings(list[str]):
    """Notes for the user. They name a few files each, so the full lists are kept beside them."""

    def __init__(self) -> None:
        self.damaged: dict[str, str] = {}  # with the reason
        self.duplicates: dict[str, str] = {}  # with the file that was kept
        self.repeats: dict[str, int] = {}


class Source(Value):
    """A data set, as an export credits it."""

    name: str
    role: Literal["words", "speech", "noise"]
    clips: int
    licence: str | None
    synthetic: bool


@dataclass(frozen=True, repr=False)
class Catalogue:
    """The usable recordings of a search, each with its label and split."""

    keywords: tuple[str, ...]
    clips: tuple[Recording, ...]
    speech: tuple[Recording, ...]
    noise: tuple[Recording, ...]
    max_rate_hz: int
    partial: bool
    fingerprint: str
    sources: tuple[Source, ...]
    findings: Findings

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(self.findings)

    def notes_to_pass_on(self, given: Iterable[Path | None]) -> tuple[str, ...]:
        """Runs and exports name a file from its data folder down, not by this machine's path."""
        found, notes = self.findings, self.notes
        used = (file.folder for file in (*self.clips, *self.speech, *self.noise))
        folders = {*used, *filter(None, given)}
        # A manifest may name files that lie anywhere.
        named = (*found.damaged, *found.duplicates, *found.duplicates.values())
        listed = (f.name for f in self.clips if Path(f.name).is_absolute())
        elsewhere = {Path(name).parent for name in (*named, *listed)}
        for folder in (*sorted(folders, reverse=True), *sorted(elsewhere, reverse=True)):
            if folder.is_absolute() and folder.name:
                notes = tuple(note.replace(str(folder), folder.name) for note in notes)
        return notes

    @property
    def labels(self) -> tuple[str, ...]:
        return (*self.keywords, UNKNOWN, SILENCE)

    @property
    def synthetic(self) -> bool:
        """Made-up voices are scored, and not only trained on."""
        return any(c.synthetic and (self.partial or c.split != "train") for c in self.clips)


def stable_hash(*values: object) -> str:
    """The same on every machine and in every run, for anything that JSON can hold."""
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:32]
