"""A Candidate is one whole design, as a plain frozen value."""

from dataclasses import replace
from functools import lru_cache
from typing import Literal, Self

import yaml
from pydantic import Field, model_validator

from kwsnas import folders
from kwsnas.families import Network
from kwsnas.graph.frontend import FrontEnd
from kwsnas.graph.graph import Graph, Layer
from kwsnas.graph.operators import LANES, Convolution, Granularity, Weighted
from kwsnas.spec import files
from kwsnas.spec.model import Value

MAX_CLASSES = 256
_LONGEST_STEP_MS = 1000


class Quantization(Value):
    weights: Literal["int8"] = "int8"
    activations: Literal["int8"] = "int8"
    granularity: Granularity = "per_channel"


class Sparsity(Value):
    share: float = Field(0, ge=0, le=0.95)
    """Of the weights of each convolution that mixes channels, the classifier excepted."""


class Candidate(Value):
    front_end: FrontEnd
    network: Network
    quantization: Quantization = Quantization()
    sparsity: Sparsity = Sparsity()
    smoothing_steps: int = Field(1, ge=1, le=16, strict=True)
    energy_gate: bool = Field(False, strict=True)
    """Skip the FFT and the network in quiet."""
    classes: int = Field(12, ge=3, le=MAX_CLASSES, strict=True)
    """The keywords, `unknown` and `silence`. Training sets it from the data."""

    @model_validator(mode="after")
    def _scores_often_enough(self) -> Self:
        if self.graph.step_ms > _LONGEST_STEP_MS:
            raise ValueError(
                f"the strides give scores only every {self.graph.step_ms:.0f} ms; "
                f"at most {_LONGEST_STEP_MS} ms may pass"
            )
        return self

    @classmethod
    def load(cls, name_or_path: str) -> Self:
        shipped = folders.shipped("search_spaces") / "candidates"
        return files.load(cls, files.find(name_or_path, shipped, "candidate"))

    @property
    def graph(self) -> Graph:
        return _graph(self)

    def adapted(self, classes: int, least_reach_ms: float = 0) -> Self:
        """For a data set's labels, and the length of its keywords."""
        reach = {"reach_ms": max(self.network.reach_ms, least_reach_ms)}
        network = self.network.model_copy(update=reach)
        return self.model_copy(update={"classes": classes, "network": network})

    def summary(self) -> str:
        front_end = self.front_end
        features = f"{front_end.features} {'MFCC' if front_end.mfcc else 'mel'}"
        pruned = f" {self.sparsity.share:.0%} sparse" if self.sparsity.share else ""
        gated = " gated" if self.energy_gate else ""
        rate = f"{front_end.sample_rate_hz / 1000:g}kHz"
        return f"{self.network.summary()} {rate} {features}{pruned}{gated}"

    def to_yaml(self) -> str:
        return yaml.safe_dump(self.model_dump(mode="json"), sort_keys=False)


@lru_cache(maxsize=256)
def _graph(candidate: Candidate) -> Graph:
    graph = candidate.network.graph(candidate.front_end, candidate.classes)
    *body, classifier = (_quantized(layer, candidate.quantization) for layer in graph.layers)
    layers = (*(_pruned(layer, candidate.sparsity) for layer in body), classifier)
    return replace(
        graph,
        layers=layers,
        smoothing_steps=candidate.smoothing_steps,
        energy_gate=candidate.energy_gate,
    )


def _quantized(layer: Layer, quantization: Quantization) -> Layer:
    if not isinstance(layer.operator, Weighted):
        return layer
    return replace(layer, operator=replace(layer.operator, granularity=quantization.granularity))


def _pruned(layer: Layer, sparsity: Sparsity) -> Layer:
    operator = layer.operator
    if not isinstance(operator, Convolution) or layer.source.channels < LANES:
        return layer
    blocks = operator.blocks(layer.source)
    kept = max(round(blocks * (1 - sparsity.share)), 1)
    return replace(layer, operator=replace(operator, kept_blocks=kept)) if kept < blocks else layer
