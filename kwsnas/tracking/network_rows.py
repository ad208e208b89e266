"""A network in words, a row for each layer."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from kwsnas.cost.usage import Share
from kwsnas.graph.graph import Graph, Layer
from kwsnas.graph.operator import Frame
from kwsnas.graph.operators import Convolution
from kwsnas.spec.units import format_bytes, format_hertz


class Row(NamedTuple):
    name: str
    operation: str
    output: str
    weights: str
    kernel: str
    sram: str
    flash: str


def network_rows(graph: Graph, shares: Sequence[Share]) -> list[Row]:
    by_part = {share.part: share for share in shares}

    def row(name: str, operation: str, output: Frame, weights: str = "") -> Row:
        share = by_part[name]
        sizes = (format_bytes(size) for size in (share.sram_bytes, share.flash_bytes))
        return Row(name, operation, _shape(output), weights, share.kernel or "", *sizes)

    rows = [row("front end", _front_end(graph), graph.features)]
    if graph.energy_gate:
        rows.append(row("energy gate", "skips the FFT and the network in quiet", graph.features))
    if replay := graph.replay:
        replayed = f"replays {replay.count} frames after every {replay.stride}"
        rows.append(row("window", replayed, graph.features))
    rows += (row(x.name, _operation(graph, x), x.output, _weights(x)) for x in graph.layers)
    return rows


def _front_end(graph: Graph) -> str:
    front_end = graph.front_end
    steps = [
        format_hertz(front_end.sample_rate_hz),
        "high-pass" * front_end.high_pass,
        f"{front_end.window_ms:g} ms every {front_end.hop_ms:g} ms",
        f"{front_end.bands} mel bands",
        "level tracking" * front_end.level_tracking,
        f"{front_end.mfcc} MFCCs" if front_end.mfcc else "",
    ]
    return ", ".join(filter(None, steps))


def _operation(graph: Graph, layer: Layer) -> str:
    operator = layer.operator
    time, frequency = operator.time, operator.frequency
    text = re.sub(r"(?<=.)(?=[A-Z])", " ", type(operator).__name__).lower()
    if operator.weight_shape(layer.source) or time.count * frequency.count > 1:
        text += f" {time.count}\N{MULTIPLICATION SIGN}{frequency.count}"
    if time.stride * frequency.stride > 1:
        text += f", stride {time.stride}\N{MULTIPLICATION SIGN}{frequency.stride}"
    if time.dilation > 1:
        text += f", dilation {time.dilation}"
    if layer.skip is not None:
        text += (
            f", {'plus' if layer.added else 'with'} the input of {graph.layers[layer.skip].name}"
        )
    return text


def _shape(frame: Frame) -> str:
    positions = f"{frame.positions}\N{MULTIPLICATION SIGN}" * (frame.positions > 1)
    return f"{positions}{frame.channels}{', 16 bits' * (frame.bits == 16)}"


def _weights(layer: Layer) -> str:
    operator = layer.operator
    if not (layer.weights and layer.weight_bits):
        return ""
    text = f"{layer.weights:,}\N{NO-BREAK SPACE}int{layer.weight_bits}"
    if isinstance(operator, Convolution) and operator.kept_blocks:
        text += f", {1 - operator.kept_blocks / operator.blocks(layer.source):.0%} pruned"
    return text
