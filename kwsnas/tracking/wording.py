"""Sentences that the report and the runs' descriptions share."""

from kwsnas.tracking.metrics import display, interval
from kwsnas.tracking.view import Point, StudyView

# MLflow takes a name of up to 250 characters.
_LONGEST_KEYWORDS, _LONGEST_FOLDER_NAME = 48, 100


def export_command(point: Point, run_id: str | None = None) -> str:
    regardless = " --ignore-limits" if point.broken_limits else ""
    return f"kwsnas export {run_id or f'STUDY --pick {point.trial}'}{regardless} --out fw"


def standing(point: Point) -> str:
    if point.broken_limits:
        subject = "A baseline that does" if point.is_baseline else "Does"
        return f"{subject} not fit: {'; '.join(point.broken_limits)}"
    place = "on the front" if point.on_front else "not on the front"
    return f"A baseline, {place}" if point.is_baseline else place.capitalize()


def search_name(view: StudyView) -> str:
    """Many a study's folder is called `study`, and a server may hold them all."""
    keywords = ", ".join(view.keywords)
    if len(keywords) > _LONGEST_KEYWORDS:
        keywords = f"{view.keywords[0][:_LONGEST_KEYWORDS]} +{len(view.keywords) - 1}"
    return f"{view.name[:_LONGEST_FOLDER_NAME]}: {keywords.removesuffix(' +0')} on {view.target}"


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
