"""A study as plain values: all that tracking needs to know of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field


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
    # Not empty for a baseline that was trained although it does not fit.
    broken_limits: tuple[str, ...]
    candidate_yaml: str
    losses: tuple[float, ...]
    # Further files for the candidate's run: name to text.
    artifacts: Mapping[str, str] = field(default_factory=dict)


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
