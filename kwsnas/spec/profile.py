"""A hardware profile: one chip, its microphone and its supply, and the limits of its product."""

import re
from typing import Self

from pydantic import Field, field_validator, model_validator

from kwsnas.errors import InputError
from kwsnas.spec import files, kinds
from kwsnas.spec.board import (
    Battery,
    Capture,
    ClockPoint,
    Microphone,
    NoRegulator,
    Regulator,
    WakeOnSound,
)
from kwsnas.spec.cores import Core
from kwsnas.spec.memory import (
    FlashReads,
    MemorySize,
    Name,
    Origin,
    PartOfTheWhole,
    SramBank,
    check_addresses,
)
from kwsnas.spec.model import Section
from kwsnas.spec.quantities import (
    Bytes,
    CyclesPerSecond,
    Factor,
    Hours,
    Microamperes,
    Milliseconds,
    Milliwatts,
    PerHour,
    SampleRate,
)
from kwsnas.spec.sources import Sources, assumed
from kwsnas.spec.units import format_bytes, format_hertz


class DefaultLimits(Section):
    """What a product asks for, unless the command line says otherwise."""

    sram_bytes: Bytes | None = Field(default=None, alias="sram")
    """Like 16 KiB. Default: 75% of the chip's, or of its largest bank."""
    flash_bytes: Bytes | None = Field(default=None, alias="flash")
    """Like 64 KiB. Default: 75% of the chip's."""
    cycles_per_second: CyclesPerSecond | None = Field(default=None, alias="cycles")
    """A second, like 4M. Default: the worst block takes 75% of its duration."""
    power_mw: Milliwatts | None = Field(default=None, alias="power")
    """On average, at the battery, like 2 mW."""
    latency_ms: Milliseconds | None = Field(default=None, alias="latency")
    """Default: 300 ms."""
    battery_life_hours: Hours | None = Field(default=None, alias="battery_life")
    """At least, like 6 months."""
    false_accepts_per_hour: PerHour | None = Field(default=None, alias="false_accepts")
    """Default: 1/h."""


class HardwareProfile(Section):
    """One listening node: chip, microphone, regulator and battery."""

    name: Name
    """Up to 64 letters, digits, spaces and . _ + -"""
    core: Core
    """Which code is built, and how its cycles are counted."""
    sram_bytes: MemorySize = Field(alias="sram")
    """The whole chip's, like 20 KiB."""
    flash_bytes: MemorySize = Field(alias="flash")
    """The whole chip's, like 192 KiB."""
    sram_origin: Origin | None = None
    """Where SRAM starts, on a 1 KiB boundary, like 0x20000000."""
    sram_banks: tuple[SramBank, ...] = Field(default=(), max_length=32)
    """In place of `sram_origin`. They add up to `sram`, and a spotter lies in one of them."""
    flash_origin: Origin
    """Where Flash starts, on a 1 KiB boundary, like 0x08000000."""
    sample_rates_hz: tuple[SampleRate, ...] = Field(alias="sample_rates", min_length=1)
    """Those that a design may use, like [8 kHz, 16 kHz]."""
    clocks: tuple[ClockPoint, ...] = Field(min_length=1, max_length=64)
    """The points that kwsnas may choose from. --clock pins one."""
    cycle_factor: Factor = Field(default=1.0, ge=0.1, le=100)
    """Real cycles at zero wait states, over emulated ones."""
    stall_percent_per_wait_state: PartOfTheWhole = Field(alias="stall_per_wait_state")
    """The share of cycles that each wait state adds, apart from `flash_reads`, like 15%."""
    flash_reads: FlashReads | None = None
    """The cost of tables in Flash. Without it, the stall covers them too, and they stay there."""
    capture: Capture
    """Getting samples into memory."""
    microphone: Microphone
    """Its currents and levels."""
    wake_on_sound: WakeOnSound | None = None
    """A sound detector that keeps microphone, capture and core asleep."""
    sound_percent: PartOfTheWhole = Field(default=10.0, alias="sound_share")
    """Of the time on, how much wake-on-sound or the energy gate is open."""
    regulator: Regulator = NoRegulator()
    """Between battery and chip. Default: none."""
    battery: Battery
    """The cell that feeds it all."""
    base_ua: Microamperes = Field(default=0.0, alias="base_current")
    """The rest of the product, at the battery, while on."""
    hours_on_a_day: Hours = Field(default=24.0, alias="on_per_day")
    """For the rest of the day nothing is drawn."""
    limits: DefaultLimits = DefaultLimits()
    """What this board asks for, unless the command line says otherwise."""
    sources: Sources = Field(default_factory=dict)
    """Where each figure is from. One that has none, or starts with 'assumed', is assumed."""
    also_assumed: tuple[str, ...] = ()
    """Anything else that a result rests on."""

    def __hash__(self) -> int:
        # Pydantic's own hash would fail on `sources`.
        return hash((self.name, self.sram_bytes, self.flash_bytes, self.clocks))

    @property
    def banks(self) -> tuple[SramBank, ...]:
        if self.sram_origin is None:
            return self.sram_banks
        origin, size = self.sram_origin, self.sram_bytes
        return (SramBank.model_construct(name="SRAM", origin=origin, size_bytes=size),)

    @property
    def largest_bank_bytes(self) -> int:
        """The most SRAM that a spotter can have, since it lies in one bank."""
        return max(bank.size_bytes for bank in self.banks)

    @property
    def top_clock_hz(self) -> int:
        return max(clock.frequency_hz for clock in self.clocks)

    @property
    def wake_ms(self) -> float:
        return self.wake_on_sound.wake_ms if self.wake_on_sound else 0.0

    @property
    def assumptions(self) -> list[str]:
        """A few words for each figure that has no source, or that its source calls assumed."""
        absent = [key for key, value in self if value in (None, ())]
        return [*assumed(self.sources, absent), *self.also_assumed]

    def with_options(
        self, clock_hz: int | None = None, base_current_ua: float | None = None
    ) -> Self:
        """With the clock pinned, and the base current replaced. None changes nothing."""
        profile = self if clock_hz is None else self._pinned_to(clock_hz)
        if base_current_ua is None:
            return profile
        return profile.model_copy(update={"base_ua": base_current_ua})

    def _pinned_to(self, clock_hz: int) -> Self:
        listed = sorted({clock.frequency_hz for clock in self.clocks})
        if not listed[0] <= clock_hz <= listed[-1]:
            span = " to ".join(map(format_hertz, sorted({listed[0], listed[-1]})))
            raise InputError(
                f"{self.name} cannot run at {format_hertz(clock_hz)}, only at {span}. "
                "Choose such a clock, or add this one to `clocks` in a copy of the profile."
            )
        above = next(hertz for hertz in listed if hertz >= clock_hz)
        clocks = [each.slowed_to(clock_hz) for each in self.clocks if each.frequency_hz == above]
        also = self.also_assumed
        if above != clock_hz:
            also += (f"currents at {format_hertz(clock_hz)} scaled from {format_hertz(above)}",)
        return self.model_copy(update={"clocks": tuple(clocks), "also_assumed": also})

    @field_validator("core", mode="before")
    @classmethod
    def _is_no_lesser_core(cls, core: object) -> object:
        """By spelling, the nearest to these would be cores whose code they cannot run."""
        if re.fullmatch(r"(cortex)?[ _-]?m(0|1|3|23)", str(core).lower()):
            raise ValueError(
                f"there is no model of the {core}. Write {Core.M0_PLUS}: its code runs there, "
                "and `kwsnas calibrate` corrects the cycles"
            )
        return core

    @field_validator("sample_rates_hz")
    @classmethod
    def _audio_rates(cls, rates: tuple[int, ...]) -> tuple[int, ...]:
        for rate in rates:
            if not 2_000 <= rate <= 192_000:
                raise ValueError(f"{format_hertz(rate)} is not between 2 kHz and 192 kHz")
        return tuple(sorted(set(rates)))

    @field_validator("hours_on_a_day")
    @classmethod
    def _at_most_a_day(cls, hours: float) -> float:
        if hours > 24:
            raise ValueError(f"a day has only 24 h, not {hours:g}")
        return hours

    @model_validator(mode="after")
    def _sram_has_one_form(self) -> Self:
        if (self.sram_origin is None) == (not self.sram_banks):
            raise ValueError("give sram_origin, or else sram_banks, but not both")
        if (total := sum(bank.size_bytes for bank in self.banks)) != self.sram_bytes:
            raise ValueError(
                f"sram is {format_bytes(self.sram_bytes)}, but sram_banks add up to "
                f"{format_bytes(total)}"
            )
        return self

    @model_validator(mode="after")
    def _memories_lie_apart(self) -> Self:
        memories = [(bank.name, bank.origin, bank.size_bytes) for bank in self.sram_banks]
        if self.sram_origin is not None:
            memories.append(("sram", self.sram_origin, self.sram_bytes))
        check_addresses([*memories, ("flash", self.flash_origin, self.flash_bytes)])
        return self

    @model_validator(mode="after")
    def _linux_has_one_memory(self) -> Self:
        if self.core.is_64_bit and (self.flash_reads or self.sram_banks):
            raise ValueError(
                f"a {self.core} runs a Linux program, which lies in one memory. Leave out "
                "flash_reads and sram_banks"
            )
        return self

    @model_validator(mode="after")
    def _microphone_reaches_every_rate(self) -> Self:
        highest = self.sample_rates_hz[-1]
        if all(mode.up_to_hz < highest for mode in self.microphone.modes):
            raise ValueError(
                f"sample_rates has {format_hertz(highest)}, but none of microphone.modes goes "
                "up to that"
            )
        return self

    @model_validator(mode="after")
    def _regulator_steps_down(self) -> Self:
        if self.regulator.kind != "none" and self.regulator.output_volts > self.battery.volts:
            raise ValueError(
                f"a {self.regulator.kind} regulator cannot make {self.regulator.output_volts:g} V "
                f"(regulator.output) from {self.battery.volts:g} V (battery.voltage)"
            )
        return self


def load_profile(name_or_path: str) -> HardwareProfile:
    """A profile that kwsnas ships, by name, or the user's own file."""
    path, data = kinds.read("profile", name_or_path)
    return files.validate(HardwareProfile, data, str(path))
