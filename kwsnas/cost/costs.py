"""From a design's usage to its latency and power on a chip, and how those stand to the limits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from kwsnas.cost.placement import Placement, Placer, parts_worth_sram
from kwsnas.cost.power import OperatingPoint, operating_point
from kwsnas.cost.usage import Bill, Share, Usage
from kwsnas.graph.graph import Graph
from kwsnas.plan import Plan, Style, make_plan
from kwsnas.spec.limits import Limits
from kwsnas.spec.model import Value
from kwsnas.spec.profile import HardwareProfile

# The least shares of the power that are worth more SRAM. Tables take far more of it than a block.
_WORTH_A_LONGER_BLOCK = 0.02
_WORTH_MOVING_TABLES = 0.05
_OR_OF_THE_CORE = 0.3  # of its power while awake, which shortens the latency as much

Basis = Literal["estimated", "emulated"]


class Target(Value):
    """A chip, and what the spotter may use of it."""

    profile: HardwareProfile
    limits: Limits


class Costs(Value):
    usage: Usage
    usage_basis: Basis
    """Latency and power are always estimated, from this usage."""
    block_hops: int
    placement: Placement
    latency_ms: float
    operating_point: OperatingPoint

    def figures(self) -> dict[str, float]:
        """The five figures that limits and objectives name."""
        return {
            "sram_bytes": self.usage.sram_bytes,
            "flash_bytes": self.usage.flash_bytes,
            "cycles_per_second": self.usage.cycles_per_second,
            "latency_ms": self.latency_ms,
            "power_mw": self.operating_point.power_mw,
        }

    def basis(self) -> dict[str, str]:
        derived = ("latency_ms", "power_mw")
        return {n: "estimated" if n in derived else self.usage_basis for n in self.figures()}

    def loads(self, limits: Limits) -> dict[str, float]:
        """For each limit that is set, the share of it that is used: above 1 breaks it."""
        figures = self.figures().items()
        loads = {name: used / limit for name, used in figures if (limit := getattr(limits, name))}
        if least_hours := limits.battery_life_hours:
            loads["battery_life_hours"] = least_hours / self.operating_point.battery_life_hours
        return loads | {"real_time": self.operating_point.load}

    def excess(self, limits: Limits) -> float:
        """Zero if the design fits."""
        return sum(max(load - 1, 0) for load in self.loads(limits).values())


@dataclass(frozen=True)
class Estimate:
    plan: Plan
    costs: Costs
    breakdown: tuple[Share, ...]


class _Option(NamedTuple):
    bill: Bill
    costs: Costs
    excess: float


def estimate(graph: Graph, target: Target, labels: Sequence[str] | None = None) -> Estimate:
    """Of the quickest plan, unless that breaks a memory limit and a compact one does better."""
    core, limits = target.profile.core, target.limits
    options = [_placed(Bill(make_plan(graph, core), labels), target)]
    usage = options[0].costs.usage
    if usage.flash_bytes > limits.flash_bytes or usage.sram_bytes > limits.sram_bytes:
        options.append(_placed(Bill(make_plan(graph, core, Style(compact=True)), labels), target))
    bill, costs, _ = min(options, key=lambda option: option.excess)
    return Estimate(bill.plan, costs, bill.breakdown(costs.block_hops))


def _placed(bill: Bill, target: Target) -> _Option:
    """With its tables in Flash, unless SRAM brings a fit or a real saving of power."""
    in_flash = _with_best_block(bill, target)
    costs = in_flash.costs
    may_save = costs.operating_point.table_stall_share >= _WORTH_MOVING_TABLES
    if not (may_save or (in_flash.excess and costs.placement.flash_lines_per_second)):
        return in_flash
    choices = parts_worth_sram(
        bill.plan, target.profile, costs.usage.sram_bytes, target.limits.sram_bytes
    )
    moved = (_with_best_block(bill.with_tables_in_sram(parts), target) for parts in choices)
    point = costs.operating_point
    margin_mw = min(
        _WORTH_MOVING_TABLES * point.power_mw,
        _OR_OF_THE_CORE * point.power_by_consumer_mw["core awake"],
    )
    return _first_good_enough([in_flash, *moved], margin_mw)


def _with_best_block(bill: Bill, target: Target) -> _Option:
    """A longer block spreads a step's work, which may meet the deadline or allow a slower clock.

    It costs SRAM and latency, so it is chosen only for a fit or for a real saving of power.
    """
    graph, placer = bill.plan.graph, Placer(bill, target.profile)
    by_size = (
        costs_of(graph, target, hops, bill.usage(hops), "estimated", placer.placement(hops))
        for hops in range(1, graph.step_hops + 1)
        if graph.step_hops % hops == 0
    )
    options = [_Option(bill, costs, costs.excess(target.limits)) for costs in by_size]
    least_mw = min(option.costs.operating_point.power_mw for option in options)
    return _first_good_enough(options, _WORTH_A_LONGER_BLOCK * least_mw)


def _first_good_enough(options: Sequence[_Option], margin_mw: float) -> _Option:
    """Of those closest to a fit, the first whose power is within a margin of their lowest."""
    least = min(option.excess for option in options)
    closest = [option for option in options if option.excess == least]
    enough = margin_mw + min(option.costs.operating_point.power_mw for option in closest)
    return next(option for option in closest if option.costs.operating_point.power_mw <= enough)


def estimated_costs(bill: Bill, target: Target, block_hops: int) -> Costs:
    usage, placement = bill.usage(block_hops), Placer(bill, target.profile).placement(block_hops)
    return costs_of(bill.plan.graph, target, block_hops, usage, "estimated", placement)


def costs_of(
    graph: Graph,
    target: Target,
    block_hops: int,
    usage: Usage,
    basis: Basis,
    placement: Placement,
) -> Costs:
    rate, limits = graph.front_end.sample_rate_hz, target.limits
    block_samples = block_hops * graph.front_end.hop_samples
    # A word may end just after a step. The next must come, be smoothed in, and fill its block.
    rest_of_block = -graph.sample_of_step(0) % block_samples
    if graph.energy_gate:
        # It skips any number of hops, so a step may then end in a block's first.
        hop = graph.front_end.hop_samples
        rest_of_block = rest_of_block % hop + block_samples - hop
    waiting_ms = graph.waiting_ms + 1000 * (graph.delay_samples + rest_of_block) / rate
    waiting_ms += target.profile.wake_ms
    point = operating_point(
        target.profile,
        sample_rate_hz=rate,
        cycles_per_second=usage.cycles_per_second,
        worst_block_cycles=usage.worst_block_cycles,
        block_samples=block_samples,
        time_share=limits.time_share,
        max_compute_ms=limits.latency_ms - waiting_ms if limits.latency_ms else None,
        quiet_cycles_per_second=usage.quiet_cycles_per_second,
        placement=placement,
    )
    return Costs(
        usage=usage,
        usage_basis=basis,
        block_hops=block_hops,
        placement=placement,
        latency_ms=waiting_ms + point.compute_ms,
        operating_point=point,
    )
