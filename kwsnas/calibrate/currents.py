"""Measured currents, and the clock points of a profile that they correct."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

from kwsnas.calibrate.profile_file import MEASURED, ProfileFile
from kwsnas.calibrate.records import Record
from kwsnas.errors import InputError
from kwsnas.spec.board import ClockPoint
from kwsnas.spec.profile import HardwareProfile
from kwsnas.spec.sources import FIGURES
from kwsnas.spec.units import format_current, format_hertz, parse_current_ua, parse_hertz

State = Literal["run", "sleep"]
STATES: tuple[State, ...] = ("run", "sleep")

_SAME_CLOCK_WITHIN = 0.01  # an RC oscillator's "2.1 MHz" is 2,097,152 Hz
_FURTHEST_FROM_PROFILE = 30  # times; a wrong unit is 1,000
_MEASURED_AT = f"{MEASURED} at "
_OTHERS_SCALED = ". The other clocks are scaled from the nearest of those"


@dataclass(frozen=True)
class Reading:
    """A current, with as much of its clock point as was said."""

    microamperes: float
    clock_hz: int | None = None
    wait_states: int | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        """Like 7mA, 7mA@32MHz or 7mA@32MHz/1ws."""
        current, at, point = text.partition("@")
        clock, slash, waits = point.partition("/")
        count = re.fullmatch(r"([0-9]{1,2}) ?(ws)?", waits.strip().lower())
        if slash and not count:
            raise InputError(f"{waits!r} is not a number of wait states. Write it like 16MHz/1ws.")
        microamperes = parse_current_ua(current)
        return cls(microamperes, parse_hertz(clock) if at else None, count and int(count[1]))


def correct_currents(
    file: ProfileFile, state: State, readings: Sequence[Reading], records: Sequence[Record]
) -> None:
    """Points that nobody has measured move in proportion, or a search would flee to them."""
    profile, figure = file.profile, f"clocks.{state}"
    measured: dict[ClockPoint, float] = {}
    for reading in readings:
        point = _point_of(reading, profile, records)
        if point in measured:
            raise InputError(f"There are two {FIGURES[figure]}s for {name_of(point)}. Give one.")
        _check_plausible(reading.microamperes, point, state)
        measured[point] = reading.microamperes

    earlier = _measured_before(profile, figure)
    for index, point in enumerate(profile.clocks):
        if point in measured:
            file.set_current(index, state, measured[point])
        elif point not in earlier:
            nearest = min([*measured, *earlier], key=lambda other: _distance(point, other))
            if nearest in measured and (old := current_of(nearest, state)):
                file.set_current(index, state, current_of(point, state) * measured[nearest] / old)
    known = [name_of(point) for point in profile.clocks if point in measured or point in earlier]
    is_partial = len(known) < len(profile.clocks)
    file.set_source(figure, _MEASURED_AT + ", ".join(known) + _OTHERS_SCALED * is_partial)
    file.set_assumed(f"{FIGURES[figure]} at the clocks that were not measured", is_partial)


def current_of(point: ClockPoint, state: State) -> float:
    return point.run_ua if state == "run" else point.sleep_ua


def name_of(point: ClockPoint) -> str:
    return f"{format_hertz(point.frequency_hz)}/{point.wait_states}ws"


def points_at(profile: HardwareProfile, clock_hz: int) -> list[ClockPoint]:
    exact = [point for point in profile.clocks if point.frequency_hz == clock_hz]
    return exact or [point for point in profile.clocks if _is_at(point, clock_hz)]


def _is_at(point: ClockPoint, clock_hz: int) -> bool:
    return math.isclose(point.frequency_hz, clock_hz, rel_tol=_SAME_CLOCK_WITHIN)


def _point_of(reading: Reading, profile: HardwareProfile, records: Sequence[Record]) -> ClockPoint:
    """What the reading leaves open is settled by the records, if they can."""
    current = format_current(reading.microamperes)
    recorded = {(record.clock_hz, record.wait_states) for record in records if record.clock_hz}
    points = list(profile.clocks)
    if reading.clock_hz:
        points = points_at(profile, reading.clock_hz)
    elif len(recorded) == 1:
        points = points_at(profile, min(recorded)[0])
    if reading.wait_states is not None:
        points = [point for point in points if point.wait_states == reading.wait_states]
    if len(points) > 1 and (reading.clock_hz or len(recorded) == 1):
        points = [
            point
            for point in points
            if any(_is_at(point, hz) and waits == point.wait_states for hz, waits in recorded)
        ] or points
    if not points:
        raise InputError(
            f"{profile.name} has no clock point for {current}, only "
            f"{', '.join(map(name_of, profile.clocks))}. Add yours to `clocks` in a copy of it."
        )
    if len(points) > 1:
        example = f"{current}@{name_of(points[-1])}".replace(" ", "")
        raise InputError(
            f"Say where {current} was measured, like {example}. It could be at "
            f"{', '.join(map(name_of, points))}."
        )
    return points[0]


def _check_plausible(microamperes: float, point: ClockPoint, state: State) -> None:
    old = current_of(point, state)
    if old and not old / _FURTHEST_FROM_PROFILE <= microamperes <= old * _FURTHEST_FROM_PROFILE:
        raise InputError(
            f"A {state} current of {format_current(microamperes)} at {name_of(point)} is too far "
            f"from the profile's {format_current(old)} to be plausible. Check its unit; if it is "
            "right, write it into the profile yourself."
        )


def _measured_before(profile: HardwareProfile, figure: str) -> list[ClockPoint]:
    """The points that an earlier calibration listed in `sources`."""
    source = profile.sources.get(figure, "")
    if not source.startswith(_MEASURED_AT):
        return []
    names = source.removeprefix(_MEASURED_AT).removesuffix(_OTHERS_SCALED).split(", ")
    return [point for point in profile.clocks if name_of(point) in names]


def _distance(point: ClockPoint, other: ClockPoint) -> float:
    return abs(math.log(point.frequency_hz / other.frequency_hz))
