"""A study as plain values: all that tracking needs to know of it."""

import json
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from kwsnas.study.findings import Findings


class Texts(Mapping[str, str]):
    """Kept compressed, since a search holds several for every trial and seldom reads them."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self._packed = zlib.compress(json.dumps(texts).encode())

    def __getitem__(self, key: str) -> str:
        return _unpacked(self._packed)[key]

    def __iter__(self) -> Iterator[str]:
        return iter(_unpacked(self._packed))

    def __len__(self) -> int:
        return len(_unpacked(self._packed))


@lru_cache(8)
def _unpacked(packed: bytes) -> dict[str, str]:
    texts: dict[str, str] = json.loads(zlib.decompress(packed))
    return texts


@dataclass(frozen=True)
class Point:
    """One trained candidate. When it is trained further, a new point takes its place."""

    trial: int
    name: str
    parameters: Mapping[str, str]
    metrics: Mapping[str, float]
    # How each metric was obtained, such as "estimated" or "emulated".
    basis: Mapping[str, str]
    on_front: bool
    broken_limits: tuple[str, ...]
    candidate_yaml: str
    losses: tuple[float, ...]
    # Further files for the candidate's run: name to text.
    artifacts: Mapping[str, str] = field(default_factory=dict)
    # A design that the user gave by hand.
    is_baseline: bool = False
    is_cross_validated: bool = False
    # What its events need of a limit, where that is more than the metric of the same name.
    demands: Mapping[str, float] = field(default_factory=dict)

    @property
    def has_page(self) -> bool:
        """A page for every trial would cost a long search too much."""
        return self.on_front or self.is_baseline


@dataclass(frozen=True)
class StudyView:
    """One search, as it stands now."""

    identifier: str
    name: str
    target: str
    keywords: tuple[str, ...]
    # Metric names. The first is the quality, accuracy or miss_rate; the rest are minimised.
    objectives: tuple[str, ...]
    limits: Mapping[str, float]
    notes: tuple[str, ...]
    # Shown wherever a figure of this study is shown.
    warning: str | None
    parameters: Mapping[str, str]
    points: tuple[Point, ...]
    running: bool
    findings: Findings | None = None
