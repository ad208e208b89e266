"""The markdown that MLflow shows at the top of a run."""

import re
from collections.abc import Mapping
from urllib.parse import quote

from kwsnas.tracking import wording
from kwsnas.tracking.layout import DESIGN_PAGE, EXPERIMENT, FRONT_TAG, REPORT, run_address
from kwsnas.tracking.metrics import bases, display, front
from kwsnas.tracking.view import Point, StudyView

# MLflow cuts a tag off at 8,000 characters.
_MOST_CHARACTERS = 7800
_FRONT_FILTER = quote(f"tags.{FRONT_TAG} = 'true'")


def describe_search(
    view: StudyView, run_id: str, trial_run_ids: Mapping[int, str], experiment: str = EXPERIMENT
) -> str:
    head = [
        *_warning(view.warning),
        f"**{_escape(', '.join(view.keywords))}** on **{_escape(view.target)}**: "
        f"{wording.progress(view)}. "
        f"[Report]({run_address(run_id, experiment)}/artifacts/{REPORT}) · "
        f"[Runs on the front](#/experiments/{experiment}/runs?searchFilter={_FRONT_FILTER})",
        *([f"What holds it back? {_escape(view.findings.headline)}"] if view.findings else []),
        f"Objectives: {_escape(wording.objectives(view))}. "
        f"Limits: {_escape(wording.limits(view))}.",
    ]
    notes = ["Notes:", "\n".join(f"- {_escape(note)}" for note in view.notes)] if view.notes else []
    room = _MOST_CHARACTERS - sum(map(len, head + notes))
    return "\n\n".join([*head, *_front_list(view, trial_run_ids, experiment, room), *notes])


def describe_point(
    point: Point, warning: str | None, run_id: str, experiment: str = EXPERIMENT
) -> str:
    summary = f"{_escape(wording.standing(point))}."
    if point.has_page:
        page = f"{run_address(run_id, experiment)}/artifacts/{DESIGN_PAGE}"
        summary += f" [Its network, memory, cycles, power and errors]({page})"
    export = (
        f"To export it: `{wording.export_command(point)}`, "
        f"or in the study's folder, `{wording.export_command(point, run_id)}`"
    )
    return "\n\n".join([*_warning(warning), summary, export])


def _warning(warning: str | None) -> list[str]:
    return [f"### ⚠ {_escape(warning)}"] if warning else []


def _front_list(
    view: StudyView, run_ids: Mapping[int, str], experiment: str, room: int
) -> list[str]:
    """As much of the front as fits in `room` characters. MLflow draws tables badly."""
    points = front(view)
    if not points:
        return []
    columns = [
        f"{display(metric).label} ({basis})" if basis else display(metric).label
        for metric, basis in bases(points, view.objectives).items()
    ]
    text = f"The front, best first. {_escape(' · '.join(columns))}:\n"
    for count, point in enumerate(points):
        figures = " · ".join(display(m).text(point.metrics[m]) for m in view.objectives)
        address = run_address(run_ids[point.trial], experiment)
        line = f"\n- {figures}: [{_escape(point.name)}]({address})"
        if len(text) + len(line) > room:
            return [text, f"The report has {len(points) - count} more."]
        text += line
    return [text]


def _escape(text: str) -> str:
    """Character references, because MLflow's markdown honours only some backslash escapes."""
    one_line = " ".join(text.split())
    markup = r"[\\`*_\[\]<>&|~#!:@$]|^[-+=]|(?<=\d)[.)](?= )|(?<=www)\."
    return re.sub(markup, lambda match: f"&#{ord(match[0])};", one_line)
