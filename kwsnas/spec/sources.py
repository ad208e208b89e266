"""Where each figure of a profile is from, and so which of them are assumed."""

from collections.abc import Collection, Mapping
from typing import Annotated

from pydantic import AfterValidator, WithJsonSchema

from kwsnas.spec.mistakes import suggestion

# The keys of `sources`, each with the words for it when it is assumed.
FIGURES = {
    "sram": "SRAM size",
    "flash": "Flash size",
    "sram_origin": "SRAM address",
    "sram_banks": "SRAM banks",
    "sram_banks.stall": "stalls from SRAM banks",
    "flash_origin": "Flash address",
    "sample_rates": "sample rates",
    "clocks.frequency": "clock frequencies",
    "clocks.wait_states": "wait states",
    "clocks.run": "run current",
    "clocks.sleep": "sleep current",
    "cycle_factor": "real cycles against emulated ones",
    "stall_per_wait_state": "stalls from wait states",
    "flash_reads": "Flash line and cache",
    "capture.current": "capture current",
    "capture.pdm_cycles_per_sample": "cycles of PDM decimation",
    "microphone.modes": "microphone current",
    "microphone.sensitivity": "microphone sensitivity",
    "microphone.gain": "microphone gain",
    "wake_on_sound": "wake-on-sound gate",
    "sound_share": "share of sound (for a gate)",
    "regulator": "regulator",
    "battery.voltage": "battery voltage",
    "battery.capacity": "battery capacity",
    "battery.continuous_limit": "battery current limit",
}


def _section(figure: str) -> str:
    return figure.partition(".")[0]


_KEYS = {_section(figure): f"figures under {_section(figure)}" for figure in FIGURES} | FIGURES


def _names_figures(sources: dict[str, str]) -> dict[str, str]:
    for key in sources:
        if key not in _KEYS:
            raise ValueError(f"{key!r} is not a figure of a profile.{suggestion(key, _KEYS)}")
    return sources


_FOR_EDITORS = {
    key: {"type": ["string", "number"], "description": f"The source of the {words}."}
    for key, words in _KEYS.items()
}
Sources = Annotated[
    dict[str, str],
    AfterValidator(_names_figures),
    WithJsonSchema({"type": "object", "properties": _FOR_EDITORS, "additionalProperties": False}),
]


def assumed(sources: Mapping[str, str], absent: Collection[str]) -> list[str]:
    """A few words for each figure that has no source, or that its source calls assumed.

    The sections that are `absent` have no figures.
    """

    def is_assumed(figure: str) -> bool:
        source = sources.get(figure, sources.get(_section(figure), "")).strip()
        return not source or source.lower().startswith("assumed")

    return [
        words for key, words in FIGURES.items() if _section(key) not in absent and is_assumed(key)
    ]
