"""The choices of bit widths, scales and pruning, and what they make of each layer."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, RootModel, model_serializer

from kwsnas.graph.graph import Graph, Layer
from kwsnas.graph.operator import Operator
from kwsnas.graph.operators import (
    KEPT_IN_STEPS_OF,
    LANES,
    Convolution,
    Granularity,
    Pattern,
    Weighted,
)
from kwsnas.spec.mistakes import suggestion
from kwsnas.spec.model import Value

WeightBits = Literal["int4", "int8", "int16"]
ActivationBits = Literal["int8", "int16"]
Share = Annotated[float, Field(ge=0, le=0.95)]

_CLASSIFIER = "classifier"


class Quantization(Value):
    weights: WeightBits = "int8"
    activations: ActivationBits = "int8"
    granularity: Granularity = "per_channel"


class Sparsity(Value):
    """Of the convolutions that mix channels, the classifier excepted."""

    share: Share = 0
    """Of their weights. Training moves it between layers, at no higher cost."""
    pattern: Pattern = "output_blocks"
    channels: Share = 0
    """The share of their output channels that is removed."""


class LayerChoices(Value):
    """None leaves the choice to `quantization` and `sparsity`."""

    weights: WeightBits | None = None
    activations: ActivationBits | None = None
    granularity: Granularity | None = None
    share: Share | None = None
    pattern: Pattern | None = None
    channels: Share | None = None

    @model_serializer
    def given(self) -> dict[str, Any]:
        return {choice: value for choice, value in self if value is not None}


class ByLayer(RootModel[dict[str, LayerChoices]]):
    """A key is a layer's name, such as block2_mix, or either part of it."""

    model_config = ConfigDict(frozen=True)

    def __hash__(self) -> int:
        return hash(frozenset(self.root.items()))

    def of(self, layer: Layer) -> dict[str, Any]:
        own = (self.root[key].given() for key in keys_of(layer) if key in self.root)
        return {choice: value for each in own for choice, value in each.items()}

    def with_shares(self, shares: Mapping[str, float]) -> "ByLayer":
        nothing = LayerChoices()
        changed = {
            name: self.root.get(name, nothing).model_copy(update={"share": share})
            for name, share in shares.items()
        }
        return ByLayer(self.root | changed)


def keys_of(layer: Layer) -> list[str]:
    """From the weakest to the strongest: its kind, its block, its name."""
    if not isinstance(layer.operator, Weighted):
        return []
    return list(dict.fromkeys([*reversed(layer.name.split("_")), layer.name]))


def choices_of(layer: Layer) -> set[str]:
    """Those that mean anything to it. Logits always have 8 bits."""
    choices = {"weights", "granularity"}
    if isinstance(layer.operator, Convolution):
        choices |= {"share", "pattern", "channels"}
    return choices - {"channels"} if layer.name == _CLASSIFIER else choices | {"activations"}


def check_keys(given: Mapping[str, Iterable[str]], layers: Collection[Layer]) -> None:
    """That each key names a layer, and each of its choices applies to one that it names."""
    known = list(dict.fromkeys(key for layer in layers for key in keys_of(layer)))
    for key, choices in given.items():
        if key not in known:
            advice = suggestion(key, known) or f" The names are: {', '.join(known)}."
            raise ValueError(f"layers: no layer with weights is called {key!r}.{advice}")
        usable = set().union(*(choices_of(layer) for layer in layers if key in keys_of(layer)))
        if useless := sorted(set(choices) - usable):
            raise ValueError(
                f"layers.{key}: {useless[0]} does not apply here; it takes "
                f"{', '.join(sorted(usable))}."
            )


def compressed(
    graph: Graph, quantization: Quantization, sparsity: Sparsity, by_layer: ByLayer
) -> Graph:
    for_all = dict(quantization) | dict(sparsity)

    def changed(layer: Layer) -> Operator:
        operator = layer.operator
        if not isinstance(operator, Weighted):
            return operator
        choices = for_all | by_layer.of(layer)
        if layer.name == _CLASSIFIER:
            choices |= {"share": by_layer.of(layer).get("share", 0), "channels": 0}
            choices["activations"] = "int8"
        operator = replace(
            operator,
            weight_bits=int(choices["weights"].removeprefix("int")),
            output_bits=int(choices["activations"].removeprefix("int")),
            granularity=choices["granularity"],
        )
        if isinstance(operator, Convolution):
            operator = replace(
                operator,
                channels=_kept_channels(operator.channels, choices["channels"]),
                pattern=choices["pattern"],
            )
            operator = pruned(replace(layer, operator=operator), choices["share"])
        return _with_usable_groups(operator, layer)

    return graph.with_operators(changed)


def pruned(layer: Layer, share: float) -> Convolution:
    operator = layer.operator
    assert isinstance(operator, Convolution)
    blocks = operator.blocks(layer.source)
    step = KEPT_IN_STEPS_OF[operator.pattern]
    kept = step * max(round(blocks * (1 - share) / step), 1)
    is_pruned = share and kept < blocks and layer.source.channels >= LANES
    return replace(operator, kept_blocks=kept if is_pruned else None)


def sharing_layers(layers: Sequence[Layer], by_layer: ByLayer) -> list[Layer]:
    """Those between which training divides `sparsity.share`."""
    return [
        layer
        for layer in layers
        if isinstance(layer.operator, Convolution)
        and layer.operator.kept_blocks
        and "share" not in by_layer.of(layer)
    ]


def _kept_channels(channels: int, share: float) -> int:
    """Whole fours, since the kernels would pad any others."""
    kept = max(LANES * round(channels * (1 - share) / LANES), LANES)
    return min(kept, channels) if share else channels


def _with_usable_groups(operator: Weighted, layer: Layer) -> Weighted:
    """A layer that cannot have groups, or would have only one, has a scale a channel."""
    if operator.granularity == "per_tensor":
        return operator
    source = layer.source
    if (
        isinstance(operator, Convolution)
        and operator.group_size
        and operator.weight_bits <= source.bits == 8
        and source.channels >= LANES
        and operator.groups(source.channels).max()
    ):
        return operator
    return replace(operator, granularity="per_channel")
