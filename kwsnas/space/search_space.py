"""A SearchSpace is a Candidate's YAML in which any value may be a list of choices."""

import logging
from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from kwsnas.errors import InputError
from kwsnas.families import Network
from kwsnas.graph.frontend import FrontEnd
from kwsnas.graph.graph import Layer
from kwsnas.space.candidate import Candidate, Distillation
from kwsnas.space.choices import Choose, as_written, drawn, every_value, options
from kwsnas.space.clashes import Clashes
from kwsnas.space.compression import ByLayer, check_keys, choices_of, keys_of
from kwsnas.space.ctc import Ctc, OptionalCtc
from kwsnas.space.notation import normalised
from kwsnas.spec import kinds
from kwsnas.spec.mistakes import Mistake, likeliest
from kwsnas.spec.units import format_hertz

_RATE = "sample_rate_hz"
_LAYERS = "layers"
_NETWORK: TypeAdapter[Network] = TypeAdapter(Network)
_CTC: TypeAdapter[Ctc | None] = TypeAdapter(OptionalCtc)
_ANY_FRONT_END = FrontEnd(sample_rate_hz=8000, window_ms=32, hop_ms=20, bands=16)
_log = logging.getLogger(__name__)


class SearchSpace:
    def __init__(self, tree: object, source: str, shipped_name: str | None = None) -> None:
        """`tree` stays as it was written, which is how a study stores and compares it."""
        self.tree, self.source, self.shipped_name = tree, source, shipped_name
        if not isinstance(tree, dict):
            raise InputError(f"{source} should hold keys such as front_end and network.")
        try:
            self._plain: dict[str, Any] = normalised(tree, [Candidate])
            self._samples: list[dict[str, Any]] = every_value(self._plain)
            self._check_values()
            self._check_layer_keys()
        except InputError as error:
            raise InputError(f"{source}: {error}") from None

    @classmethod
    def load(cls, name_or_path: str) -> "SearchSpace":
        """Warns of each option of a user's file that no design can have."""
        path, tree = kinds.read("space", name_or_path)
        if path.parent == kinds.folder("space") and path != Path(name_or_path):
            return cls(tree, name_or_path, path.stem)
        space = cls(tree, name_or_path)
        if reason := Clashes(space._plain, space.draw).of_everything():
            raise InputError(f"{space.source}: its choices give no design: {reason}")
        for sentence in space.never_tried:
            _log.warning("%s: %s", space.source, sentence)
        return space

    def draw(self, choose: Choose) -> dict[str, Any]:
        """A Candidate's data. Values that are sound alone may still clash."""
        whole = {key: node for key, node in self._plain.items() if key != _LAYERS}
        design: dict[str, Any] = drawn(whole, "", choose)
        if _LAYERS in self._plain:
            design[_LAYERS] = _drawn_by_layer(self._plain[_LAYERS], _layers_of(design), choose)
        return design

    @cached_property
    def never_tried(self) -> list[str]:
        """A sentence for each option that clashes, whatever else is chosen."""
        return Clashes(self._plain, self.draw).of_options()

    @property
    def families(self) -> list[str]:
        return list(dict.fromkeys(design["network"]["family"] for design in self._samples))

    @property
    def distils(self) -> bool:
        """Whether any of its designs needs a teacher."""
        given = (design.get("distillation", {}) for design in self._samples)
        return any(Distillation.model_validate(each).weight for each in given)

    @property
    def ctc_heads(self) -> list[Ctc]:
        return [ctc for each in self._samples if (ctc := _CTC.validate_python(each.get("ctc")))]

    @property
    def rates_hz(self) -> list[int]:
        return sorted({design["front_end"][_RATE] for design in self._samples})

    def within(self, rates_hz: Collection[int]) -> "SearchSpace":
        """Without the other sample rates, and says what goes with them. One must remain."""
        front_ends = [
            {**front_end, _RATE: kept}
            for front_end in options(self._plain["front_end"])
            if (kept := [rate for rate in options(front_end[_RATE]) if rate in rates_hz])
        ]
        narrowed = SearchSpace({**self._plain, "front_end": front_ends}, self.source)
        if dropped := [format_hertz(rate) for rate in self.rates_hz if rate not in rates_hz]:
            _log.info("The profile or the recordings rule out %s.", " and ".join(dropped))
            if len(narrowed.never_tried) > len(self.never_tried):
                _log.warning(
                    "%s", "\n".join(["At the rates that are left:", *narrowed.never_tried])
                )
        return narrowed

    def _check_values(self) -> None:
        for design in self._samples:
            try:
                Candidate.model_validate(design)
            except ValidationError as error:
                # A value_error is a clash between choices, which only rules out that combination.
                if failures := [each for each in error.errors() if each["type"] != "value_error"]:
                    path, problem = likeliest(failures, Candidate, design)
                    mistake = Mistake(as_written(path, design, self._plain), problem)
                    raise InputError(str(mistake)) from None

    def _check_layer_keys(self) -> None:
        """A key may name a layer that only some designs have."""
        layers = [layer for design in self._samples for layer in _layers_of(design)]
        try:
            for design in self._samples:
                check_keys(ByLayer.model_validate(design.get(_LAYERS, {})), layers)
        except ValueError as error:
            raise InputError(str(error)) from None


def _drawn_by_layer(node: Any, layers: Sequence[Layer], choose: Choose) -> dict[str, Any]:
    """Where there are choices, each layer that a key names makes its own."""
    name = _LAYERS
    if len(branches := options(node)) > 1:
        name += f"[{(index := choose(name, branches))}]"
        branches = [branches[index]]
    named = [(x, key) for x in layers for key in keys_of(x) if key in branches[0]]
    given = {key: branches[0][key] for _, key in named}
    if not any(map(_has_choices, given.values())):
        return given
    chosen: dict[str, Any] = {}
    for layer, key in named:
        usable = [
            {choice: node for choice, node in each.items() if choice in choices_of(layer)}
            for each in options(given[key])
        ]
        own = drawn(usable, f"{name}.{layer.name}[{key}]", choose)
        chosen.setdefault(layer.name, {}).update({k: v for k, v in own.items() if v is not None})
    return {layer: choices for layer, choices in chosen.items() if choices}


def _has_choices(node: Any) -> bool:
    return isinstance(node, list) or any(isinstance(each, list) for each in node.values())


def _layers_of(design: dict[str, Any]) -> tuple[Layer, ...]:
    """Which layers have weights depends on neither the front end nor the classes."""
    network = _NETWORK.validate_python(design["network"])
    return network.with_head(network.body(_ANY_FRONT_END), outputs=3).layers
