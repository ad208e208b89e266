"""The parts of a hardware profile that hold code and data."""

import re
from collections.abc import Iterable
from itertools import combinations
from typing import Annotated, Any

from pydantic import AfterValidator, Field, field_validator

from kwsnas.spec.model import Section
from kwsnas.spec.quantities import Bytes, Count, Percent

EMULATOR_ADDRESSES = range(0x8000_0000, 0x8500_0000)
_KIB = 1024


def _aligned(address: int) -> int:
    # This also catches a hexadecimal address written without its 0x.
    if address < 0 or address % _KIB:
        raise ValueError("should be an address on a 1 KiB boundary, like 0x20000000")
    return address


def _plausible_size(size: int) -> int:
    if size < _KIB:
        raise ValueError(f"{size} bytes is too little for a chip. Did you mean {size} KiB?")
    return size


def _plain_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w .+-]{0,63}", name):
        raise ValueError("use up to 64 letters, digits, spaces and . _ + -")
    return name


def _at_most_the_whole(percent: float) -> float:
    if percent > 100:
        raise ValueError("should be from 0% to 100%. Write it like 15% or 0.15")
    return percent


def _for_editors(**bounds: Any) -> Any:
    """On a bare number, as it is written."""
    return Field(json_schema_extra=bounds)


Origin = Annotated[Count, AfterValidator(_aligned), _for_editors(multipleOf=_KIB)]
MemorySize = Annotated[Bytes, AfterValidator(_plausible_size), _for_editors(minimum=_KIB)]
Name = Annotated[str, AfterValidator(_plain_name)]
PartOfTheWhole = Annotated[Percent, AfterValidator(_at_most_the_whole), _for_editors(maximum=1)]


class SramBank(Section):
    name: Name
    """As the export's README will call it."""
    origin: Origin
    """Where it starts, on a 1 KiB boundary."""
    size_bytes: MemorySize = Field(alias="size")
    """Like 128 KiB."""
    stall_percent: PartOfTheWhole = Field(default=0.0, alias="stall")
    """The share of cycles added when the spotter's data lies here."""


class FlashReads(Section):
    """How the core reads tables from Flash."""

    line_bytes: Bytes = Field(alias="line")
    """What one read of Flash brings, like 8 B."""
    cache_bytes: Bytes | None = Field(default=None, alias="cache")
    """The size of the cache that holds data from Flash, if there is one."""
    extra_cycles: Count = Field(default=0, ge=0, le=10_000)
    """What a line costs beyond the wait states, as over a serial bus."""

    @field_validator("line_bytes")
    @classmethod
    def _plausible(cls, size: int) -> int:
        if not 1 <= size <= 1024:
            raise ValueError("a line should be from 1 to 1,024 bytes")
        return size


def check_addresses(memories: Iterable[tuple[str, int, int]]) -> None:
    """That memories, each a name, an origin and a size, lie apart and can be emulated."""
    spans = [(name, range(origin, origin + size)) for name, origin, size in memories]
    for name, span in spans:
        if span.stop > 2**32:
            raise ValueError(f"{name} ends beyond the last 32-bit address")
        if _overlap(span, EMULATOR_ADDRESSES):
            raise ValueError(
                f"{name} reaches into {EMULATOR_ADDRESSES.start:#x} to "
                f"{EMULATOR_ADDRESSES.stop:#x}, which the emulator keeps for itself. Give "
                "another origin: only the export's own images are linked there"
            )
    for (name, span), (other_name, other) in combinations(spans, 2):
        if _overlap(span, other):
            raise ValueError(f"{name} and {other_name} overlap. Check their origins and sizes")


def _overlap(one: range, other: range) -> bool:
    return one.start < other.stop and other.start < one.stop
