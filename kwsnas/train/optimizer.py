"""Muon for the matrices, AdamW for the rest.

Neighbouring bands and frames are so alike that plain gradients crawl along most directions of a
weight matrix. Orthogonalised updates move all directions equally. torch's own Muon takes only
2-D parameters and works in bfloat16, which most CPUs emulate slowly.
"""

from typing import Any

import torch
from torch import Tensor

from kwsnas.graph.operators import Convolution
from kwsnas.train.faces import WeightedFace
from kwsnas.train.network import Network

_MOMENTUM = 0.9
_MATRIX_RATE = 0.04
_MATRIX_DECAY = 0.05
_OTHER_RATE = 0.02
_STEP_RATE = 0.01
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


class Optimizer:
    def __init__(self, network: Network) -> None:
        self._matrices = [
            face.weight
            for face in network.faces[:-1]
            if isinstance(face, WeightedFace) and isinstance(face.operator, Convolution)
        ]
        self._momenta = [torch.zeros_like(matrix) for matrix in self._matrices]
        others = [p for p in network.parameters() if all(p is not m for m in self._matrices)]
        steps = [p for name, p in network.named_parameters() if ".log_" in name]
        groups: list[dict[str, Any]] = [
            {"params": [p for p in others if all(p is not step for step in steps)]},
            {"params": steps, "weight_decay": 0},
        ]
        self._adam = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.02, fused=True)

    @torch.no_grad()
    def step(self, share_of_rate: float) -> None:
        """Applies the gradients, and clears them."""
        for group, rate in zip(self._adam.param_groups, (_OTHER_RATE, _STEP_RATE), strict=True):
            group["lr"] = rate * share_of_rate
        self._adam.step()
        self._adam.zero_grad()
        rate = _MATRIX_RATE * share_of_rate
        for matrix, momentum in zip(self._matrices, self._momenta, strict=True):
            assert matrix.grad is not None
            momentum.lerp_(matrix.grad, 1 - _MOMENTUM)
            direction = _orthogonalised(matrix.grad.lerp(momentum, _MOMENTUM).flatten(1))
            matrix.mul_(1 - rate * _MATRIX_DECAY).sub_(direction.view(matrix.shape), alpha=rate)
            matrix.grad = None


def _orthogonalised(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T).T.contiguous()
    linear, cubic, quintic = _NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=linear)
    return matrix
