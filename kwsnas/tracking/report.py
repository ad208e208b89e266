"""The front as one HTML page that needs no other file and no network."""

import functools
import math
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import jinja2

from kwsnas.folders import shipped
from kwsnas.storage import write_in_pieces, write_whole
from kwsnas.tracking import wording
from kwsnas.tracking.layout import REPORT, TABLE
from kwsnas.tracking.metrics import (
    BOUNDS,
    UNCERTAIN,
    bases,
    display,
    front,
    interval,
    main_metrics,
    plotted_metrics,
)
from kwsnas.tracking.table import render_table
from kwsnas.tracking.view import Point, StudyView


def write_report(study_folder: Path, view: StudyView) -> None:
    write_whole(study_folder / TABLE, render_table(view))
    write_in_pieces(study_folder / REPORT, render_report(view))


def render_report(view: StudyView) -> Iterator[bytes]:
    points = front(view)
    columns = main_metrics(view)
    pieces = _template().generate(
        view=view,
        front=points,
        columns=columns,
        bases=bases(points, columns),
        metrics=[_metric_data(view, metric) for metric in plotted_metrics(view)],
        points=map(_point_data, view.points),
    )
    return (piece.encode() for piece in pieces)


def _metric_data(view: StudyView, metric: str) -> dict[str, object]:
    shown, limit = display(metric), view.limits.get(metric)
    return {"key": metric, **asdict(shown), "limit": _finite(limit), "limitText": shown.text(limit)}


def _point_data(point: Point) -> dict[str, object]:
    return {
        "trial": point.trial,
        "name": point.name,
        "onFront": point.on_front,
        "fits": not point.broken_limits,
        "standing": wording.standing(point),
        "command": wording.export_command(point),
        "design": point.candidate_yaml,
        "figures": {
            metric: [_finite(value), display(metric).text(value), point.basis.get(metric, "")]
            for metric, value in point.metrics.items()
            if metric not in BOUNDS
        },
        "intervals": {
            metric: [*between, wording.interval_of(point, metric)]
            for metric in UNCERTAIN
            if (between := interval(point, metric))
        },
    }


def _finite(value: float | None) -> float | None:
    """JSON has no NaN and no infinity."""
    return float(value) if value is not None and math.isfinite(value) else None


@functools.cache
def _template() -> jinja2.Template:
    from plotly.offline import get_plotlyjs

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(shipped("dashboards")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    helpers = {"display": display, "wording": wording, "plotly_script": get_plotlyjs()}
    return environment.get_template("front.html.jinja", globals=helpers)
