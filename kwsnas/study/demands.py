"""What a trained candidate needs of each limit, in the limit's own terms."""

from kwsnas.cost.costs import Costs, Target, costs_of
from kwsnas.cost.wording import FIGURES, limit_name
from kwsnas.spec.limits import Limits
from kwsnas.spec.units import format_seconds
from kwsnas.study.records import Record

REAL_TIME, BATTERY_LIFE = "time_share", "battery_life_hours"
_AT_ONCE_MS = 1e-9


def allowances(limits: Limits) -> dict[str, float]:
    """Those that are set. False accepts are no such limit: the thresholds are tuned to them."""
    return limits.model_dump(exclude_none=True, exclude={"false_accepts_per_hour"})


def demands(record: Record, costs: Costs, target: Target) -> dict[str, float]:
    """It fits if each is within its allowance."""
    return costs.figures() | {
        "latency_ms": latency_ms(record, costs),
        BATTERY_LIFE: costs.operating_point.battery_life_hours,
        REAL_TIME: _time_share_at_the_fastest_clock(record, costs, target),
    }


def latency_ms(record: Record, costs: Costs) -> float:
    """What a limit on latency holds for."""
    return max(costs.latency_ms, event_delay_ms(record, costs) or 0)


def event_delay_ms(record: Record, costs: Costs) -> float | None:
    """An event's sample already holds the wait for a step, the look-ahead and the smoothing."""
    if record.quality.delay_ms is None:
        return None
    return record.quality.delay_ms + costs.latency_ms - record.candidate.graph.waiting_ms


def load(limit: str, demand: float, allowance: float) -> float:
    """Above 1 breaks it."""
    return allowance / demand if limit == BATTERY_LIFE else demand / allowance


def title(limit: str) -> str:
    return limit_name("real_time" if limit == REAL_TIME else limit)


def spelled(limit: str, amount: float) -> str:
    if limit == REAL_TIME:
        return f"{amount:.0%}"
    return format_seconds(3600 * amount) if limit == BATTERY_LIFE else FIGURES[limit][1](amount)


def _time_share_at_the_fastest_clock(record: Record, costs: Costs, target: Target) -> float:
    """The clock that it runs at is the most frugal that will do, so there it always looks tight."""
    limits = target.limits.model_copy(update={"latency_ms": _AT_ONCE_MS})
    hurried = costs_of(
        record.candidate.graph,
        target.model_copy(update={"limits": limits}),
        costs.block_hops,
        costs.usage,
        costs.usage_basis,
        costs.placement,
    )
    return hurried.operating_point.load * limits.time_share
