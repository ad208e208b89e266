"""Turns pydantic's list of failures into one sentence about the likeliest mistake."""

import difflib
import re
import reprlib
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pydantic_core import ErrorDetails

from kwsnas.spec.keys import Steps, dotted, keys_at, sections_with, types_in

_MOST_PLACES_NAMED = 3
_EXPECTED = {
    **dict.fromkeys(["model_type", "model_attributes_type", "dict_type"], "`key: value` lines"),
    **dict.fromkeys(["tuple_type", "list_type", "frozen_set_type"], "a list, written [a, b]"),
    **dict.fromkeys(["int_type", "int_parsing", "int_from_float"], "a whole number"),
    **dict.fromkeys(["float_type", "float_parsing", "finite_number"], "a number"),
    **dict.fromkeys(["bool_type", "bool_parsing"], "true or false"),
    "string_type": "text",
}


class Mistake(NamedTuple):
    path: Steps
    problem: str

    def __str__(self) -> str:
        return f"{dotted(self.path)}: {self.problem}" if self.path else self.problem


def suggestion(written: object, choices: Iterable[str]) -> str:
    """A sentence to append, with its leading space, or nothing if no choice is close."""
    choice = nearest(written, choices)
    return "" if choice is None else f" Did you mean {choice!r}?"


def nearest(written: object, choices: Iterable[str]) -> str | None:
    folded = {choice.casefold(): choice for choice in choices}
    text = unicodedata.normalize("NFKC", str(written)).casefold()
    stem = re.sub(r"\W+$", "", text)
    close = [
        *difflib.get_close_matches(text, folded, cutoff=0.85),
        # An ending left off or added, as in `sram_bytes` for `sram`, scores low with difflib.
        *(each for each in folded if stem and (each.startswith(stem) or stem.startswith(each))),
        *difflib.get_close_matches(text, folded),
        # Or a beginning left off, as in `m4` for `cortex-m4`.
        *(each for each in folded if len(stem) > 1 and stem in re.split(r"[\W_]", each)),
    ]
    return folded[close[0]] if close else None


def mistyped(missing: str, written: Iterable[object]) -> str | None:
    """Says so if one of the written keys was meant to be the missing one."""
    close = difflib.get_close_matches(missing, [str(key) for key in written], cutoff=0.65)
    return f"unknown key {close[0]!r}. Did you mean {missing!r}?" if close else None


def likeliest(failures: Sequence[ErrorDetails], kind: object, data: object) -> Mistake:
    """For `data` that failed to be a `kind`."""
    # A mistyped key also shows as a missing one, and the mistyped one is what to mend.
    for failure in failures:
        if failure["type"] in ("extra_forbidden", "invalid_key"):
            parent, key = failure["loc"][:-1], failure["loc"][-1]
            if key not in (known := keys_at(kind, parent)):
                path = _path(parent, data)
                advice = suggestion(key, known) + _elsewhere(key, kind, path)
                advice = advice or f" The keys here are: {', '.join(known)}."
                return Mistake(path, f"unknown key {key!r}.{advice}")

    # Every member of a union fails in its own way. The one that got furthest was the one meant.
    first = _path(failures[0]["loc"], data)
    below = [each for each in failures if _path(each["loc"], data)[: len(first)] == first]
    failure = max(
        below, key=lambda each: (len(_path(each["loc"], data)), each["type"] not in _EXPECTED)
    )
    steps = failure["loc"][:-1] if failure["type"] == "missing" else failure["loc"]
    if failure["type"] == "union_tag_invalid":
        tag = failure["ctx"]["discriminator"].strip("'")
        steps, failure = (*steps, tag), failure | {"input": failure["input"][tag]}
    return Mistake(_path(steps, data), _problem(failure))


def _elsewhere(key: object, kind: object, path: Steps) -> str:
    """For a key that is spelled right, but indented wrongly or without its section."""
    places = [*sections_with(key, types_in(kind))]
    here = tuple(step for step in path if isinstance(step, str))
    if not places or here in places or len(places) > _MOST_PLACES_NAMED:
        return ""
    named = (f"under {dotted(place)}" if place else "at the top level" for place in places)
    return f" {key!r} belongs {' or '.join(named)}."


def _problem(failure: ErrorDetails) -> str:
    kind, given, context = failure["type"], failure["input"], failure.get("ctx", {})
    if kind == "missing":
        last = failure["loc"][-1]
        return f"the key {last!r} is missing." if isinstance(last, str) else "too few items."
    if given is None:
        return "it has no value."
    if kind == "extra_forbidden":
        return "this key does not go with the others here."
    if kind == "union_tag_not_found":
        key = context["discriminator"].strip("'")
        return mistyped(key, given) or f"the key {key!r} is missing."
    if kind == "union_tag_invalid":
        return _not_a_choice(given, context["expected_tags"])
    if kind in ("literal_error", "enum"):
        return _not_a_choice(given, context["expected"])
    if kind in ("value_error", "assertion_error"):
        return str(context["error"]).rstrip(".") + ("" if failure["msg"].endswith("?") else ".")
    if kind == "too_short":
        return f"give at least {context['min_length']}."
    if kind == "too_long":
        return f"give at most {context['max_length']}."
    wanted = f"should be {_EXPECTED[kind]}" if kind in _EXPECTED else failure["msg"]
    return f"{wanted.removeprefix('Input ')}, not {reprlib.repr(given)}."


def _not_a_choice(given: object, expected: str) -> str:
    advice = suggestion(given, re.findall(r"'([^']+)'", expected))
    return f"{reprlib.repr(given)} is not one of {expected}.{advice}"


def _path(steps: Steps, data: object) -> Steps:
    """The steps that the user wrote, without pydantic's names for the members of unions."""
    path = []
    for step in steps:
        if (isinstance(data, dict) and step in data) or (
            isinstance(data, list | tuple) and isinstance(step, int) and step < len(data)
        ):
            data = data[step]  # type: ignore[index]
            path.append(step)
    return tuple(path)
