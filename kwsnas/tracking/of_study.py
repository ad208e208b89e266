"""Turns a study into the plain values that tracking shows."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from kwsnas.cost.wording import battery_lines
from kwsnas.study.demands import REAL_TIME, allowances
from kwsnas.study.evidence import Seen, seen
from kwsnas.study.findings import Findings
from kwsnas.study.front import trials_on_front
from kwsnas.study.hindrances import findings
from kwsnas.study.intervals import interval
from kwsnas.study.records import Record
from kwsnas.study.shelf import Digests
from kwsnas.study.store import Study
from kwsnas.study.wording import caveats, quality_lines
from kwsnas.tracking.det import det_picture
from kwsnas.tracking.layout import DET_PICTURE
from kwsnas.tracking.metrics import UNCERTAIN
from kwsnas.tracking.view import Point, StudyView, Texts

_ON_VALIDATION = "validation clips, integer C"


class _Trial(NamedTuple):
    """The two points share their contents."""

    off_front: Point
    on_front: Point
    evidence: Seen


class Viewer:
    """Views one study again and again, and works out only what has changed."""

    def __init__(self) -> None:
        self._trials: Digests[_Trial] = Digests()

    def view(self, study: Study, running: bool) -> StudyView:
        """A point that has not changed is the same object as in the last view."""

        def digest(record: Record) -> _Trial:
            evidence = seen(study, record)
            point = _new_point(study, record, evidence.demands)
            return _Trial(point, replace(point, on_front=True), evidence)

        trials, front = self._trials.of(study.records, digest), trials_on_front(study)
        points = {trial: each.off_front for trial, each in trials.items()}
        points |= {trial: trials[trial].on_front for trial in front}
        found = findings(study, {trial: each.evidence for trial, each in trials.items()}, front)
        return _view(study, tuple(points.values()), running, found)


def view_of(study: Study, running: bool) -> StudyView:
    return Viewer().view(study, running)


def _view(
    study: Study, points: tuple[Point, ...], running: bool, found: Findings | None
) -> StudyView:
    settings, target = study.settings, study.settings.target
    return StudyView(
        identifier=study.identifier,
        name=study.folder.resolve().name,
        target=target.profile.name,
        keywords=settings.data.labels[:-2],
        objectives=settings.objectives,
        limits=allowances(target.limits),
        notes=tuple(caveats(target, settings.data)),
        warning=settings.data.warning,
        parameters={
            "core": target.profile.core.value,
            "data": ", ".join(source.name for source in settings.data.sources),
        },
        points=points,
        running=running,
        findings=found,
    )


def _new_point(study: Study, record: Record, demands: Mapping[str, float]) -> Point:
    settings, costs, quality = study.settings, study.costs(record), record.quality
    metrics = dict(study.metrics(record))
    basis = costs.basis() | {"accuracy": _ON_VALIDATION, "miss_rate": _ON_VALIDATION}
    talk = "validation speech" if settings.data.has_speech else "made babble"
    if record.by_speaker:
        basis["miss_rate"] = "cross-validated by speaker, integer C"
    point = costs.operating_point
    further = {
        "battery_life_hours": (point.battery_life_hours, "estimated"),
        REAL_TIME: (demands[REAL_TIME], "estimated, worst block at the fastest clock"),
        "clock_hz": (point.clock_hz, "estimated"),
        "false_accepts_per_hour": (
            quality.false_accepts / quality.talk_hours,
            f"{talk}, integer C",
        ),
        "miss_rate_in_noise": (record.miss_rate_in_noise, f"{_ON_VALIDATION}, made noise at 10 dB"),
        "delay_ms": (quality.delay_ms, _ON_VALIDATION),
        "float_accuracy": (record.float_accuracy, "validation clips, before quantization"),
        "clipped_share": (record.clipped_share, "training audio"),
        "training_steps": (record.training_steps, "counted"),
    }
    for name, (value, obtained) in further.items():
        if value is not None:
            metrics[name], basis[name] = value, obtained
    for name, ends in UNCERTAIN.items():
        metrics.update(zip(ends, interval(record, name), strict=True))
    summary = [settings.data.warning, *quality_lines(record, settings.target, settings.data)]
    summary += battery_lines(costs)
    artifacts = {
        "summary.txt": "".join(f"{line}\n" for line in summary if line),
        DET_PICTURE: det_picture(quality.det_curve, f"DET curve on {talk}"),
    }
    kind = "baseline " if record.given_by_hand else ""
    return Point(
        trial=record.trial,
        name=f"{record.trial} {kind}{record.candidate.summary()}",
        parameters=Texts(dict(_flattened(record.candidate.model_dump(mode="json"), ""))),
        metrics=metrics,
        basis=Texts(basis),
        on_front=False,
        broken_limits=tuple(study.breaches(record)),
        candidate_yaml=record.candidate.to_yaml(),
        losses=record.losses,
        artifacts=Texts(artifacts),
        is_baseline=record.given_by_hand,
        is_cross_validated=bool(record.by_speaker),
        demands={name: need for name, need in demands.items() if need != metrics[name]},
    )


def _flattened(value: object, name: str) -> Iterator[tuple[str, str]]:
    if not isinstance(value, dict | list):
        yield name, str(value)
        return
    for key, child in value.items() if isinstance(value, dict) else enumerate(value, 1):
        yield from _flattened(child, f"{name}.{key}" if name else str(key))
