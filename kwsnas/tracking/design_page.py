"""One candidate as a page with no script: its network, and where its costs and errors lie."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from kwsnas.cost.usage import Bill, Share
from kwsnas.cost.wording import battery_lines
from kwsnas.plan import make_plan
from kwsnas.spec.units import format_bytes, format_cycles, format_power
from kwsnas.study.demands import allowances
from kwsnas.study.records import Record
from kwsnas.study.store import Study
from kwsnas.study.wording import assumptions, quality_lines
from kwsnas.tracking import wording
from kwsnas.tracking.layout import DET_PICTURE
from kwsnas.tracking.network_rows import network_rows
from kwsnas.tracking.templates import template
from kwsnas.tracking.view import Point

_HEADLINE_COSTS = ("power_mw", "flash_bytes", "sram_bytes", "cycles_per_second", "latency_ms")


class Bar(NamedTuple):
    name: str
    text: str
    share: float
    """Of the sum of all bars."""


def design_page(study: Study, record: Record, point: Point) -> str:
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
        headline=(settings.objectives[0], *_HEADLINE_COSTS),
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
