"""What a search is given: recordings, and the files that kwsnas ships."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from kwsnas.api.options import Location, listed, optional_path, paths
from kwsnas.errors import InputError
from kwsnas.spec.units import parse_hertz

if TYPE_CHECKING:
    from kwsnas.data.dumps.check import Checked
    from kwsnas.data.summary import Summary
    from kwsnas.space.shipped import ShippedFile


def data(
    data: Location | Sequence[Location] | None = None,
    *,
    keywords: str | Sequence[str] | None = None,
    speech: Location | None = None,
    noise: Location | None = None,
) -> "Summary":
    """A set of recordings by label, and its problems."""
    from kwsnas.data.summary import inspect

    sounds = optional_path(speech), optional_path(noise)
    return inspect(paths(data), listed(keywords, "--keywords"), *sounds)[0]


def check_dump(
    dump: Location, *, export: Location | None = None, rate: str | int | None = None
) -> "Checked":
    """As `kwsnas data --dump`: the level and format of what a board's microphone hears."""
    from kwsnas.data.dumps.check import USUAL_BOARD_DBFS, check
    from kwsnas.data.dumps.reading import read_dump

    if export and rate:
        raise InputError("The export has its own rate. Give --export or --rate, not both.")
    rate_hz = _sample_rate(str(rate)) if rate else None
    block_samples, board_dbfs = None, USUAL_BOARD_DBFS
    if export:
        from kwsnas.evaluate.conditions import board_level_dbfs
        from kwsnas.export.folder import Export

        opened = Export(Path(export))
        rate_hz = opened.graph.front_end.sample_rate_hz
        block_samples = opened.manifest.record.block_samples
        board_dbfs = board_level_dbfs(opened.manifest.target.profile)
    return check(read_dump(Path(dump), rate_hz, block_samples), rate_hz, board_dbfs)


def targets() -> "list[ShippedFile]":
    from kwsnas.space.shipped import shipped_files

    return shipped_files("profile")


def spaces(*, design: bool = False) -> "list[ShippedFile]":
    """The search spaces, or the single designs."""
    from kwsnas.space.shipped import shipped_files

    return shipped_files("design" if design else "space")


def copy(shipped: "ShippedFile | str", *, out: Location) -> Path:
    """Writes a new file to edit, with its schema beside it. A bare name is a target's."""
    from kwsnas.space.shipped import copy_shipped

    if isinstance(shipped, str):
        return copy_shipped("profile", shipped, Path(out))
    return copy_shipped(shipped.kind, shipped.name, Path(out))


def _sample_rate(text: str) -> int:
    try:
        rate_hz = int(text) if text.isdecimal() else parse_hertz(text)
    except InputError as error:
        raise InputError(f"--rate: {error}") from None
    if not 1000 <= rate_hz <= 384_000:
        raise InputError(f"--rate must be from 1 to 384 kHz, not {rate_hz:,} Hz.")
    return rate_hz
