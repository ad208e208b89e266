"""What a search is given: recordings, and the files that kwsnas ships."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from kwsnas.api.options import Location, listed, optional_path, paths

if TYPE_CHECKING:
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


def targets() -> "list[ShippedFile]":
    from kwsnas.space.shipped import shipped_files

    return shipped_files("profile")


def spaces(*, design: bool = False) -> "list[ShippedFile]":
    """The search spaces, or the single designs."""
    from kwsnas.space.shipped import shipped_files

    return shipped_files("design" if design else "space")


def copy(shipped: "ShippedFile", *, out: Location) -> Path:
    """Writes a new file to edit, with its schema beside it."""
    from kwsnas.space.shipped import copy_shipped

    return copy_shipped(shipped.kind, shipped.name, Path(out))
