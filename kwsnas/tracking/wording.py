"""Sentences that the report and the runs' descriptions share."""

from kwsnas.tracking.metrics import display, interval
from kwsnas.tracking.view import Point, StudyView


def export_command(point: Point) -> str:
    return f"kwsnas export STUDY --pick {point.trial} --out fw"


def standing(point: Point) -> str:
    if point.broken_limits:
        return f"A baseline that does not fit: {'; '.join(point.broken_limits)}"
    return "On the front" if point.on_front else "Not on the front"


def interval_of(point: Point, metric: str) -> str:
    return " to ".join(display(metric).text(end) for end in interval(point, metric))


def progress(view: StudyView) -> str:
    on_front = sum(point.on_front for point in view.points)
    counts = f"{len(view.points)} trained, {on_front} on the front"
    return f"{counts}, still searching" if view.running else counts


def objectives(view: StudyView) -> str:
    return ", ".join(display(metric).label for metric in view.objectives)


def limits(view: StudyView) -> str:
    shown = ((display(metric), limit) for metric, limit in view.limits.items())
    each = [
        f"{how.label} {'at least ' if how.higher_is_better else ''}{how.text(limit)}"
        for how, limit in shown
    ]
    return ", ".join(each) or "none"
