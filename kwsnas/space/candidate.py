"""A Candidate is one whole design, as a plain frozen value."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, Self

import yaml
from pydantic import Field, model_validator
from pydantic_core import PydanticCustomError

from kwsnas.errors import InputError
from kwsnas.families import Network
from kwsnas.graph.frontend import FrontEnd
from kwsnas.graph.graph import Graph, Layer
from kwsnas.graph.operators import GROUP_SIZES
from kwsnas.space.compression import ByLayer, Quantization, Sparsity, check_keys, compressed, wishes
from kwsnas.space.ctc import Ctc, OptionalCtc, UnspellableError
from kwsnas.space.notation import check_has_no_choices, normalised
from kwsnas.spec import files, kinds
from kwsnas.spec.model import Value

MAX_CLASSES = 256
_LONGEST_STEP_MS = 1000
_LONGEST_LOOK_AHEAD_MS = 250  # training and scoring wait no longer for a word's score


class Distillation(Value):
    weight: float = Field(0, ge=0, le=1)
    """The teacher's share of the loss. 0 needs no teacher."""
    temperature: float = Field(2, ge=1, le=20)
    """Softens both sets of answers."""

    @model_validator(mode="after")
    def _has_a_weight(self) -> Self:
        if self.model_fields_set == {"temperature"}:
            raise PydanticCustomError("no_weight", "should also give a `weight`, such as 0.5")
        return self


class Candidate(Value):
    """One keyword spotter: its front end, its network, and how that is compressed."""

    front_end: FrontEnd
    """From samples to features: sample rate, window, hop and mel bands."""
    network: Network
    """Its `family` says which other keys it takes."""
    ctc: OptionalCtc = None
    """Spells the keywords as letters or syllables: true, false or its keys."""
    quantization: Quantization = Quantization()
    """Bit widths and scales, of all layers."""
    sparsity: Sparsity = Sparsity()
    """Pruning of the convolutions that mix channels, the classifier excepted."""
    layers: ByLayer = ByLayer({})
    """Compression by layer. A key is a layer's name, such as block2_mix, or a part of it."""
    distillation: Distillation = Distillation()
    """Learning from a larger teacher too."""
    smoothing_steps: int = Field(1, ge=1, le=16, strict=True)
    """Scores are the mean of this many steps. Each adds a step of latency."""
    energy_gate: bool = Field(False, strict=True)
    """Skips the FFT and the network in quiet."""
    classes: int = Field(12, ge=3, le=MAX_CLASSES, strict=True)
    """The keywords, `unknown` and `silence`. Training sets it from the data."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.graph.step_ms > _LONGEST_STEP_MS:
            raise ValueError(
                f"the strides give scores only every {self.graph.step_ms:.0f} ms; "
                f"at most {_LONGEST_STEP_MS} ms may pass"
            )
        if self.graph.look_ahead_ms > _LONGEST_LOOK_AHEAD_MS:
            raise ValueError(
                f"the look-ahead adds up to {self.graph.look_ahead_ms:.0f} ms; "
                f"the most is {_LONGEST_LOOK_AHEAD_MS} ms"
            )
        if self.ctc and self.graph.replay:
            raise ValueError("ctc needs a streamed network, not a window model")
        check_keys(self.layers, self.graph.layers)
        return self

    @classmethod
    def load(cls, name_or_path: str) -> Self:
        path, data = kinds.read("design", name_or_path)
        try:
            check_has_no_choices(data, [cls])
            data = normalised(data, [cls])
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        return files.validate(cls, data, str(path))

    @property
    def graph(self) -> Graph:
        return _graph(self)

    @property
    def plain(self) -> "Candidate":
        """Its network before any compression: what its variants have in common."""
        kept = ("front_end", "network", "ctc", "classes")
        return Candidate(**{name: getattr(self, name) for name in kept})

    @property
    def is_narrowed(self) -> bool:
        return self.graph.widths != self._uncompressed.widths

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
        if self.sparsity.channels and not self.is_narrowed:
            yield "No layer can lose channels."
        if self.ctc and self.smoothing_steps > 1:
            yield "A CTC head's decoder takes the place of smoothing."

    def adapted(self, classes: int, least_reach_ms: float = 0) -> Self:
        reach = {"reach_ms": max(self.network.reach_ms, least_reach_ms)}
        network = self.network.model_copy(update=reach)
        return self.model_copy(update={"classes": classes, "network": network})

    def for_data(self, labels: Sequence[str], least_reach_ms: float = 0) -> Self:
        """For a data set's labels, and the length of its keywords."""
        adapted = self.adapted(len(labels), least_reach_ms)
        if not self.ctc:
            return adapted
        adapted = adapted.model_copy(update={"ctc": self.ctc.for_keywords(labels[:-2])})
        graph = adapted.graph
        assert graph.spelling
        for keyword, path in zip(labels, graph.spelling.paths, strict=False):
            if len(path) > graph.spelling.window_steps:
                raise UnspellableError(
                    f"Spelling {keyword!r} takes {len(path)} steps of {graph.step_ms:g} ms, and "
                    f"its window holds {graph.spelling.window_steps}. Use smaller strides, or "
                    "syllables under ctc.spellings."
                )
        return adapted

    def summary(self) -> str:
        front_end = self.front_end
        features = f"{front_end.features} {'MFCC' if front_end.mfcc else 'mel'}"
        rate = f"{front_end.sample_rate_hz / 1000:g}kHz"
        gated = ["gated"] if self.energy_gate else []
        network = self.network.summary() + (" CTC" if self.ctc else "")
        return " ".join([network, rate, features, *self._compressions(), *gated])

    def to_yaml(self) -> str:
        return yaml.safe_dump(self.model_dump(mode="json"), sort_keys=False)

    @property
    def _uncompressed(self) -> Graph:
        return _uncompressed(self.front_end, self.network, self.ctc, self.classes)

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
    graph = candidate._uncompressed
    return replace(
        graph.with_operators(lambda layer: compressed(layer, candidate.wishes(layer))),
        smoothing_steps=1 if candidate.ctc else candidate.smoothing_steps,
        energy_gate=candidate.energy_gate,
    )


@lru_cache(maxsize=256)
def _uncompressed(front_end: FrontEnd, network: Network, ctc: Ctc | None, classes: int) -> Graph:
    body = network.body(front_end)
    if not ctc:
        return network.with_head(body, classes)
    spelling = ctc.spelling(classes - 2, int((ctc.window_ms or network.reach_ms) / body.step_ms))
    return replace(network.with_head(body, spelling.units + 2, spells=True), spelling=spelling)
