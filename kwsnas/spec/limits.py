"""What a keyword spotter may use: from the command line, else the profile, else the chip."""

from pydantic import Field

from kwsnas.errors import InputError
from kwsnas.spec import files
from kwsnas.spec.model import Value
from kwsnas.spec.profile import HardwareProfile
from kwsnas.spec.units import (
    format_bytes,
    format_cycles,
    format_hertz,
    format_milliseconds,
    format_power,
    format_seconds,
)

DEFAULT_LATENCY_MS = 300.0
_DEFAULT_SHARE = 0.75  # of SRAM, Flash and time; the rest is the user's
# What the self-test and start-up code add to an export's image, at most.
SELF_TEST_SRAM_BYTES = 256
SELF_TEST_FLASH_BYTES = 1024
# And the PDM decimator, on any core and by either compiler. Its SRAM is state and stack.
PDM_SRAM_BYTES = 256
PDM_FLASH_BYTES = 9728


class Limits(Value):
    """None is no limit. Real time always holds: a block's work fits in `time_share` of it."""

    sram_bytes: int = Field(gt=0)
    flash_bytes: int = Field(gt=0)
    cycles_per_second: float | None = Field(default=None, gt=0)
    power_mw: float | None = Field(default=None, gt=0)
    latency_ms: float | None = Field(default=None, gt=0)
    battery_life_hours: float | None = Field(default=None, gt=0)
    """The one limit that is a least, not a most."""
    time_share: float = Field(gt=0, le=1)
    false_accepts_per_hour: float = Field(default=1.0, gt=0)


def resolve_limits(
    profile: HardwareProfile,
    *,
    sram_bytes: int | None = None,
    flash_bytes: int | None = None,
    cycles_per_second: float | None = None,
    power_mw: float | None = None,
    latency_ms: float | None = None,
    battery_life_hours: float | None = None,
    false_accepts_per_hour: float | None = None,
    earlier: Limits | None = None,
) -> Limits:
    """Those given, else the `earlier` ones, else the profile's, else a share of the chip."""
    given = {
        "sram_bytes": sram_bytes,
        "flash_bytes": flash_bytes,
        "cycles_per_second": cycles_per_second,
        "power_mw": power_mw,
        "latency_ms": latency_ms,
        "battery_life_hours": battery_life_hours,
        "false_accepts_per_hour": false_accepts_per_hour,
    }
    chosen: dict[str, float] = {
        "sram_bytes": int(profile.largest_bank_bytes * _DEFAULT_SHARE),
        "flash_bytes": int(profile.flash_bytes * _DEFAULT_SHARE),
        "latency_ms": DEFAULT_LATENCY_MS,
    }
    for layer in (dict(profile.limits), dict(earlier or {}), given):
        chosen |= {name: limit for name, limit in layer.items() if limit is not None}
    chosen["time_share"] = 1 if "cycles_per_second" in chosen else _DEFAULT_SHARE
    limits = files.validate(Limits, chosen, "limits")
    _check_against_chip(limits, profile)
    if limits.battery_life_hours and limits.battery_life_hours < 1:
        raise InputError(
            f"The battery life asked for is only {format_seconds(3600 * limits.battery_life_hours)}"
            ". Here m is minutes: for months, write it like 6mo."
        )
    # Or the export's own image would not link, or a product would have no room for its decimator.
    decimates = profile.capture.pdm_cycles_per_sample > 0
    sram_room = profile.largest_bank_bytes - max(SELF_TEST_SRAM_BYTES, decimates * PDM_SRAM_BYTES)
    flash_room = profile.flash_bytes - max(SELF_TEST_FLASH_BYTES, decimates * PDM_FLASH_BYTES)
    room = {
        "sram_bytes": min(limits.sram_bytes, sram_room),
        "flash_bytes": min(limits.flash_bytes, flash_room),
    }
    if flash_room <= 0:
        raise InputError(
            f"{profile.name} has too little Flash for the PDM decimator and a spotter. If it needs "
            "no decimator, set capture.pdm_cycles_per_sample to 0."
        )
    return files.validate(Limits, dict(limits) | room, "limits")


def _check_against_chip(limits: Limits, profile: HardwareProfile) -> None:
    for memory, limit, size in (
        ("SRAM", limits.sram_bytes, profile.sram_bytes),
        ("Flash", limits.flash_bytes, profile.flash_bytes),
    ):
        if limit > size:
            raise InputError(
                f"The {memory} limit is {format_bytes(limit)} ({limit:,} bytes), but "
                f"{profile.name} has only {format_bytes(size)} ({size:,} bytes)."
            )
    if limits.cycles_per_second and limits.cycles_per_second > profile.top_clock_hz:
        raise InputError(
            f"The limit is {limits.cycles_per_second:,.0f} cycles a second, but {profile.name} "
            f"runs at no more than {format_hertz(profile.top_clock_hz)}."
        )


def describe_limits(limits: Limits, profile: HardwareProfile) -> str:
    """The limits, and what they leave for the user's firmware."""
    allowed = [
        f"{format_bytes(limits.sram_bytes)} of SRAM",
        f"{format_bytes(limits.flash_bytes)} of Flash",
    ]
    if limits.cycles_per_second:
        allowed.append(f"{format_cycles(limits.cycles_per_second)} cycles a second")
    if limits.power_mw:
        allowed.append(format_power(limits.power_mw))
    if limits.latency_ms:
        allowed.append(f"{format_milliseconds(limits.latency_ms)} of latency")
    if limits.battery_life_hours:
        allowed.append(f"at least {format_seconds(3600 * limits.battery_life_hours)} on a battery")
    allowed.append("real time")

    left = []
    if spare := profile.sram_bytes - limits.sram_bytes:
        left.append(f"{format_bytes(spare)} of SRAM")
    if spare := profile.flash_bytes - limits.flash_bytes:
        left.append(f"{format_bytes(spare)} of Flash")
    if limits.time_share < 1:
        left.append(f"{1 - limits.time_share:.0%} of the core's time")
    return (
        f"Limits on {profile.name}: {_listed(allowed)}. "
        f"That leaves {_listed(left)} for your own firmware."
    )


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
