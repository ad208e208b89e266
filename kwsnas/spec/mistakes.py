"""Turns pydantic's list of failures into one sentence about the likeliest mistake."""

import difflib
import re
import reprlib
from collections.abc import Iterable, Iterator
from typing import Literal, get_args, get_origin

from pydantic import BaseModel, RootModel, ValidationError
from pydantic_core import ErrorDetails

Steps = tuple[int | str, ...]

_EXPECTED = {
    **dict.fromkeys(["model_type", "model_attributes_type", "dict_type"], "`key: value` lines"),
    **dict.fromkeys(["tuple_type", "list_type", "frozen_set_type"], "a list, written [a, b]"),
    **dict.fromkeys(["int_type", "int_parsing", "int_from_float"], "a whole number"),
    **dict.fromkeys(["float_type", "float_parsing", "finite_number"], "a number"),
    **dict.fromkeys(["bool_type", "bool_parsing"], "true or false"),
    "string_type": "text",
}


def suggestion(written: object, choices: Iterable[str]) -> str:
    """A sentence to append, with its leading space, or nothing if no choice is close."""
    folded = {choice.casefold(): choice for choice in choices}
    text = str(written).casefold()
    stem = re.sub(r"\W+$", "", text)
    close = [
        *difflib.get_close_matches(text, folded, cutoff=0.85),
        # An ending left off or added, as in `sram_bytes` for `sram`, scores low with difflib.
        *(each for each in folded if stem and (each.startswith(stem) or stem.startswith(each))),
        *difflib.get_close_matches(text, folded),
    ]
    return f" Did you mean {folded[close[0]]!r}?" if close else ""


def explain(error: ValidationError, kind: object, data: object) -> str:
    """The key path and what is wrong there, for `data` that failed to be a `kind`."""
    failures = error.errors(include_url=False)
    # A mistyped key also shows as a missing one, and the mistyped one is what to mend.
    for failure in failures:
        if failure["type"] == "extra_forbidden":
            *parent, key = failure["loc"]
            known = _keys_at(kind, tuple(parent))
            if key not in known:
                advice = suggestion(key, known) or f" The keys here are: {', '.join(known)}."
                return _at(_path(tuple(parent), data), f"unknown key {key!r}.{advice}")

    # Every member of a union fails in its own way. The one that got furthest was the one meant.
    first = _path(failures[0]["loc"], data)
    below = [each for each in failures if _path(each["loc"], data)[: len(first)] == first]
    failure = max(
        below, key=lambda each: (len(_path(each["loc"], data)), each["type"] not in _EXPECTED)
    )
    steps = failure["loc"][:-1] if failure["type"] == "missing" else failure["loc"]
    return _at(_path(steps, data), _problem(failure))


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
        return f"the key {context['discriminator']} is missing."
    if kind == "union_tag_invalid":
        return _not_a_choice(context["tag"], context["expected_tags"])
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


def _at(path: Steps, problem: str) -> str:
    text = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return f"{text.removeprefix('.')}: {problem}" if path else problem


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


def _keys_at(kind: object, steps: Steps) -> list[str]:
    """The keys of every model that may stand at `steps`."""
    models = list(_models_in(kind))
    for step in steps:
        if tagged := [model for model in models if step in _tags(model)]:
            models = tagged
        elif mappings := [model for model in models if issubclass(model, RootModel)]:
            models = [model for each in mappings for model in _models_in(_fields(each)["root"])]
        elif inner := [_fields(model)[step] for model in models if step in _fields(model)]:
            models = [model for annotation in inner for model in _models_in(annotation)]
    return list(dict.fromkeys(str(key) for model in models for key in _fields(model)))


def _models_in(annotation: object) -> Iterator[type[BaseModel]]:
    if get_origin(annotation) is None and isinstance(annotation, type):
        if issubclass(annotation, BaseModel):
            yield annotation
        return
    for argument in get_args(annotation):
        yield from _models_in(argument)


def _fields(model: type[BaseModel]) -> dict[int | str, object]:
    return {field.alias or name: field.annotation for name, field in model.model_fields.items()}


def _tags(model: type[BaseModel]) -> list[object]:
    """The values by which a discriminated union could have chosen this model."""
    literals = [each for each in _fields(model).values() if get_origin(each) is Literal]
    return [value for each in literals for value in get_args(each) if isinstance(value, str)]
