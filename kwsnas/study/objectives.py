"""What a search may optimise: one quality, and any of the costs."""

from collections.abc import Mapping, Sequence

from kwsnas.errors import InputError
from kwsnas.spec.mistakes import suggestion

QUALITIES = {"accuracy": "accuracy", "misses": "miss_rate"}
COSTS = {
    "power": "power_mw",
    "flash": "flash_bytes",
    "sram": "sram_bytes",
    "cycles": "cycles_per_second",
    "latency": "latency_ms",
}


def resolve(names: Sequence[str] | None, default_quality: str) -> tuple[str, ...]:
    """Metric names, the quality first. One is added if `names` has none."""
    known = QUALITIES | COSTS
    chosen = []
    for name in names or ("power", "flash"):
        metric = known.get(name.lower(), name.lower())
        if metric not in known.values():
            raise InputError(
                f"{name!r} is not an objective.{suggestion(name, known)} "
                f"Choose from {', '.join(known)}."
            )
        chosen.append(metric)
    qualities = {metric for metric in chosen if metric in QUALITIES.values()} or {default_quality}
    if len(qualities) > 1:
        raise InputError("Give accuracy or misses as an objective, not both.")
    return tuple(dict.fromkeys([*qualities, *chosen]))


def losses(metrics: Mapping[str, float], objectives: Sequence[str]) -> list[float]:
    """The objectives, each turned so that less is better."""
    return [1 - metrics[name] if name == "accuracy" else metrics[name] for name in objectives]
