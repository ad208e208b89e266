"""A SearchSpace is a Candidate's YAML in which any value may be a list of choices."""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from kwsnas import folders
from kwsnas.errors import InputError
from kwsnas.families import Network
from kwsnas.families.family import MAX_BLOCKS
from kwsnas.graph.frontend import FrontEnd
from kwsnas.graph.graph import Layer
from kwsnas.space.candidate import Candidate, Distillation
from kwsnas.space.compression import ByLayer, check_keys, choices_of, keys_of
from kwsnas.space.ctc import Ctc, OptionalCtc
from kwsnas.spec import files

Choose = Callable[[str, Sequence[Any]], int]
"""Given a choice's dotted name and its options, the index of one."""

_FEWEST_IN_SEQUENCE = {"blocks": 1, "convolutions": 0}
_DEPTH = "depth"
_RATE = "sample_rate_hz"
_LAYERS = "layers"
_NETWORK: TypeAdapter[Network] = TypeAdapter(Network)
_CTC: TypeAdapter[Ctc | None] = TypeAdapter(OptionalCtc)
_ANY_FRONT_END = FrontEnd(sample_rate_hz=8000, window_ms=32, hop_ms=20, bands=16)


class SearchSpace:
    def __init__(self, tree: object, source: str, shipped_name: str | None = None) -> None:
        self.tree, self.source, self.shipped_name = tree, source, shipped_name
        if not isinstance(tree, dict):
            raise InputError(f"{source} should hold keys such as front_end and network.")
        designs = self._every_value(tree, "")
        for design in designs:
            self._check(design)
        self._check_layer_keys(designs)

    @classmethod
    def load(cls, name_or_path: str) -> "SearchSpace":
        shipped = folders.shipped("search_spaces")
        path: Path = files.find(name_or_path, shipped, "search space")
        is_named = path.parent == shipped and path != Path(name_or_path)
        return cls(files.read_yaml(path), name_or_path, path.stem if is_named else None)

    def draw(self, choose: Choose) -> dict[str, Any]:
        """A Candidate's data. Values that are sound alone may still clash."""
        assert isinstance(self.tree, dict)
        whole = {key: node for key, node in self.tree.items() if key != _LAYERS}
        design: dict[str, Any] = _drawn(whole, "", choose)
        if _LAYERS in self.tree:
            design[_LAYERS] = _drawn_by_layer(self.tree[_LAYERS], _layers_of(design), choose)
        return design

    @property
    def distils(self) -> bool:
        """Whether any of its designs needs a teacher."""
        given = (design.get("distillation", {}) for design in self._every_value(self.tree, ""))
        return any(Distillation.model_validate(each).weight for each in given)

    @property
    def ctc_heads(self) -> list[Ctc]:
        given = (design.get("ctc") for design in self._every_value(self.tree, ""))
        return [ctc for each in given if (ctc := _CTC.validate_python(each))]

    @property
    def rates_hz(self) -> list[int]:
        designs = self._every_value(self.tree, "")
        return sorted({_hertz(design["front_end"][_RATE]) for design in designs})

    def within(self, rates_hz: Collection[int]) -> "SearchSpace":
        """Without the other sample rates. At least one must remain."""
        assert isinstance(self.tree, dict)
        front_ends = [
            {**front_end, _RATE: kept}
            for front_end in _options(self.tree["front_end"])
            if (kept := [rate for rate in _options(front_end[_RATE]) if _hertz(rate) in rates_hz])
        ]
        return SearchSpace({**self.tree, "front_end": front_ends}, self.source)

    def _check(self, design: object) -> None:
        try:
            Candidate.model_validate(design)
        except ValidationError as error:
            # A value_error is a clash between choices, which only rules out that combination.
            if any(problem["type"] != "value_error" for problem in error.errors()):
                files.validate(Candidate, design, self.source)

    def _check_layer_keys(self, designs: list[dict[str, Any]]) -> None:
        """A key may name a layer that only some designs have."""
        layers = [layer for design in designs for layer in _layers_of(design)]
        try:
            for design in designs:
                check_keys(ByLayer.model_validate(design.get(_LAYERS, {})), layers)
        except ValueError as error:
            raise InputError(f"{self.source}: {error}") from None

    def _every_value(self, node: Any, name: str) -> list[Any]:
        """A few draws that between them hold each option of each choice."""
        if isinstance(node, list) and name.startswith("ctc.spellings."):
            raise InputError(f"{self.source}: {name} should be units with spaces between them.")
        if node == [] and _is_sequence(name):
            return [[]]
        if node == []:
            raise InputError(f"{self.source}: {name} is an empty list, which leaves no choice.")
        if _is_sequence(name) and isinstance(node, dict):
            blocks = self._every_value({k: v for k, v in node.items() if k != _DEPTH}, f"{name}.1")
            depths = self._depths(node, name)
            pairs = _side_by_side([[depth for depth in depths if depth] or [0], blocks])
            return [[block] * depth for depth, block in pairs] + [[]] * (0 in depths)
        if _is_sequence(name) and isinstance(node, list):
            blocks = [self._every_value(block, f"{name}.{n}") for n, block in enumerate(node, 1)]
            return list(map(list, _side_by_side(blocks)))
        if isinstance(node, list):
            return [value for option in node for value in self._every_value(option, name)]
        if isinstance(node, dict) and node:
            values = [self._every_value(child, _joined(name, key)) for key, child in node.items()]
            return [dict(zip(node, row, strict=True)) for row in _side_by_side(values)]
        return [node]

    def _depths(self, node: dict[str, Any], name: str) -> list[int]:
        depths = _options(node.get(_DEPTH))
        fewest = _FEWEST_IN_SEQUENCE[kind := name.rpartition(".")[2]]
        if not depths or any(
            type(depth) is not int or not fewest <= depth <= MAX_BLOCKS for depth in depths
        ):
            raise InputError(
                f"{self.source}: {name}.{_DEPTH} should give the number of {kind}, from {fewest} "
                f"to {MAX_BLOCKS}, or a list of such numbers."
            )
        return depths


def _drawn(node: Any, name: str, choose: Choose) -> Any:
    if _is_sequence(name):
        if isinstance(node, dict):
            block = {key: child for key, child in node.items() if key != _DEPTH}
            node = [block] * _drawn(node[_DEPTH], _joined(name, _DEPTH), choose)
        return [_drawn(block, f"{name}.{number}", choose) for number, block in enumerate(node, 1)]
    if isinstance(node, list):
        index = choose(name, node) if len(node) > 1 else 0
        # Each branch has choices of its own, so it needs names of its own.
        return _drawn(node[index], f"{name}[{index}]" if len(node) > 1 else name, choose)
    if isinstance(node, dict):
        return {key: _drawn(child, _joined(name, key), choose) for key, child in node.items()}
    return node


def _drawn_by_layer(node: Any, layers: Sequence[Layer], choose: Choose) -> dict[str, Any]:
    """Where there are choices, each layer that a key names makes its own."""
    name = _LAYERS
    if len(branches := _options(node)) > 1:
        name += f"[{(index := choose(name, branches))}]"
        branches = [branches[index]]
    named = [(x, key) for x in layers for key in keys_of(x) if key in branches[0]]
    given = {key: branches[0][key] for _, key in named}
    if not any(map(_has_choices, given.values())):
        return given
    drawn: dict[str, Any] = {}
    for layer, key in named:
        usable = [
            {choice: options for choice, options in each.items() if choice in choices_of(layer)}
            for each in _options(given[key])
        ]
        own = _drawn(usable, f"{name}.{layer.name}[{key}]", choose)
        drawn.setdefault(layer.name, {}).update({k: v for k, v in own.items() if v is not None})
    return {layer: choices for layer, choices in drawn.items() if choices}


def _has_choices(node: Any) -> bool:
    return isinstance(node, list) or any(isinstance(each, list) for each in node.values())


def _layers_of(design: dict[str, Any]) -> tuple[Layer, ...]:
    """Which layers have weights depends on neither the front end nor the classes."""
    return _NETWORK.validate_python(design["network"]).graph(_ANY_FRONT_END, outputs=3).layers


def _hertz(rate: object) -> int:
    return TypeAdapter(int).validate_python(rate)


def _is_sequence(name: str) -> bool:
    return name.startswith("network") and name.rpartition(".")[2] in _FEWEST_IN_SEQUENCE


def _joined(name: str, key: object) -> str:
    return f"{name}.{key}" if name else str(key)


def _options(node: Any) -> list[Any]:
    return (
        [option for each in node for option in _options(each)] if isinstance(node, list) else [node]
    )


def _side_by_side(columns: list[list[Any]]) -> Iterator[tuple[Any, ...]]:
    return islice(zip(*map(cycle, columns), strict=False), max(map(len, columns)))
