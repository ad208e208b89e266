"""Pruning weights: which to keep, and how much each layer suffers from it."""

import copy
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from kwsnas.graph.operators import BLOCK_SHAPES, Convolution
from kwsnas.train.linear_faces import WeightedFace
from kwsnas.train.network import Network

Damage = Mapping[str, Mapping[int, float]]
"""By layer and by blocks kept, how far the scores move."""


def prune(network: Network, kept_blocks: Mapping[str, int], progress: float) -> None:
    """Quickly at first, while much is redundant; at a progress of 1, down to `kept_blocks`."""
    for name, kept in kept_blocks.items():
        face = network.weighted[name]
        assert isinstance(face.operator, Convolution)
        spare = face.operator.blocks(face.layer.source) - kept
        face.mask = _strongest(face, kept + round(spare * (1 - progress) ** 3))


@torch.no_grad()
def damage(network: Network, options: Mapping[str, Sequence[int]], codes: Tensor) -> Damage:
    """Prunes one layer at a time. Batch norms follow the batch, as they would in training."""
    probe = copy.deepcopy(network)
    probe.dropout.eval()
    whole = probe(codes).log_softmax(dim=-1)
    found: dict[str, dict[int, float]] = {name: {} for name in options}
    for name, counts in options.items():
        face = probe.weighted[name]
        for kept in counts:
            face.mask = _strongest(network.weighted[name], kept)
            moved = probe(codes).log_softmax(dim=-1)
            found[name][kept] = float((whole.exp() * (whole - moved)).sum(dim=-1).mean())
        face.mask = None
    return found


@torch.no_grad()
def _strongest(face: WeightedFace, kept: int) -> Tensor:
    """A mask in which each output keeps that many blocks."""
    assert isinstance(face.operator, Convolution)
    outputs, inputs = BLOCK_SHAPES[face.operator.pattern]
    weight, blocks = face.kept_weight(), face.operator.blocks(face.layer.source)
    if face.norm:  # which undoes the size of a row, and then gives it its own
        weight = weight * (face.norm.weight / weight.flatten(1).norm(dim=1)).view(-1, 1, 1, 1)
    padding = (0, -weight.shape[3] % inputs, 0, 0, 0, 0, 0, -len(weight) % outputs)
    padded = functional.pad(weight, padding)
    strengths = padded.reshape(-1, outputs, blocks, inputs).square().sum(dim=(1, 3))
    chosen = torch.zeros_like(strengths).scatter_(1, strengths.topk(kept).indices, 1)
    mask = chosen.repeat_interleave(outputs, 0).repeat_interleave(inputs, 1).view(padded.shape)
    return mask[: len(weight), ..., : weight.shape[3]]
