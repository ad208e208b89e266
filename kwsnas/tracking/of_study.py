"""Turns a study into the plain values that tracking shows."""

from collections.abc import Iterator
from dataclasses import replace

from kwsnas.cost.wording import battery_lines
from kwsnas.study.front import front
from kwsnas.study.intervals import interval
from kwsnas.study.records import Record
from kwsnas.study.store import Study
from kwsnas.study.wording import caveats, quality_lines
from kwsnas.tracking.det import det_picture
from kwsnas.tracking.metrics import UNCERTAIN
from kwsnas.tracking.view import Point, StudyView

_ON_VALIDATION = "validation clips, integer C"


class Viewer:
    """Views one study again and again, and works out only what has changed."""

    def __init__(self) -> None:
        self._points: dict[int, tuple[Record, Point]] = {}

    def view(self, study: Study, running: bool) -> StudyView:
        """A point that has not changed is the same object as in the last view."""
        on_front = {record.trial for record in front(study)}
        points = (self._point(study, r, r.trial in on_front) for r in study.records.values())
        return _view(study, tuple(points), running)

    def _point(self, study: Study, record: Record, on_front: bool) -> Point:
        known = self._points.get(record.trial)
        point = known[1] if known and known[0] is record else _new_point(study, record)
        if point.on_front != on_front:
            point = replace(point, on_front=on_front)
        self._points[record.trial] = (record, point)
        return point


def view_of(study: Study, running: bool) -> StudyView:
    return Viewer().view(study, running)


def _view(study: Study, points: tuple[Point, ...], running: bool) -> StudyView:
    settings, target = study.settings, study.settings.target
    limits = target.limits.model_dump(
        exclude_none=True, exclude={"time_share", "false_accepts_per_hour"}
    )
    return StudyView(
        identifier=study.identifier,
        name=study.folder.resolve().name,
        target=target.profile.name,
        keywords=settings.data.labels[:-2],
        objectives=settings.objectives,
        limits=limits,
        notes=tuple(caveats(target, settings.data)),
        warning=settings.data.warning,
        parameters={
            "core": target.profile.core.value,
            "data": ", ".join(source.name for source in settings.data.sources),
        },
        points=points,
        running=running,
    )


def _new_point(study: Study, record: Record) -> Point:
    settings, costs, quality = study.settings, study.costs(record), record.quality
    metrics = dict(study.metrics(record))
    basis = costs.basis() | {"accuracy": _ON_VALIDATION, "miss_rate": _ON_VALIDATION}
    talk = "validation speech" if settings.data.has_speech else "made babble"
    if record.by_speaker:
        basis["miss_rate"] = "cross-validated by speaker, integer C"
    point = costs.operating_point
    further = {
        "battery_life_hours": (point.battery_life_hours, "estimated"),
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
    return Point(
        trial=record.trial,
        name=f"{record.trial} {record.candidate.summary()}",
        parameters=dict(_flattened(record.candidate.model_dump(mode="json"), "")),
        metrics=metrics,
        basis=basis,
        on_front=False,
        broken_limits=tuple(study.breaches(record)),
        candidate_yaml=record.candidate.to_yaml(),
        losses=record.losses,
        artifacts={
            "summary.txt": "".join(f"{line}\n" for line in summary if line),
            "det.svg": det_picture(quality.det_curve, f"DET curve on {talk}"),
        },
    )


def _flattened(value: object, name: str) -> Iterator[tuple[str, str]]:
    if not isinstance(value, dict | list):
        yield name, str(value)
        return
    for key, child in value.items() if isinstance(value, dict) else enumerate(value, 1):
        yield from _flattened(child, f"{name}.{key}" if name else str(key))
