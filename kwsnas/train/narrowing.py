"""Pruning whole channels: the network is rebuilt without those that matter least to the loss."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import pairwise

import torch
from torch import Tensor

from kwsnas.graph.graph import Graph, Layer
from kwsnas.graph.operators import Convolution
from kwsnas.train.lessons import Loss
from kwsnas.train.network import Network


def narrowed(network: Network, graph: Graph, lessons: Iterable[tuple[Tensor, Loss]]) -> Network:
    """`graph` is the network's, with fewer channels."""
    orders = _orders(network.graph, _worths(network, lessons))
    narrow = Network(graph, network.dropout.p).to(network.device)
    outputs = torch.arange(graph.features.channels)
    for layer, old, new in zip(graph.layers, network.faces, narrow.faces, strict=True):
        inputs, kept = outputs, old.state_dict()
        if layer.name in orders:
            outputs = orders[layer.name][: layer.output.channels]
        elif layer.output.channels != layer.source.channels:
            outputs = torch.arange(layer.output.channels)
        if layer.weight_bits:
            kept = {name: each[outputs] if each.dim() else each for name, each in kept.items()}
        if layer.name in orders:
            kept["weight"] = kept["weight"][..., inputs]
        new.load_state_dict(kept)
    return narrow


def _worths(network: Network, lessons: Iterable[tuple[Tensor, Loss]]) -> dict[str, Tensor]:
    """To first order, what the loss would change by without each output channel."""
    layers = {n: x for n, x in enumerate(network.graph.layers) if _may_narrow(x)}
    worths = {layer.name: torch.zeros(layer.output.channels) for layer in layers.values()}
    for codes, judge in lessons:
        tensors = network.tensors(codes)
        outputs = [tensors[index] for index in layers]
        gradients = torch.autograd.grad(judge(tensors[-1][:, :, 0]), outputs)
        for name, values, gradient in zip(worths, outputs, gradients, strict=True):
            worths[name] += (values.detach() * gradient).abs().sum(dim=(0, 1, 2)).cpu()
    return worths


def _may_narrow(layer: Layer) -> bool:
    return isinstance(layer.operator, Convolution) and "channels" not in layer.operator.fixed


def _orders(graph: Graph, worths: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """For each convolution, its channels from the most valuable down.

    Those that skip connections add together share one order, in which the channels that all of
    them have come first. The sums then still line up, wherever each is cut off.
    """
    chains: dict[str, list[str]] = defaultdict(list)
    chain_of_input = [""]
    for layer in graph.layers[:-1]:
        chain = chain_of_input[-1]
        if _may_narrow(layer):
            chain = layer.name if layer.skip is None else chain_of_input[layer.skip]
            chains[chain].append(layer.name)
        chain_of_input.append(chain)
    orders = {name: torch.arange(channels) for name, channels in graph.widths.items()}
    for names in chains.values():
        own = [worths[name] / worths[name].sum().clamp(min=1e-12) for name in names]
        total = torch.nn.utils.rnn.pad_sequence(own).sum(dim=1)
        tiers = pairwise(sorted({0, *map(len, own)}))
        order = torch.cat([low + total[low:high].argsort(descending=True) for low, high in tiers])
        orders |= dict.fromkeys(names, order)
    return orders
