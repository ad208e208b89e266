"""A front as plain values, for programs."""

from kwsnas.space.candidate import Candidate
from kwsnas.spec.model import Value
from kwsnas.study.front import front
from kwsnas.study.intervals import can_tell_apart, interval
from kwsnas.study.records import Record, SpeakerMisses
from kwsnas.study.store import Study


class Point(Value):
    """Quality is on validation audio; `_low` and `_high` bound it at 95%."""

    trial: int
    accuracy: float
    accuracy_low: float
    accuracy_high: float
    miss_rate: float
    miss_rate_low: float
    miss_rate_high: float
    sram_bytes: int
    flash_bytes: int
    cycles_per_second: int
    latency_ms: float
    power_mw: float
    battery_life_hours: float
    basis: dict[str, str]
    """By cost, `estimated` or `emulated`."""
    indistinguishable_from_best: bool
    trained_in_full: bool
    synthetic: bool
    misses_by_speaker: tuple[SpeakerMisses, ...]
    candidate: Candidate


class Front(list[Point]):
    """The best first. It is empty if nothing fits."""

    def __init__(self, study: Study) -> None:
        records = front(study)
        super().__init__(_point(study, record, records[0]) for record in records)
        self.study = study


def _point(study: Study, record: Record, best: Record) -> Point:
    costs, settings = study.costs(record), study.settings
    ends = {
        f"{quality}_{end}": value
        for quality in ("accuracy", "miss_rate")
        for end, value in zip(("low", "high"), interval(record, quality), strict=True)
    }
    others = {
        "trial": record.trial,
        "battery_life_hours": costs.operating_point.battery_life_hours,
        "basis": costs.basis(),
        "indistinguishable_from_best": not can_tell_apart(record, best, settings.objectives[0]),
        "trained_in_full": record.is_finalist,
        "synthetic": settings.data.synthetic,
        "misses_by_speaker": record.by_speaker,
        "candidate": record.candidate,
    }
    return Point.model_validate({**study.metrics(record), **ends, **others})
