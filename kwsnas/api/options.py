"""Options that several functions share, and the reading of their values."""

import os
import re
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, TypeVar

from kwsnas.errors import InputError
from kwsnas.spec import units

if TYPE_CHECKING:
    from kwsnas.cost.costs import Target
    from kwsnas.search.budget import Budget
    from kwsnas.search.request import Request

Location = str | os.PathLike[str]
Amount = TypeVar("Amount")

MOST_SEED = 2**32 - 1


class LimitOptions(TypedDict, total=False):
    max_sram: str | int | None
    max_flash: str | int | None
    max_cycles: str | int | None
    max_power: str | None
    max_latency: str | None
    min_battery_life: str | None
    clock: str | None
    base_current: str | None


class StudyOptions(LimitOptions, total=False):
    data: Location | Sequence[Location] | None
    keywords: str | Sequence[str] | None
    speech: Location | None
    noise: Location | None
    objectives: str | Sequence[str] | None
    max_false_accepts: str | None
    time: str | None
    seed: int


def check_names(options: Mapping[str, object], known: Collection[str]) -> None:
    """Python itself lets any name into **options, and a mistyped limit would go unheeded."""
    from kwsnas.spec.mistakes import suggestion

    for name in options.keys() - known:
        raise TypeError(f"There is no option {name!r}.{suggestion(name, known)}")


def target_of(
    name: Location | None, options: Mapping[str, object], earlier: "Target | None" = None
) -> "Target":
    """Without a name, the `earlier` chip. Its limits carry over only to that same chip."""
    from kwsnas.cost.costs import Target
    from kwsnas.spec.limits import resolve_limits
    from kwsnas.spec.profile import load_profile

    clock_hz = _amount(options, "clock", units.parse_hertz)
    plain = earlier.profile if earlier and name is None else load_profile(os.fspath(name or ""))
    clocks = {each.frequency_hz for each in plain.clocks}
    if name is None and clock_hz and len(clocks) == 1 and clock_hz not in clocks:
        raise InputError(
            f"It was made for {units.format_hertz(plain.top_clock_hz)} alone. For another "
            "--clock, give --target too."
        )
    profile = plain.with_options(clock_hz, _amount(options, "base_current", units.parse_current_ua))
    life_seconds = _amount(options, "min_battery_life", units.parse_seconds)
    rate = _amount(options, "max_false_accepts", units.parse_per_hour)
    limits = resolve_limits(
        profile,
        sram_bytes=_amount(options, "max_sram", units.parse_bytes),
        flash_bytes=_amount(options, "max_flash", units.parse_bytes),
        cycles_per_second=_amount(options, "max_cycles", units.parse_cycles),
        power_mw=_amount(options, "max_power", units.parse_power_mw),
        latency_ms=_amount(options, "max_latency", units.parse_milliseconds),
        battery_life_hours=life_seconds and life_seconds / 3600,
        # Thresholds are tuned for this rate, on whatever chip.
        false_accepts_per_hour=rate or (earlier.limits.false_accepts_per_hour if earlier else None),
        earlier=earlier.limits if earlier and earlier.profile in (plain, profile) else None,
    )
    return Target(profile=profile, limits=limits)


def budget_of(trials: int | None, options: StudyOptions) -> "Budget":
    """Call it first: the time counts from here, before the heavy imports."""
    started = time.monotonic()
    from kwsnas.search.budget import Budget

    if trials is not None and trials < 1:
        raise InputError(f"--trials must be at least 1, not {trials}.")
    return Budget.of(trials, _amount(options, "time", units.parse_seconds), started)


def request_of(
    out: Location, target: Location | None, options: StudyOptions, earlier: "Target | None" = None
) -> "Request":
    from kwsnas.search.request import Request
    from kwsnas.study.store import settings_in

    check_names(options, StudyOptions.__annotations__)
    if not 0 <= (seed := options.get("seed", 0)) <= MOST_SEED:
        raise InputError(f"--seed must be from 0 to {MOST_SEED}, not {seed}.")
    begun = settings_in(Path(out))
    return Request(
        out=Path(out),
        target=target_of(target, options, begun.target if begun else earlier),
        data=paths(options.get("data")),
        keywords=listed(options.get("keywords"), "--keywords"),
        speech=optional_path(options.get("speech")),
        noise=optional_path(options.get("noise")),
        objectives=listed(options.get("objectives"), "--objectives"),
        seed=seed,
    )


def paths(given: Location | Sequence[Location] | None) -> list[Path]:
    return [Path(given)] if isinstance(given, str | os.PathLike) else list(map(Path, given or ()))


def optional_path(given: Location | None) -> Path | None:
    return None if given is None else Path(given)


def listed(given: str | Sequence[str] | None, option: str) -> list[str] | None:
    if given is None:
        return None
    written = re.split("[,\N{FULLWIDTH COMMA}]", given) if isinstance(given, str) else given
    items = [item.strip() for item in written if item.strip()]
    if not items:
        raise InputError(f"{option} is empty. Separate its items with commas.")
    return items


def _amount(
    options: Mapping[str, object], name: str, parse: Callable[[str], Amount]
) -> Amount | None:
    if (written := options.get(name)) is None:
        return None
    try:
        return parse(str(written))
    except InputError as error:
        raise InputError(f"--{name.replace('_', '-')}: {error}") from None
