"""The choices of bit widths, scales and pruning, and what they make of each layer."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    RootModel,
    model_serializer,
    model_validator,
)
from pydantic_core import PydanticCustomError

from kwsnas.graph.graph import Layer
from kwsnas.graph.operator import Frame, Operator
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


def _not_a_count(value: object) -> object:
    if type(value) is int and value > 1:
        raise PydanticCustomError(
            "share", "should be the share of channels to remove, such as 0.25"
        )
    return value


ChannelShare = Annotated[Share, BeforeValidator(_not_a_count)]

_CLASSIFIER = "classifier"
_UNCOMPRESSED = {"channels": 0, "activations": "int8"}


class Quantization(Value):
    weights: WeightBits = "int8"
    """The width of a weight."""
    activations: ActivationBits = "int8"
    """The width of a layer's output."""
    granularity: Granularity = "per_channel"
    """The weights that share a scale."""


class Sparsity(Value):
    """Of the convolutions that mix channels, the classifier excepted."""

    share: Share = 0
    """Of the weights that are pruned. Training moves it between layers, at no higher cost."""
    pattern: Pattern = "output_blocks"
    """What is pruned together: one input of four outputs, four inputs of one, or one weight."""
    channels: ChannelShare = 0
    """The share of output channels that is removed."""


class LayerChoices(Value):
    """None leaves the choice to `quantization` and `sparsity`."""

    weights: WeightBits | None = None
    """In place of `quantization.weights`."""
    activations: ActivationBits | None = None
    """In place of `quantization.activations`."""
    granularity: Granularity | None = None
    """In place of `quantization.granularity`."""
    share: Share | None = None
    """In place of `sparsity.share`."""
    pattern: Pattern | None = None
    """In place of `sparsity.pattern`."""
    channels: ChannelShare | None = None
    """In place of `sparsity.channels`."""

    @model_serializer
    def given(self) -> dict[str, Any]:
        return {choice: value for choice, value in self if value is not None}


class ByLayer(RootModel[dict[str, LayerChoices]]):
    """A key is a layer's name, such as block2_mix, or any part of it."""

    model_config = ConfigDict(frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _names_layers(cls, given: object) -> object:
        if isinstance(given, dict) and given.keys() & LayerChoices.model_fields:
            raise PydanticCustomError(
                "layer_names", "should have layers as its keys, as in `stem: {weights: int4}`"
            )
        return given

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
    """From the weakest to the strongest: its kind, its block, any module, its name."""
    if not isinstance(layer.operator, Weighted):
        return []
    parts = layer.name.split("_")
    return list(dict.fromkeys([*reversed(parts), "_".join(parts[:2]), layer.name]))


def choices_of(layer: Layer) -> set[str]:
    """Those that mean anything to it."""
    assert isinstance(layer.operator, Weighted)
    choices = {"weights", "activations", "granularity"}
    if isinstance(layer.operator, Convolution):
        choices |= {"share", "pattern", "channels"}
    return choices - layer.operator.fixed


def check_keys(by_layer: ByLayer, layers: Collection[Layer]) -> None:
    """That each key names a layer, and each of its choices applies to one that it names."""
    known = list(dict.fromkeys(key for layer in layers for key in keys_of(layer)))
    for key, choices in by_layer.root.items():
        if key not in known:
            advice = suggestion(key, known) or f" The names are: {', '.join(known)}."
            raise ValueError(f"layers: no layer with weights is called {key!r}.{advice}")
        usable = set().union(*(choices_of(layer) for layer in layers if key in keys_of(layer)))
        if useless := sorted(choices.given().keys() - usable):
            raise ValueError(
                f"layers.{key}: {useless[0]} does not apply here; it takes "
                f"{', '.join(sorted(usable))}."
            )


def wishes(
    layer: Layer, quantization: Quantization, sparsity: Sparsity, by_layer: ByLayer
) -> dict[str, Any]:
    """Every choice, as it is asked of this layer."""
    if layer.name == _CLASSIFIER:
        sparsity = Sparsity(pattern=sparsity.pattern)
    asked = dict(quantization) | dict(sparsity) | by_layer.of(layer)
    fixed = layer.operator.fixed if isinstance(layer.operator, Weighted) else ()
    return asked | {choice: _UNCOMPRESSED[choice] for choice in fixed}


def compressed(layer: Layer, choices: Mapping[str, Any]) -> Operator:
    """A choice that the layer cannot have leaves no trace, so equal networks have equal Graphs."""
    if not isinstance(layer.operator, Weighted):
        return layer.operator
    operator = replace(
        layer.operator,
        weight_bits=int(choices["weights"].removeprefix("int")),
        output_bits=int(choices["activations"].removeprefix("int")),
        granularity=choices["granularity"],
    )
    operator = _with_usable_groups(operator, layer)
    if not isinstance(operator, Convolution):
        return operator
    dense = replace(operator, channels=_kept_channels(operator.channels, choices["channels"]))
    if not choices["share"]:
        return dense
    sparse = replace(dense, pattern=choices["pattern"])
    if sparse.weight_bits == 8 and not sparse.has_sparse_form(layer.source):
        sparse = replace(sparse, pattern="input_blocks")  # whose indices reach four times as far
    kept = kept_blocks(sparse, layer.source, choices["share"])
    if kept == sparse.blocks(layer.source) or not sparse.has_sparse_form(layer.source):
        return dense
    return replace(sparse, kept_blocks=kept)


def kept_blocks(operator: Convolution, source: Frame, share: float) -> int:
    blocks, step = operator.blocks(source), KEPT_IN_STEPS_OF[operator.pattern]
    return min(step * max(round(blocks * (1 - share) / step), 1), blocks) if share else blocks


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
