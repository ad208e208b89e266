"""Finding, reading and checking the YAML files that users write."""

import os
from pathlib import Path
from typing import Any, TypeVar, overload

from pydantic import TypeAdapter, ValidationError

from kwsnas.errors import InputError
from kwsnas.spec import syntax
from kwsnas.spec.mistakes import likeliest, suggestion

T = TypeVar("T")

_LARGEST_FILE = 256 * 1024


def read_yaml(path: Path) -> object:
    """The file's one document, as plain lists, dictionaries, text and numbers."""
    try:
        with Path(path).open("rb") as file:
            content = file.read(_LARGEST_FILE + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if len(content) > _LARGEST_FILE:
        raise InputError(f"{path} is over {_LARGEST_FILE // 1024} KiB, too large to be settings.")
    if (data := syntax.parse(content, str(path))) is None:
        raise InputError(f"{path} is empty.")
    return data


@overload
def validate(kind: type[T], data: object, source: str) -> T: ...
@overload
def validate(kind: object, data: object, source: str) -> Any: ...
def validate(kind: Any, data: object, source: str) -> Any:
    """`data` as a `kind`, which is a model or any annotation. `source` names it in a refusal."""
    try:
        return TypeAdapter(kind).validate_python(data)
    except ValidationError as error:
        raise InputError(f"{source}: {likeliest(error.errors(), kind, data)}") from None
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


@overload
def load(kind: type[T], path: Path) -> T: ...
@overload
def load(kind: object, path: Path) -> Any: ...
def load(kind: Any, path: Path) -> Any:
    return validate(kind, read_yaml(path), str(path))


def find(name_or_path: str, folder: Path, what: str) -> Path:
    """The file in `folder` of that name, or else the user's own file."""
    shipped = {file.stem: file for file in sorted(folder.glob("*.yaml"))}
    name = name_or_path.strip().lower()
    if name in shipped:
        return shipped[name]
    # Unlike pathlib's, these two do not raise for an unknown user or an overlong name.
    path = os.path.expanduser(name_or_path)  # noqa: PTH111
    if os.path.exists(path):  # noqa: PTH110
        return Path(path)
    raise InputError(
        f"There is no {what} or file named {name_or_path!r}.{suggestion(Path(name).stem, shipped)}"
        f" Give the path of a YAML file, or one of: {', '.join(shipped)}."
    )
