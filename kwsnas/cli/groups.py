"""Options that always come together, each group declared once."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from kwsnas.api.options import MOST_SEED
from kwsnas.cli import options
from kwsnas.cli.options import quantity


@dataclasses.dataclass(frozen=True, kw_only=True)
class LimitOptions:
    max_sram: Annotated[str | None, quantity("16KiB", "Default: 3/4 of the chip's.")] = None
    max_flash: Annotated[str | None, quantity("64KiB", "Default: 3/4 of the chip's.")] = None
    max_cycles: Annotated[str | None, quantity("4M", "A second. Default: 3/4 of the time.")] = None
    max_power: Annotated[str | None, quantity("2mW", "Average, at the battery.")] = None
    max_latency: Annotated[str | None, quantity("200ms", "Default: 300ms.")] = None
    min_battery_life: Annotated[str | None, quantity("2y", "On the profile's battery.")] = None
    clock: Annotated[str | None, quantity("16MHz", "Default: the one of least power.")] = None
    base_current: Annotated[str | None, quantity("20uA", "The rest of the product.")] = None


@dataclasses.dataclass(frozen=True, kw_only=True)
class StudyOptions:
    data: options.Data = None
    keywords: options.Keywords = None
    speech: options.Speech = None
    noise: options.Noise = None
    out: Annotated[
        Path, typer.Option(metavar="STUDY", help="A new folder, or a study to continue.")
    ]
    objectives: Annotated[
        str | None,
        typer.Option(
            metavar="accuracy,power,flash",
            help="accuracy or misses, and any of power, flash, sram, cycles and latency.",
        ),
    ] = None
    max_false_accepts: Annotated[str | None, quantity("1/h", "Default: 1/h.")] = None
    time: Annotated[str | None, quantity("15m", "For the whole command.")] = None
    seed: Annotated[
        int, typer.Option(min=0, max=MOST_SEED, metavar="N", help="Of the sampler and of training.")
    ] = 0


def spread(command: Callable[..., None]) -> Callable[..., None]:
    """Shows typer the fields of a command's groups as options of the command itself."""
    groups: dict[str, Any] = {}
    flat: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        if parameter.annotation in (LimitOptions, StudyOptions):
            groups[name] = parameter.annotation
            flat += inspect.signature(parameter.annotation).parameters.values()
        else:
            flat.append(parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY))

    @functools.wraps(command)
    def gathering(**values: Any) -> None:
        made = {
            name: group(
                **{field.name: values.pop(field.name) for field in dataclasses.fields(group)}
            )
            for name, group in groups.items()
        }
        command(**values, **made)

    gathering.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    gathering.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return gathering
