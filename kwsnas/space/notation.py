"""Reads the values of a design or a space as people write them: 16 kHz, 50%, 12,5 or yes."""

import re
from collections.abc import Sequence
from functools import reduce
from typing import Any

from pydantic import TypeAdapter, ValidationError

from kwsnas.errors import InputError
from kwsnas.space.choices import DEPTH, choices_in
from kwsnas.spec import units
from kwsnas.spec.dimension import Dimension
from kwsnas.spec.keys import Steps, dotted, types_under
from kwsnas.spec.mistakes import Mistake

_BY_ENDING = {"ms": units.MILLISECONDS, "hz": units.SAMPLE_RATE}
_NO_VALUE = ("none", "no", "off", "false")
_SWITCH = TypeAdapter(bool)


def dimension_of(key: object) -> Dimension:
    """A key's ending gives the unit of its bare numbers."""
    return _BY_ENDING.get(str(key).rpartition("_")[2], units.NUMBER)


def normalised(node: Any, types: Sequence[object], path: Steps = ()) -> Any:
    """A copy with numbers and switches in place of such text. `types` may stand at `node`."""
    if isinstance(node, list):
        return [normalised(child, types, (*path, index)) for index, child in enumerate(node)]
    if isinstance(node, dict):
        return {
            key: normalised(child, [int] if key == DEPTH else types_under(types, key), (*path, key))
            for key, child in node.items()
        }
    key = next((step for step in reversed(path) if isinstance(step, str)), "")
    if bool in types or key == "ctc":
        return _switch(node)
    if node is None or not (int in types or float in types):
        return node
    try:
        return _number(node, dimension_of(key), types)
    except InputError as error:
        raise InputError(str(Mistake(path, str(error)))) from None


def check_has_no_choices(tree: object, types: list[object]) -> None:
    """For a space that is given as a design. A list under an unknown key is another mistake."""
    for path, _ in choices_in(tree):
        keys = [step for step in path if isinstance(step, str)]
        if keys and reduce(types_under, keys, types) not in ([], [str]):
            raise InputError(
                f"{dotted(path)} is a list of choices, as in a search space. A design has one "
                "value for each key."
            )


def _switch(written: object) -> object:
    try:
        return _SWITCH.validate_python(written)
    except ValidationError:
        return written


def _number(written: object, dimension: Dimension, types: Sequence[object]) -> object:
    if type(None) in types and str(written).lower() in _NO_VALUE:
        raise InputError(f"should be a number or null, not {str(written).lower()}.")
    if isinstance(written, bool):
        raise InputError(f"should be a number, not {str(written).lower()}.")
    if isinstance(written, str) and ", " in written:
        raise InputError(f"{written!r} is not one number. In a space, write choices like [16, 32].")
    is_count = dimension is units.NUMBER and float not in types
    # Other text for a count is left to pydantic, which asks for a whole number.
    if isinstance(written, str) and (not is_count or re.fullmatch(r"[0-9]+(\.0*)?", written)):
        written = dimension.parse(written)
    return int(written) if isinstance(written, float) and written.is_integer() else written
