"""A Candidate is one whole design, as a plain frozen value."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any, Self

import yaml
from pydantic import Field, field_validator, model_validator
from pydantic_core import PydanticCustomError

from kwsnas import folders
from kwsnas.families import Network
from kwsnas.graph.frontend import FrontEnd
from kwsnas.graph.graph import Graph, Layer
from kwsnas.graph.operators import GROUP_SIZES
from kwsnas.space.compression import ByLayer, Quantization, Sparsity, check_keys, compressed, wishes
from kwsnas.spec import files
from kwsnas.spec.model import Value

MAX_CLASSES = 256
_LONGEST_STEP_MS = 1000


class Distillation(Value):
    weight: float = Field(0, ge=0, le=1)
    """The teacher's share of the loss; 0 needs no teacher."""
    temperature: float = Field(2, ge=1, le=20)

    @field_validator("weight", mode="before")
    @classmethod
    def _is_no_switch(cls, given: object) -> object:
        if given is True:
            raise PydanticCustomError("no_switch", "should be a number, such as 0.5")
        return given

    @model_validator(mode="after")
    def _has_a_weight(self) -> Self:
        if self.model_fields_set == {"temperature"}:
            raise PydanticCustomError("no_weight", "should also give a `weight`, such as 0.5")
        return self


class Candidate(Value):
    front_end: FrontEnd
    network: Network
    quantization: Quantization = Quantization()
    sparsity: Sparsity = Sparsity()
    layers: ByLayer = ByLayer({})
    distillation: Distillation = Distillation()
    smoothing_steps: int = Field(1, ge=1, le=16, strict=True)
    energy_gate: bool = Field(False, strict=True)
    """Skip the FFT and the network in quiet."""
    classes: int = Field(12, ge=3, le=MAX_CLASSES, strict=True)
    """The keywords, `unknown` and `silence`. Training sets it from the data."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.graph.step_ms > _LONGEST_STEP_MS:
            raise ValueError(
                f"the strides give scores only every {self.graph.step_ms:.0f} ms; "
                f"at most {_LONGEST_STEP_MS} ms may pass"
            )
        check_keys(self.layers, self.graph.layers)
        return self

    @classmethod
    def load(cls, name_or_path: str) -> Self:
        shipped = folders.shipped("search_spaces") / "candidates"
        return files.load(cls, files.find(name_or_path, shipped, "candidate"))

    @property
    def graph(self) -> Graph:
        return _graph(self)

    @property
    def plain(self) -> "Candidate":
        """Its network before any compression: what its variants have in common."""
        return Candidate(front_end=self.front_end, network=self.network, classes=self.classes)

    @property
    def is_narrowed(self) -> bool:
        return self.graph.widths != self.network.graph(self.front_end, self.classes).widths

    @property
    def identity(self) -> Hashable:
        """The same for candidates that differ only in choices without effect."""
        return self.graph, self.distillation.weight and self.distillation

    def wishes(self, layer: Layer) -> dict[str, Any]:
        return wishes(layer, self.quantization, self.sparsity, self.layers)

    def unmet_wishes(self) -> Iterator[str]:
        """In sentences."""
        graph = self.graph
        asked = {layer.name: self.wishes(layer) for layer in graph.layers if layer.weight_bits}
        unpruned = [
            n for n in graph.convolutions if asked[n]["share"] and n not in graph.kept_blocks
        ]
        if unpruned:
            yield f"Not pruned, since no kernel could store the result: {', '.join(unpruned)}."
        has_groups = any(layer.group_size for layer in graph.layers)
        if not has_groups and any(each["granularity"] in GROUP_SIZES for each in asked.values()):
            yield "No layer can have groups of that size, so the scales are per channel."

    def adapted(self, classes: int, least_reach_ms: float = 0) -> Self:
        """For a data set's labels, and the length of its keywords."""
        reach = {"reach_ms": max(self.network.reach_ms, least_reach_ms)}
        network = self.network.model_copy(update=reach)
        return self.model_copy(update={"classes": classes, "network": network})

    def summary(self) -> str:
        front_end = self.front_end
        features = f"{front_end.features} {'MFCC' if front_end.mfcc else 'mel'}"
        rate = f"{front_end.sample_rate_hz / 1000:g}kHz"
        gated = ["gated"] if self.energy_gate else []
        return " ".join([self.network.summary(), rate, features, *self._compressions(), *gated])

    def to_yaml(self) -> str:
        return yaml.safe_dump(self.model_dump(mode="json"), sort_keys=False)

    def _compressions(self) -> Iterator[str]:
        layers = self.graph.layers
        if (bits := sorted({layer.weight_bits for layer in layers} - {0})) != [8]:
            yield "/".join(f"int{each}" for each in bits)
        if any(layer.output.bits == 16 for layer in layers):
            yield "wide"
        if self.graph.kept_blocks:
            yield f"{self.sparsity.share:.0%} sparse" if self.sparsity.share else "sparse"
        if self.is_narrowed:
            yield "narrowed"
        if self.distillation.weight:
            yield "distilled"


@lru_cache(maxsize=256)
def _graph(candidate: Candidate) -> Graph:
    graph = candidate.network.graph(candidate.front_end, candidate.classes)
    return replace(
        graph.with_operators(lambda layer: compressed(layer, candidate.wishes(layer))),
        smoothing_steps=candidate.smoothing_steps,
        energy_gate=candidate.energy_gate,
    )
