"""What follows from a record under a study's present limits."""

from collections.abc import Mapping
from typing import NamedTuple

from kwsnas.cost import wording
from kwsnas.cost.costs import Costs, costs_of
from kwsnas.cost.placement import Placer
from kwsnas.cost.usage import Bill
from kwsnas.plan import make_plan
from kwsnas.spec.limits import Limits
from kwsnas.spec.units import format_milliseconds
from kwsnas.study.demands import event_delay_ms
from kwsnas.study.records import Record, Settings


class Figures(NamedTuple):
    costs: Costs
    metrics: Mapping[str, float]
    breaches: list[str]


class Verdict(NamedTuple):
    """The little that a front needs of every trial."""

    metrics: Mapping[str, float]
    fits: bool
    is_cross_validated: bool


def figures_of(record: Record, settings: Settings) -> Figures:
    graph, target = record.candidate.graph, settings.target
    bill = Bill(make_plan(graph, target.profile.core, record.style), settings.data.labels)
    placement = Placer(bill, target.profile).placement(record.block_hops)
    costs = costs_of(graph, target, record.block_hops, record.usage, record.usage_basis, placement)
    qualities = {"accuracy": record.quality.accuracy, "miss_rate": record.miss_rate}
    return Figures(costs, qualities | costs.figures(), _breaches(record, costs, target.limits))


def _breaches(record: Record, costs: Costs, limits: Limits) -> list[str]:
    found, delay = wording.breaches(costs, limits), event_delay_ms(record, costs)
    if limits.latency_ms and delay and delay > limits.latency_ms >= costs.latency_ms:
        found.append(
            f"latency: its events come {format_milliseconds(delay)} after the word, and "
            f"the limit is {format_milliseconds(limits.latency_ms)}"
        )
    return found
