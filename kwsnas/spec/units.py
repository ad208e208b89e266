"""The quantities that options and files hold: from text to a number, and back for messages."""

from collections.abc import Mapping

from kwsnas.errors import InputError
from kwsnas.spec.dimension import Dimension

_MULTIPLES = {"k": "khz", "m": "mhz", "g": "ghz"}
_CYCLES = {
    f"{multiple}{gap}{noun}".strip() + per: unit
    for multiple, unit in {"": "hz", **_MULTIPLES, "million": "mhz"}.items()
    for gap in ("", " ")
    for noun, per in [("cps", "")]
    + [(noun, per) for noun in ("", "cycles") for per in ("", "/s", "/sec", "/second")]
}
_TIMES = {"m": "min", "w": "week"}
_FALSE_ACCEPTS = {f"fa/{time}": f"/{time}" for time in ("h", "hr", "hour", "day")}

MEMORY = Dimension("a size", "B", "20KiB or 20480", {"": "b", "k": "kb", "m": "mb", "g": "gb"})
CYCLE_RATE = Dimension("a number of cycles a second", "Hz", "4M or 4MHz", _CYCLES)
POWER = Dimension("a power", "mW", "5mW or 500uW")
LATENCY = Dimension("a short time", "ms", "200ms or 0.2s")
MILLISECONDS = Dimension("a short time", "ms", "30, 30 ms or 0.03 s", {"": "ms"})
DURATION = Dimension("a duration", "s", "90s, 15m, 1h30m or 2y", _TIMES, adds_up=True)
HOURS = Dimension("a duration", "h", "12 h, 90 days or 2 y", _TIMES | {"h/day": "h"}, adds_up=True)
RATE = Dimension("a rate", "1/h", "1/h or 2/day", _FALSE_ACCEPTS)
FREQUENCY = Dimension("a frequency", "Hz", "32 MHz", _MULTIPLES)
SAMPLE_RATE = Dimension("a sample rate", "Hz", "16 kHz", {"": "hz", "k": "khz"})
CURRENT = Dimension("a current", "uA", "235 uA or 1.6 mA", zero=True)
CURRENT_PER_MEGAHERTZ = Dimension("a current", "uA/MHz", "155 uA/MHz or 6.3 mA", zero=True)
VOLTAGE = Dimension("a voltage", "V", "3 V")
CHARGE = Dimension("a charge", "mAh", "225 mAh", {"ma h": "mah", "a h": "ah"})
LEVEL = Dimension("a level", "dB", "-26 dBFS or 12 dB", {"": "db"}, zero=True, negative=True)
SHARE = Dimension("a share", "percent", "90%", {"": "whole", "%": "percent"}, zero=True)
NUMBER = Dimension("a number", "whole", "0.5 or 50%", SHARE.shorthand, zero=True)


def parse_bytes(text: str) -> int:
    """Rounds down: 9.8 KB is 10,035 bytes."""
    amount = int(MEMORY.parse(text))
    if not amount:
        raise InputError(f"{text!r} is less than a byte. Write it like {MEMORY.examples}.")
    return amount


def parse_cycles(text: str) -> float:
    """Cycles a second. Here k and M are 1,000 and 1,000,000."""
    return CYCLE_RATE.parse(text)


def parse_power_mw(text: str) -> float:
    return POWER.parse(text)


def parse_milliseconds(text: str) -> float:
    return LATENCY.parse(text)


def parse_seconds(text: str) -> float:
    """Here m is minutes, and terms add up, as in 1h30m."""
    return DURATION.parse(text)


def parse_per_hour(text: str) -> float:
    return RATE.parse(text)


def parse_hertz(text: str) -> int:
    return round(FREQUENCY.parse(text))


def parse_current_ua(text: str) -> float:
    return CURRENT.parse(text)


def format_bytes(count: float) -> str:
    if count < 1024:
        return f"{count:.0f} B"
    return f"{count / 1024:,.2f}".rstrip("0").rstrip(".") + " KiB"


def format_cycles(count: float) -> str:
    return _scaled(count, {"": 1, "k": 1e3, "M": 1e6})


def format_hertz(hertz: float) -> str:
    return _scaled(hertz, {"Hz": 1, "kHz": 1e3, "MHz": 1e6}, digits=5)


def format_power(milliwatts: float) -> str:
    return _scaled(milliwatts, {"µW": 1e-3, "mW": 1})


def format_current(microamperes: float) -> str:
    return _scaled(microamperes, {"µA": 1, "mA": 1e3})


def format_milliseconds(milliseconds: float) -> str:
    return _scaled(milliseconds, {"ms": 1}, digits=4)


def format_seconds(seconds: float) -> str:
    day = 86_400
    text = _scaled(seconds, {"s": 1, "min": 60, "h": 3600, "days": day, "years": 365.25 * day})
    return text.removesuffix("s") if text in ("1 days", "1 years") else text


def _scaled(amount: float, units: Mapping[str, float], digits: int = 3) -> str:
    """In the largest unit that leaves at least 1."""
    reached = [unit for unit, size in units.items() if amount >= size]
    unit = reached[-1] if reached else next(iter(units))
    rounded = float(f"{amount / units[unit]:.{digits}g}")
    return f"{rounded:,g} {unit}".strip()
