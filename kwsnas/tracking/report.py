"""The front as one HTML page that needs no other file and no network."""

import functools
import math
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from kwsnas.storage import write_in_pieces, write_whole
from kwsnas.tracking import wording
from kwsnas.tracking.layout import EDITION, REPORT, TABLE, design_path
from kwsnas.tracking.metrics import (
    BOUNDS,
    UNCERTAIN,
    display,
    front,
    interval,
    limitable_metrics,
    main_metrics,
    plotted_metrics,
)
from kwsnas.tracking.table import render_table
from kwsnas.tracking.templates import template
from kwsnas.tracking.view import Point, StudyView


def write_report(study_folder: Path, view: StudyView) -> None:
    write_whole(study_folder / TABLE, render_table(view))
    write_in_pieces(study_folder / REPORT, render_report(view))


def render_report(view: StudyView) -> Iterator[bytes]:
    best = [point.trial for point in front(view)[:1]]
    pieces = template("front.html.jinja").generate(
        view=view,
        edition=EDITION,
        wording=wording,
        plotly_script=_plotly_script() if view.points else "",
        study={
            "metrics": [_metric_data(view, metric) for metric in plotted_metrics(view)],
            "objectives": view.objectives,
            "columns": main_metrics(view),
            "sliders": limitable_metrics(view),
            "best": best[0] if best else None,
        },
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
        "isBaseline": point.is_baseline,
        "isCrossValidated": point.is_cross_validated,
        "demands": {
            metric: [need, f"events {display(metric).text(need)}"]
            for metric, need in point.demands.items()
        },
        "standing": wording.standing(point),
        "command": wording.export_command(point),
        "page": design_path(point.trial) if point.has_page else None,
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
def _plotly_script() -> str:
    from plotly.offline import get_plotlyjs

    return str(get_plotlyjs())
