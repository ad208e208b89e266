"""Fits `cycle_factor` and `stall_per_wait_state` to records, through the power model's own sum."""

from collections.abc import Sequence

from scipy.optimize import least_squares

from kwsnas.calibrate.checks import sign_of_emulator
from kwsnas.calibrate.profile_file import MEASURED, ProfileFile
from kwsnas.calibrate.records import Record
from kwsnas.cost.placement import Placement
from kwsnas.cost.power import real_cycles
from kwsnas.errors import InputError
from kwsnas.spec.profile import HardwareProfile
from kwsnas.spec.sources import FIGURES

_FACTOR, _STALL = "cycle_factor", "stall_percent_per_wait_state"
_STALL_KEY = "stall_per_wait_state"
_LEAST_FACTOR = 0.5
_STALL_NOISE_PERCENT = 1
_LARGEST_ERROR = 0.2


def predicted_cycles(profile: HardwareProfile, record: Record) -> float:
    clock = profile.clocks[0].model_copy(update={"wait_states": record.wait_states})
    # The user's own linker has chosen the bank.
    banks = (b for b in profile.sram_banks if 0 <= record.sram_address - b.origin < b.size_bytes)
    placement = Placement(bank=next(banks, None))
    return real_cycles(profile, clock, placement, record.emulated_total_cycles, record.flash_lines)


def error_of(profile: HardwareProfile, record: Record) -> float:
    return predicted_cycles(profile, record) / record.total_cycles - 1


def correct_cycles(file: ProfileFile, records: Sequence[Record]) -> str | None:
    """Gives a note if the records cannot tell the two figures apart."""
    profile, waits = file.profile, sorted({record.wait_states for record in records})
    is_all_it_has = {point.wait_states for point in profile.clocks} == set(waits)
    source = f"{MEASURED} at {' and '.join(map(str, waits))} wait states"
    source += f", built by {records[0].compiler}"
    note = None
    if len(waits) > 1:
        free = [_FACTOR, _STALL]
    elif waits == [0]:
        free = [_FACTOR]
        if not is_all_it_has:
            note = f"{_STALL_KEY} is unchanged: it takes a record with wait states."
    elif not is_all_it_has and not _is_assumed(profile, _FACTOR):
        free = [_STALL]
    else:
        free = [_FACTOR]
        source += f", with {_STALL_KEY} as it was"
        if not is_all_it_has and _is_assumed(profile, _STALL_KEY):
            source = f"assumed in part, and {source}"
            note = (
                f"One setting of wait states cannot tell {_FACTOR} from {_STALL_KEY}, so the "
                "profile is right only at that setting. Add a record at another."
            )
    if any(map(sign_of_emulator, records)):
        source = "assumed. Fitted to an emulator's records, which say nothing about silicon"

    fitted = _fitted(profile, records, free)
    if _FACTOR in free:
        file.set_figure(_FACTOR, round(fitted.cycle_factor, 3), source)
    if _STALL in free:
        file.set_figure(_STALL_KEY, f"{round(fitted.stall_percent_per_wait_state, 2):g}%", source)
    return note


def _is_assumed(profile: HardwareProfile, figure: str) -> bool:
    return FIGURES[figure] in profile.assumptions


def _fitted(
    profile: HardwareProfile, records: Sequence[Record], free: list[str]
) -> HardwareProfile:
    fitted = _least_squares(profile, records, free)
    stall = fitted.stall_percent_per_wait_state
    if not -_STALL_NOISE_PERCENT <= stall <= 100:
        raise InputError(
            f"By these records, each wait state adds {stall:.3g}% to the cycles, which is not "
            "plausible. Check the wait states given to benchmark_run, that caches were set alike, "
            "and the profile's flash_reads."
        )
    if stall < 0:
        without = profile.model_copy(update={_STALL: 0.0})
        fitted = _least_squares(without, records, [name for name in free if name != _STALL])
    if fitted.cycle_factor < _LEAST_FACTOR:
        raise InputError(
            f"By these records, {_FACTOR} is {fitted.cycle_factor:.3g}, which is not plausible. "
            "The profile's stalls may be too high: add a record at zero wait states, of a design "
            "that is small enough for any Flash cache."
        )
    worst = max(records, key=lambda record: abs(error_of(fitted, record)))
    if abs(error := error_of(fitted, worst)) > _LARGEST_ERROR:
        raise InputError(
            f"The records disagree: the best fit misses {worst.place} by {abs(error):.0%}. Check "
            "that all come from one board and one set of compiler flags, with their wait states."
        )
    return fitted


def _least_squares(
    profile: HardwareProfile, records: Sequence[Record], free: list[str]
) -> HardwareProfile:
    def with_values(values: Sequence[float]) -> HardwareProfile:
        return profile.model_copy(update=dict(zip(free, map(float, values), strict=True)))

    def errors(values: Sequence[float]) -> list[float]:
        return [error_of(with_values(values), record) for record in records]

    return with_values(least_squares(errors, [1.0] * len(free)).x) if free else profile
