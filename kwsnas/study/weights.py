"""One file that holds a description and a network's weights, without pickle."""

import json
from pathlib import Path
from typing import Any, TypeVar

import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from kwsnas.errors import InputError
from kwsnas.graph.graph import Graph
from kwsnas.graph.operator import Parameters
from kwsnas.spec import files
from kwsnas.spec.model import Value
from kwsnas.study.migration import FORMAT, upgraded

_FLOATS = "floats."

Description = TypeVar("Description", bound=Value)


def stamped(description: Value) -> str:
    return json.dumps({"format": FORMAT, **description.model_dump(mode="json")}, indent=1) + "\n"


def unstamped(kind: type[Description], text: str | bytes, path: Path) -> Description:
    try:
        content = dict(json.loads(text))
        version = int(content.pop("format"))
        content = upgraded(content, version)
    except (ValueError, TypeError, KeyError, AttributeError):
        raise InputError(f"{path} is damaged, or was not written by kwsnas.") from None
    if not 1 <= version <= FORMAT:
        raise InputError(
            f"{path} has format {version}; this kwsnas reads up to {FORMAT}. Upgrade kwsnas."
        )
    return files.validate(kind, content, str(path))


def packed(
    graph: Graph,
    parameters: tuple[Parameters, ...],
    description: Value | None = None,
    floats: Parameters | None = None,
) -> bytes:
    integers = {
        f"{layer.name}.{name}": array
        for layer, own in zip(graph.layers, parameters, strict=True)
        for name, array in own.items()
    }
    return _saved(integers, floats or {}, description)


def packed_floats(floats: Parameters, description: Value) -> bytes:
    return _saved({}, floats, description)


def _saved(integers: Parameters, floats: Parameters, description: Value | None) -> bytes:
    arrays = {**integers, **{_FLOATS + name: array for name, array in floats.items()}}
    metadata = {"kwsnas": stamped(description)} if description else None
    return safetensors.numpy.save(arrays, metadata)


def read_description(kind: type[Description], path: Path) -> Description:
    try:
        with safetensors.safe_open(path, "numpy") as file:
            return unstamped(kind, (file.metadata() or {}).get("kwsnas", ""), path)
    except safetensors.SafetensorError as error:
        raise InputError(f"{path} is damaged: {error}") from None


def read_parameters(graph: Graph, path: Path) -> tuple[Parameters, ...]:
    by_layer: dict[str, dict[str, NDArray[Any]]] = {layer.name: {} for layer in graph.layers}
    for key, array in _arrays(path).items():
        layer, _, name = key.partition(".")
        if layer in by_layer:
            by_layer[layer][name] = array
        elif not key.startswith(_FLOATS):
            raise InputError(f"{path} holds another network, with a layer {layer!r}.")
    return tuple(by_layer.values())


def read_floats(path: Path) -> Parameters:
    """Empty where the file has none."""
    arrays = _arrays(path).items()
    return {key.removeprefix(_FLOATS): array for key, array in arrays if key.startswith(_FLOATS)}


def _arrays(path: Path) -> Parameters:
    try:
        return safetensors.numpy.load(path.read_bytes())
    except (safetensors.SafetensorError, OSError) as error:
        raise InputError(f"{path} is damaged or missing: {error}") from None
