"""The keys that a model takes in a file, and the types under each."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Annotated, Literal, get_args, get_origin

from pydantic import BaseModel, RootModel

Steps = tuple[int | str, ...]


def types_in(annotation: object) -> Iterator[object]:
    """What is left when unions, sequences and mappings are opened. A Literal stays whole."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (None, Literal):
        yield annotation
        return
    for argument in {Annotated: arguments[:1], dict: arguments[1:]}.get(origin, arguments):
        yield from types_in(argument)


def types_under(types: Iterable[object], key: object) -> list[object]:
    """Of whatever `key` may hold, in any of the models among `types`."""
    under = (_fields(each).get("root" if _is_mapping(each) else key) for each in _models(types))
    return [each for annotation in filter(None, under) for each in types_in(annotation)]


def keys_at(kind: object, steps: Steps) -> list[str]:
    """Of every model that may stand at `steps`, which may hold pydantic's names for unions."""
    types: Iterable[object] = list(types_in(kind))
    for step in steps:
        tagged = [model for model in _models(types) if step in _tags(model)]
        types = tagged or types_under(types, step) or types
    return _keys(types)


def sections_with(key: object, types: Iterable[object], path: Steps = ()) -> Iterator[Steps]:
    """Every place, at any depth, that takes the key."""
    keys = _keys(types := list(types))
    if key in keys:
        yield path
    for each in keys:
        yield from sections_with(key, types_under(types, each), (*path, each))


def dotted(path: Steps) -> str:
    text = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return text.removeprefix(".")


def _keys(types: Iterable[object]) -> list[str]:
    models = (model for model in _models(types) if not _is_mapping(model))
    return list(dict.fromkeys(str(key) for model in models for key in _fields(model)))


def _models(types: Iterable[object]) -> list[type[BaseModel]]:
    return [each for each in types if isinstance(each, type) and issubclass(each, BaseModel)]


def _is_mapping(model: type[BaseModel]) -> bool:
    """Whether the user names its keys."""
    return issubclass(model, RootModel)


@cache
def _fields(model: type[BaseModel]) -> dict[object, object]:
    return {field.alias or name: field.annotation for name, field in model.model_fields.items()}


def _tags(model: type[BaseModel]) -> list[object]:
    """The values by which a discriminated union could have chosen this model."""
    literals = [each for each in _fields(model).values() if get_origin(each) is Literal]
    return [value for each in literals for value in get_args(each) if isinstance(value, str)]
