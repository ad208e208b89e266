"""Field types for figures with units. Each is a plain number in memory, and text in a file."""

from contextlib import suppress
from typing import Annotated

from pydantic import BeforeValidator, GetCoreSchemaHandler
from pydantic_core import CoreSchema, core_schema

from kwsnas.errors import InputError
from kwsnas.spec import units
from kwsnas.spec.dimension import Dimension
from kwsnas.spec.schema import Schema, text_of


def amount(dimension: Dimension, written: object) -> float:
    """For a validator, whose refusal gets its key only as a ValueError."""
    try:
        return dimension.parse(written)
    except InputError as error:
        raise ValueError(str(error)) from None


class _WrittenAs:
    """Reads any unit of the dimension, and writes the one that reads back exactly.

    `also` is for editors: a dimension that the model converts before this sees it.
    """

    def __init__(self, dimension: Dimension, also: Dimension | None = None) -> None:
        self.dimension, self.also = dimension, also

    def __get_pydantic_core_schema__(
        self, source: type, handler: GetCoreSchemaHandler
    ) -> CoreSchema:
        def read(written: object) -> object:
            return source(amount(self.dimension, written))

        def write(value: float) -> str:
            return f"{value!r}".removesuffix(".0") + f" {self.dimension.unit}".replace(" 1/", "/")

        serializer = core_schema.plain_serializer_function_ser_schema(write)
        return core_schema.no_info_before_validator_function(
            read, handler(source), serialization=serializer
        )

    def __get_pydantic_json_schema__(self, *_: object) -> Schema:
        text = text_of(*filter(None, [self.also, self.dimension]))
        if "" in self.dimension.shorthand:
            return text | {"type": ["string", "number"]}
        return {"if": {"const": 0}, "else": text} if self.dimension.zero else text


def _plain_number(written: object) -> object:
    """Text, as in 1,05 or a quoted 0x2000 0000, is read too. Pydantic refuses what is left."""
    if isinstance(written, bool):
        raise ValueError(f"should be a number, not {str(written).lower()}")
    with suppress(InputError):
        return units.NUMBER.parse(written) if isinstance(written, str) else written
    return written


Bytes = Annotated[int, _WrittenAs(units.MEMORY)]
CyclesPerSecond = Annotated[float, _WrittenAs(units.CYCLE_RATE)]
Milliwatts = Annotated[float, _WrittenAs(units.POWER)]
Milliseconds = Annotated[float, _WrittenAs(units.LATENCY)]
Hours = Annotated[float, _WrittenAs(units.HOURS)]
PerHour = Annotated[float, _WrittenAs(units.RATE)]
Hertz = Annotated[int, _WrittenAs(units.FREQUENCY)]
SampleRate = Annotated[int, _WrittenAs(units.SAMPLE_RATE)]
Microamperes = Annotated[float, _WrittenAs(units.CURRENT)]
CoreCurrent = Annotated[float, _WrittenAs(units.CURRENT, also=units.CURRENT_PER_MEGAHERTZ)]
Volts = Annotated[float, _WrittenAs(units.VOLTAGE)]
MilliampereHours = Annotated[float, _WrittenAs(units.CHARGE)]
Decibels = Annotated[float, _WrittenAs(units.LEVEL)]
Percent = Annotated[float, _WrittenAs(units.SHARE)]
Count = Annotated[int, BeforeValidator(_plain_number)]
Factor = Annotated[float, BeforeValidator(_plain_number)]
