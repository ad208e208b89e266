"""What each format of weights costs on each core, emulated on one layer with random weights.

python -m benchmarks.formats [CORE...]
"""

import argparse
from bisect import bisect_left
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from benchmarks.designs import files_of, is_sparse, parameter_bytes, random_model
from kwsnas.device.emulators import board_for
from kwsnas.device.measure import measure
from kwsnas.graph.frontend import FEATURE_ZERO, FrontEnd
from kwsnas.graph.graph import Graph, Layer
from kwsnas.graph.operator import Frame, Taps
from kwsnas.graph.operators import BLOCK_SHAPES, KEPT_IN_STEPS_OF, Convolution, Pattern
from kwsnas.kernels.call import Call
from kwsnas.kernels.catalogue import KERNELS, options
from kwsnas.plan import make_plan, routines
from kwsnas.spec.cores import Core

FRONT_END = FrontEnd(sample_rate_hz=16000, window_ms=32, hop_ms=32, bands=64)
SQUARE = Convolution(channels=64)
LONG = Convolution(channels=64, time=Taps.causal(8))
"""512 inputs, so that the largest group still divides it."""
DENSE: dict[str, tuple[Convolution, dict[str, Any], int]] = {
    "int4": (SQUARE, {"weight_bits": 4}, 8),
    "int16 weights": (SQUARE, {"weight_bits": 16}, 8),
    "int16 activations": (SQUARE, {"output_bits": 16}, 16),
    "Per tensor": (SQUARE, {"granularity": "per_tensor"}, 8),
    **{f"Groups of {n}": (LONG, {"granularity": f"group_{n}"}, 8) for n in (32, 64, 128, 256)},
}
SPARSE: list[tuple[Pattern, int]] = [*((each, 8) for each in BLOCK_SHAPES), ("output_blocks", 4)]


class Cost(NamedTuple):
    cycles: int
    size: int


@cache
def emulated(core: Core, layer: Convolution | None, input_bits: int) -> Cost:
    """A network with this layer in the middle. A pruned one is stored sparse, come what may."""
    graph = Graph(FRONT_END, Frame(1, 64, FEATURE_ZERO))
    graph = graph.then("before", replace(SQUARE, output_bits=input_bits))
    graph = graph.then("measured", layer) if layer else graph
    graph = graph.then("after", Convolution(channels=3, relu=False))
    plan = make_plan(graph, core)
    if layer and layer.kept_blocks:
        plan = make_plan(graph, core, kernels=[partial(sparse_or_quickest, core)])
    model = random_model(graph, np.random.default_rng(0))
    board = board_for(files_of(model, plan), core, graph)
    measured = measure(board, model, routines.network_functions(plan), seconds=0.1)
    if measured.mismatch:
        raise SystemExit(f"{layer} on {core}: {measured.mismatch}")
    return Cost(measured.usage.network_cycles_per_step, parameter_bytes(board.image, ["measured"]))


def sparse_or_quickest(core: Core, layer: Layer) -> tuple[Call, ...]:
    sparse = options(layer, filter(is_sparse, KERNELS[core]))
    alone = Graph(FRONT_END, layer.source, (layer,))
    return next(sparse, tuple(step.call for step in make_plan(alone, core).layers[0].sums))


def cost(core: Core, layer: Convolution, input_bits: int = 8) -> Cost:
    whole, without = (emulated(core, each, input_bits) for each in (layer, None))
    return Cost(whole.cycles - without.cycles, whole.size)


def against_int8(core: Core, layer: Convolution, change: dict[str, Any], input_bits: int) -> str:
    changed, plain = cost(core, replace(layer, **change), input_bits), cost(core, layer)
    return ", ".join(f"{new / old - 1:+.0%}" for new, old in zip(changed, plain, strict=True))


def pays_from(core: Core, pattern: Pattern, bits: int) -> str:
    """The least sparsity that beats the dense layer of the same bits."""
    dense = replace(SQUARE, pattern=pattern, weight_bits=bits)
    blocks, step = dense.blocks(Frame(1, 64, 0)), KEPT_IN_STEPS_OF[pattern]
    counts, cells = range(blocks - step, 0, -step), []
    for figure, most in enumerate(cost(core, dense)):

        def is_less(kept: int, figure: int = figure, most: float = most) -> bool:
            return cost(core, replace(dense, kept_blocks=kept))[figure] < most

        index = bisect_left(counts, True, key=is_less)
        cells.append(f"{1 - counts[index] / blocks:.0%}" if index < len(counts) else "never")
    return ", ".join(cells)


def column(core: Core) -> list[str]:
    plain = cost(core, SQUARE)
    return [
        core.value.removeprefix("cortex-").replace("plus", "+").upper(),
        f"{plain.cycles:,}, {plain.size:,}",
        *(against_int8(core, *each) for each in DENSE.values()),
        *(pays_from(core, *each) for each in SPARSE),
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cores", type=Core, nargs="*", default=list(Core))
    titles = ["Cycles, bytes", "int8, dense", *DENSE]
    titles += [f"int{bits} `{pattern}` pays from" for pattern, bits in SPARSE]
    with ProcessPoolExecutor() as pool:
        header, *rows = zip(titles, *pool.map(column, parser.parse_args().cores), strict=True)
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |")
