"""Random designs with random weights, for fitting and checking whatever needs no training."""

from collections.abc import Iterable, Sequence
from functools import cache, partial

import numpy as np

from kwsnas.codegen.board import image_files
from kwsnas.codegen.library import Library
from kwsnas.device.image import Image
from kwsnas.families import FAMILIES
from kwsnas.graph.attention import Attention, LayerNorm
from kwsnas.graph.detector import HALF_SCORE, Detector
from kwsnas.graph.graph import Graph, Layer
from kwsnas.graph.model import Model
from kwsnas.graph.operator import Parameters
from kwsnas.graph.operators import BLOCK_SHAPES, GROUP_SCALE_SHIFT, Convolution, Weighted
from kwsnas.graph.scaling import integer_parameters, largest_weight_total, weight_rows
from kwsnas.kernels import sparse
from kwsnas.kernels.call import Call, Kernel
from kwsnas.kernels.catalogue import KERNELS, options
from kwsnas.plan import Plan, make_plan
from kwsnas.space.candidate import Candidate
from kwsnas.space.compression import choices_of, keys_of
from kwsnas.space.search_space import SearchSpace
from kwsnas.spec.cores import Core
from kwsnas.spec.profile import HardwareProfile, load_profile

CHIPS = {
    Core.M0_PLUS: "stm32l072",
    Core.M4: "stm32l4r5",
    Core.M33: "stm32u575",
    Core.M7: "stm32h743",
    Core.M55: "bes2800",
    Core.A55: "cortex-a55",
}


@cache
def chip_of(core: Core) -> HardwareProfile:
    return load_profile(CHIPS[core])


def small_network(family: str, random: np.random.Generator) -> dict[str, object]:
    network = {"family": family, **FAMILIES[family].small_space}
    front_end = {"sample_rate_hz": 8000, "window_ms": 16, "hop_ms": 10, "bands": 8}
    space = SearchSpace({"front_end": front_end, "network": network}, family)
    return space.draw(lambda _, options: int(random.integers(len(options))))["network"]


def _picked(random: np.random.Generator, *choices: object) -> object:
    return choices[random.integers(len(choices))]


def _convolutional_network(random: np.random.Generator) -> dict[str, object]:
    """As wide and deep as a search's, and window models too. A `small_space` has neither."""
    pick = partial(_picked, random)

    def width(most: int) -> int:
        return int(random.integers(4, most))

    def stage(**rest: object) -> dict[str, object]:
        strides = {"time_stride": pick(1, 1, 1, 2), "band_stride": pick(1, 2)}
        kernels = {"time_kernel": pick(1, 3, 5), "band_kernel": pick(1, 3, 4)}
        return {"channels": width(25), **strides, **kernels, **rest}

    if random.random() < 0.55:
        stem = {"channels": width(65), "kernel": pick(1, 3, 5), "stride": pick(1, 2)}
        blocks = [
            {
                "channels": width(65),
                "kernel": pick(3, 5, 7, 9),
                "stride": pick(1, 1, 2) if block < 3 else 1,
                "dilation": pick(1, 1, 2, 3),
                "residual": pick(True, True, False),
            }
            for block in range(random.integers(1, 7))
        ]
        return {"family": "temporal", "stem": stem, "blocks": blocks}
    return {
        "family": "ds_cnn",
        "window_every_ms": pick(None, None, 100, 200),
        "stem": stage(time_kernel=pick(3, 5, 10), time_stride=2, band_stride=pick(2, 3)),
        "blocks": [stage() for _ in range(random.integers(1, 4))],
    }


def random_candidate(random: np.random.Generator, family: str | None = None) -> Candidate:
    """Odd shapes too, and small enough to emulate in a second.

    Without a family, it is one of the two that have only convolutions, with the plain head.
    """
    pick = partial(_picked, random)
    network = small_network(family, random) if family else _convolutional_network(random)
    # Each size of FFT must occur, or the fit cannot tell the prices of its loops apart.
    spectrum = {"window_ms": pick(12.5, 16), "hop_ms": pick(10, 12.5), "bands": pick(16, 20, 23)}
    if random.random() < 0.75:
        spectrum = {
            "window_ms": pick(25, 25.25, 30, 32, 40),
            "hop_ms": pick(10, 16, 20, 25),
            "bands": pick(16, 20, 23, 32, 40),
        }
    front_end = spectrum | {
        "sample_rate_hz": pick(8000, 16000),
        "mfcc": pick(None, None, 8, 10, 13),
        "high_pass": pick(False, True),
        "level_tracking": pick(False, True),
    }
    plain = Candidate.model_validate(
        {
            "front_end": front_end,
            "network": network | {"reach_ms": pick(600, 1000)},
            "smoothing_steps": pick(1, 2, 3),
            "classes": pick(3, 5, 10, 12, 20),
            "energy_gate": pick(False, False, True),
            "ctc": pick(False, False, True, {"spellings": {"a": "a a b"}}) if family else False,
        }
    )

    def choices() -> dict[str, object]:
        return {
            "weights": pick("int4", "int4", "int8", "int8", "int8", "int16"),
            "activations": pick("int8", "int8", "int8", "int16"),
            "granularity": pick(
                *["per_tensor", "per_channel"] * 3, "group_32", "group_32", "group_64"
            ),
            "share": pick(0, 0, 0.3, 0.5, 0.75),
            "pattern": pick(*BLOCK_SHAPES),
        }

    # Half choose once for all their layers.
    for_all, layers = choices() if random.random() < 0.5 else None, {}
    for layer in filter(keys_of, plain.graph.layers):
        own = (for_all or choices()).items()
        layers[layer.name] = {name: value for name, value in own if name in choices_of(layer)}
    return Candidate.model_validate(plain.model_dump() | {"layers": layers})


def random_weights(layer: Layer, random: np.random.Generator, extreme: bool = False) -> Parameters:
    """`extreme` weights are all as large as their bits and the 32-bit sums allow."""
    operator, shape = layer.operator, layer.operator.weight_shape(layer.source)
    if isinstance(operator, Attention):
        biases = random.integers(-20, 20, (operator.heads, operator.context), np.int16)
        gain = (0.1 if extreme else 0.003) / np.sqrt(operator.head_size(layer.source))
        return {"age_biases": biases, **operator.score_scale(layer.source, gain)}
    if not shape or not isinstance(operator, Weighted):
        return {}
    largest = operator.largest_weight
    weights = random.integers(-largest, largest + 1, shape)
    weights = largest * np.sign(weights) if extreme else weights
    scales = {}
    if isinstance(operator, Convolution) and operator.kept_blocks:
        outputs, inputs = BLOCK_SHAPES[operator.pattern]
        draws = random.random((-(-shape[0] // outputs), operator.blocks(layer.source)))
        kept = (draws.argsort(axis=1) < operator.kept_blocks).repeat(outputs, 0).repeat(inputs, 1)
        weights *= kept[: shape[0]].reshape(*shape[:3], -1)[..., : shape[3]]
    if isinstance(operator, Convolution) and operator.group_size:
        groups = 1 + operator.groups(shape[3]).max()
        drawn = random.integers(1, 2**GROUP_SCALE_SHIFT + 1, (shape[0], groups))
        scales["group_scales"] = drawn.astype(np.uint8)
    total = max((sign * weights).clip(min=0).sum(axis=(1, 2, 3)).max() for sign in (1, -1))
    fitting = weights * min(largest_weight_total(layer) / max(total, 1), 1)
    return {"weights": fitting.astype(operator.weight_dtype), **scales}


def random_parameters(
    layer: Layer, random: np.random.Generator, extreme: bool = False
) -> Parameters:
    """Scaled so that codes spread over their range, and some clip at each end."""
    operator, channels = layer.operator, layer.output.channels
    spread = layer.output.highest / 255
    offsets = spread * random.uniform(*((-50, 150) if extreme else (-20, 20)), channels)
    weights = random_weights(layer, random, extreme)
    gain, count = (2 if extreme else 1) * layer.output.highest / layer.source.highest, 1
    if isinstance(operator, Weighted):
        gain /= max(np.linalg.norm(weight_rows(layer, weights)) / np.sqrt(channels), 1)
        count = 1 if operator.granularity == "per_tensor" else channels
    elif operator.sum_limit:
        gain = (
            (6 if isinstance(operator, LayerNorm) else 1)
            * layer.output.highest
            / operator.sum_limit
        )
    else:
        gain = 1.3 / (operator.time.count * operator.frequency.count)
    gains = gain * random.uniform(0.5, 1.5, count) if layer.weight_bits else np.array([gain])
    skip_gain = 0.0
    if layer.added:
        skip_gain = random.uniform(0.3, 1) * layer.output.highest / layer.added.highest
    return integer_parameters(layer, weights, gains, offsets, skip_gain)


def random_model(graph: Graph, random: np.random.Generator, extreme: bool = False) -> Model:
    parameters = tuple(random_parameters(layer, random, extreme) for layer in graph.layers)
    keywords = graph.labels - 2
    labels = (*(f"word{number}" for number in range(keywords)), "unknown", "silence")
    detector = Detector(thresholds=(HALF_SCORE,) * keywords, hold_off_steps=3, warm_up_steps=1)
    return Model(graph, parameters, labels, detector)


def plan_preferring(kernels: Sequence[Kernel], graph: Graph, core: Core) -> Plan:
    """Each layer gets the first of `kernels` that applies, even where another is quicker."""

    def first_that_applies(layer: Layer) -> tuple[Call, ...]:
        return next(options(layer, (*kernels, *KERNELS[core])))

    return make_plan(graph, core, kernels=[first_that_applies])


def files_of(model: Model, plan: Plan, block_hops: int = 1) -> dict[str, str]:
    library = Library(model, plan, block_hops)
    return image_files(library, chip_of(plan.core), oversized=True)


def is_sparse(kernel: Kernel) -> bool:
    return getattr(kernel, "func", kernel).__module__ == sparse.__name__


def parameter_bytes(image: Image, layers: Iterable[str]) -> int:
    """Of their weights, indices, scales, biases and descriptions, as linked."""
    prefixes = tuple(f"{name}_" for name in layers)
    return sum(each.size for name, each in image.symbols.items() if name.startswith(prefixes))
