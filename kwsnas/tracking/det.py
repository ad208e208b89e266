"""A DET curve as a small picture, for a candidate's run."""

from collections.abc import Sequence

import numpy as np

from kwsnas.evaluate.quality import TradeOff
from kwsnas.tracking.templates import template

_RATES = (0, 0.3, 1, 3, 10, 30, 100, 300)
_MISSES = (0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1)


def det_picture(curve: Sequence[TradeOff], title: str) -> str:
    """The ticks are evenly spaced, which is nearly logarithmic and still has a zero."""

    def x(rate: float) -> int:
        return round(np.interp(rate, _RATES, np.linspace(70, 620, len(_RATES))))

    def y(misses: float) -> int:
        return round(np.interp(misses, _MISSES, np.linspace(340, 40, len(_MISSES))))

    return template("det.svg.jinja").render(
        title=title,
        x_ticks=[(x(rate), rate) for rate in _RATES],
        y_ticks=[(y(misses), f"{misses:.0%}") for misses in _MISSES],
        points=[
            (x(point.false_accepts_per_hour), y(point.miss_rate), f"threshold {point.threshold}")
            for point in curve
            if point.false_accepts_per_hour <= _RATES[-1]
        ],
    )
