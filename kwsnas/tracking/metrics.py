"""How each metric is named and written for people."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from kwsnas.study.objectives import COSTS
from kwsnas.tracking.view import Point, StudyView


@dataclass(frozen=True)
class Display:
    label: str
    unit: str = ""
    # Times a stored value, gives the value in `unit`.
    scale: float = 1
    higher_is_better: bool = False

    def text(self, value: float | None) -> str:
        """At least three significant digits, and the unit."""
        if value is None or not math.isfinite(value):
            return "n/a"
        scaled = value * self.scale
        if self.unit == "%":
            return f"{scaled:.1f}%"
        number = f"{scaled:,.0f}" if abs(scaled) >= 100 else f"{scaled:.3g}"
        return f"{number} {self.unit}".rstrip()


_DISPLAYS = {
    "accuracy": Display("Accuracy", "%", 100, higher_is_better=True),
    "miss_rate": Display("Miss rate", "%", 100),
    "false_accepts_per_hour": Display("False accepts", "/h"),
    "power_mw": Display("Power", "mW"),
    "flash_bytes": Display("Flash", "KiB", 1 / 1024),
    "sram_bytes": Display("SRAM", "KiB", 1 / 1024),
    "cycles_per_second": Display("Cycles", "M/s", 1e-6),
    "latency_ms": Display("Latency", "ms"),
    "battery_life_hours": Display("Battery life", "days", 1 / 24, higher_is_better=True),
    "time_share": Display("Real-time load", "%", 100),
    "float_accuracy": Display("Float accuracy", "%", 100, higher_is_better=True),
    "clipped_share": Display("Clipped share", "%", 100),
    "miss_rate_in_noise": Display("Misses in noise", "%", 100),
    "delay_ms": Display("Median delay", "ms"),
    "clock_hz": Display("Clock", "MHz", 1e-6),
    "training_steps": Display("Training steps"),
}
# These explain a result. They can be plotted, but do not earn a column in a table.
_DIAGNOSTICS = {
    "float_accuracy",
    "clipped_share",
    "miss_rate_in_noise",
    "delay_ms",
    "clock_hz",
    "training_steps",
}
# These are shares of a count of clips. Each comes with the ends of its 95% interval.
UNCERTAIN = {name: (f"{name}_low", f"{name}_high") for name in ("accuracy", "miss_rate")}
BOUNDS = {end for ends in UNCERTAIN.values() for end in ends}


def interval(point: Point, metric: str) -> tuple[float, ...]:
    """Its low and high end, or nothing."""
    return tuple(point.metrics[end] for end in UNCERTAIN.get(metric, ()) if end in point.metrics)


def display(metric: str) -> Display:
    return _DISPLAYS.get(metric) or Display(metric)


def all_metrics(view: StudyView) -> list[str]:
    """The objectives, then every other metric that some point has."""
    present = {metric for point in view.points for metric in point.metrics}
    known = [metric for metric in _DISPLAYS if metric in present]
    return list(dict.fromkeys([*view.objectives, *known, *sorted(present)]))


def plotted_metrics(view: StudyView) -> list[str]:
    return [metric for metric in all_metrics(view) if metric not in BOUNDS]


def main_metrics(view: StudyView) -> list[str]:
    """Those that people choose a design by."""
    wanted = {*view.objectives, *view.limits, *(_DISPLAYS.keys() - _DIAGNOSTICS)}
    return [metric for metric in all_metrics(view) if metric in wanted]


def limitable_metrics(view: StudyView) -> list[str]:
    """The quality, the costs that a search can limit, and whatever else this one does limit."""
    wanted = {view.objectives[0], *view.limits, *COSTS.values()}
    return [metric for metric in all_metrics(view) if metric in wanted]


def front(view: StudyView) -> list[Point]:
    """The points on the front, best first by the objectives in their order."""

    def rank(point: Point) -> list[float]:
        return [
            point.metrics[metric] * (-1 if display(metric).higher_is_better else 1)
            for metric in view.objectives
        ]

    return sorted((point for point in view.points if point.on_front), key=rank)


def bases(points: list[Point], metrics: Iterable[str]) -> dict[str, str]:
    """How each metric was obtained, over all of `points`."""
    return {
        metric: " or ".join(sorted({p.basis[metric] for p in points if metric in p.basis}))
        for metric in metrics
    }
