"""The parts of a hardware profile that draw or supply current.

An attribute's name gives its unit. Its key in a file does not, since the value there has one.
"""

from typing import Annotated, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from kwsnas.spec.model import Section
from kwsnas.spec.quantities import (
    CoreCurrent,
    Count,
    Decibels,
    Hertz,
    Microamperes,
    MilliampereHours,
    Milliseconds,
    Percent,
    PerHour,
    SampleRate,
    Volts,
    amount,
)
from kwsnas.spec.units import CURRENT_PER_MEGAHERTZ


class ClockPoint(Section):
    frequency_hz: Hertz = Field(alias="frequency")
    """Of the core, like 32 MHz."""
    wait_states: Count = Field(default=0, ge=0, le=31)
    """Of the Flash, at this point."""
    run_ua: CoreCurrent = Field(alias="run")
    """The core's current while it computes: whole, like 7 mA, or like 185 uA/MHz."""
    sleep_ua: CoreCurrent = Field(alias="sleep")
    """The same between blocks, with capture running, so not the Stop current."""

    @field_validator("frequency_hz")
    @classmethod
    def _plausible(cls, hertz: int) -> int:
        if not 100e3 <= hertz <= 10e9:
            raise ValueError("a core's clock should be between 100 kHz and 10 GHz")
        return hertz

    @field_validator("run_ua", "sleep_ua", mode="before")
    @classmethod
    def _scale_by_frequency(cls, written: object, info: ValidationInfo) -> object:
        """Datasheets give some currents whole and some by the MHz."""
        if "hz" not in str(written).lower() or "frequency_hz" not in info.data:
            return written
        per_megahertz = amount(CURRENT_PER_MEGAHERTZ, written)
        return f"{per_megahertz * info.data['frequency_hz'] / 1e6!r} uA"

    @field_validator("run_ua")
    @classmethod
    def _draws_current(cls, run_ua: float) -> float:
        if not run_ua:
            raise ValueError("a running core draws more than zero")
        return run_ua

    @field_validator("sleep_ua")
    @classmethod
    def _below_running(cls, sleep_ua: float, info: ValidationInfo) -> float:
        if sleep_ua > info.data.get("run_ua", sleep_ua):
            raise ValueError("the core cannot draw more asleep than running")
        return sleep_ua

    def slowed_to(self, frequency_hz: int) -> Self:
        """With the same wait states, and currents in proportion."""
        ratio = frequency_hz / self.frequency_hz
        currents = {"run_ua": ratio * self.run_ua, "sleep_ua": ratio * self.sleep_ua}
        return self.model_copy(update={"frequency_hz": frequency_hz, **currents})


class Capture(Section):
    """Getting samples into memory: the audio peripheral, its clock and DMA."""

    current_ua: Microamperes = Field(alias="current")
    """Of the audio peripheral, its clock and DMA, like 100 uA."""
    pdm_cycles_per_sample: Count = Field(default=0, ge=0, le=100_000)
    """Of decimation in software. Above 0, exports hold a decimator."""


class MicrophoneMode(Section):
    up_to_hz: SampleRate = Field(alias="up_to")
    """The highest sample rate of this mode, like 8 kHz."""
    current_ua: Microamperes = Field(alias="current")
    """In this mode, like 235 uA."""


class Microphone(Section):
    modes: tuple[MicrophoneMode, ...] = Field(min_length=1)
    """Its current up to each sample rate. The lowest that reaches the rate is used."""
    sensitivity_dbfs: Decibels = Field(
        default=-26.0, alias="sensitivity", le=0, json_schema_extra={"maximum": 0}
    )
    """The level of a 94 dB SPL tone."""
    gain_db: Decibels = Field(default=0.0, alias="gain")
    """Applied before kws_push, by the decimator if there is one."""

    def current_ua(self, sample_rate_hz: int) -> float:
        """In the thriftiest mode that reaches the rate."""
        return min(mode.current_ua for mode in self.modes if sample_rate_hz <= mode.up_to_hz)


class WakeOnSound(Section):
    """A sound detector that keeps microphone, capture and core asleep until it hears something."""

    current_ua: Microamperes = Field(alias="current")
    """The detector's own, like 65 uA."""
    wake_ms: Milliseconds = Field(alias="wake_time")
    """From a sound to the first sample, like 25 ms."""
    wakes_per_hour: PerHour | None = Field(default=None, alias="wakes")
    """How often it wakes while on, like 100/day. Each wake draws the full current."""
    standby_ua: Microamperes = Field(default=0.0, alias="standby")
    """What the sleeping parts still draw."""

    @field_validator("current_ua")
    @classmethod
    def _draws_current(cls, current_ua: float) -> float:
        if not current_ua:
            raise ValueError("a sound detector draws more than zero")
        return current_ua


class NoRegulator(Section):
    kind: Literal["none"] = "none"
    """The battery feeds the chip directly."""


class _StepDown(Section):
    output_volts: Volts = Field(alias="output")
    """Like 1.8 V."""
    lowest_output_volts: Volts | None = Field(default=None, alias="lowest_output")
    """An output below this is refused."""
    quiescent_ua: Microamperes = Field(default=0.0, alias="quiescent")
    """Its own current, like 360 nA."""

    @model_validator(mode="after")
    def _reaches_its_output(self) -> Self:
        if self.lowest_output_volts and self.output_volts < self.lowest_output_volts:
            raise ValueError(
                f"it cannot give {self.output_volts:g} V: its lowest output is "
                f"{self.lowest_output_volts:g} V"
            )
        return self


class LinearRegulator(_StepDown):
    kind: Literal["linear"]
    """The battery gives the same current as the load takes."""


class BuckRegulator(_StepDown):
    kind: Literal["buck"]
    """A switching converter."""
    efficiency_percent: Percent = Field(alias="efficiency", json_schema_extra={"maximum": 1})
    """Like 90% or 0.9."""

    @field_validator("efficiency_percent")
    @classmethod
    def _plausible(cls, percent: float) -> float:
        if not 1 <= percent <= 100:
            raise ValueError("should be from 1% to 100%. Write it like 90% or 0.9")
        return percent


Regulator = Annotated[NoRegulator | LinearRegulator | BuckRegulator, Field(discriminator="kind")]


class Battery(Section):
    volts: Volts = Field(alias="voltage")
    """Nominal, like 3 V."""
    capacity_mah: MilliampereHours = Field(alias="capacity")
    """Nominal, like 225 mAh."""
    continuous_limit_ua: Microamperes | None = Field(default=None, alias="continuous_limit")
    """A design that draws more with its gates open is flagged, not rejected."""
