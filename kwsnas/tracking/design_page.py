"""One candidate as a page with no script: its network, and where its costs and errors lie."""

import math
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from kwsnas.cost.usage import Bill, Share
from kwsnas.cost.wording import battery_lines
from kwsnas.plan import make_plan
from kwsnas.spec.units import format_bytes, format_cycles, format_power
from kwsnas.storage import write_whole
from kwsnas.study.demands import allowances
from kwsnas.study.objectives import COSTS
from kwsnas.study.store import Study
from kwsnas.study.wording import assumptions, quality_lines
from kwsnas.tracking import wording
from kwsnas.tracking.layout import DESIGNS, DET_PICTURE, design_path
from kwsnas.tracking.network_rows import network_rows
from kwsnas.tracking.templates import template
from kwsnas.tracking.view import Point, StudyView

# With what a kill leaves of one. A user may have a folder of the same name.
_OUR_FILES = re.compile(r"\d+\.html|\.\d+\.html\.\d+\.part")


class Bar(NamedTuple):
    name: str
    text: str
    share: float
    """Of the sum of all bars."""


class DesignPages:
    """Keeps them in the study folder, where they take none of a search's memory."""

    def __init__(self, study_folder: Path) -> None:
        self._folder = study_folder
        self._written: dict[Path, Point] = {}

    def write(self, study: Study, view: StudyView) -> None:
        """Those that have changed; and removes those that are no longer wanted."""
        wanted = {self._folder / design_path(p.trial): p for p in view.points if p.has_page}
        for path, point in wanted.items():
            if self._written.get(path) is not point:
                write_whole(path, _page(study, point).encode())
        self._written = wanted
        for path in (self._folder / DESIGNS).glob("*"):
            if _OUR_FILES.fullmatch(path.name) and path not in wanted:
                path.unlink()


def _page(study: Study, point: Point) -> str:
    record = study.records[point.trial]
    settings, costs = study.settings, study.costs(record)
    plan = make_plan(record.candidate.graph, settings.target.profile.core, record.style)
    shares = Bill(plan, settings.data.labels).breakdown(record.block_hops)
    cycles = {share.part: share.cycles_per_second for share in shares}
    consumers = costs.operating_point.power_by_consumer_mw
    return template("design.html.jinja").render(
        point=point,
        record=record,
        settings=settings,
        wording=wording,
        headline=(settings.objectives[0], *COSTS.values()),
        limits=allowances(settings.target.limits),
        layers=network_rows(record.candidate.graph, shares),
        estimated={
            name: sum(getattr(share, name) for share in shares)
            for name in ("sram_bytes", "flash_bytes", "cycles_per_second")
        },
        sram=_bars(_by_region(shares, "sram_bytes", "network state"), format_bytes),
        flash=_bars(_by_region(shares, "flash_bytes", "network weights"), format_bytes),
        cycles=_bars(cycles, format_cycles),
        power=_bars(dict(Counter(consumers).most_common()), format_power),
        battery=battery_lines(costs),
        losses=[loss for loss in record.losses if math.isfinite(loss)],
        det_picture=point.artifacts[DET_PICTURE] if record.quality.det_curve else None,
        quality=quality_lines(record, settings.target, settings.data),
        notes=assumptions(settings.target),
    )


def _by_region(shares: Sequence[Share], memory: str, of_layers: str) -> dict[str, int]:
    regions: Counter[str] = Counter()
    for share in shares:
        region = f"network {share.part}" if share.stage == "network" else share.part
        regions[of_layers if share.kernel else region] += getattr(share, memory)
    return regions


def _bars(amounts: Mapping[str, float], spelled: Callable[[float], str]) -> list[Bar]:
    total = sum(amounts.values())
    return [Bar(name, spelled(each), each / total) for name, each in amounts.items() if each]
