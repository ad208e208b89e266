"""Muon for the matrices, AdamW for the rest.

Neighbouring bands and frames are so alike that plain gradients crawl along most directions of a
weight matrix. Orthogonalised updates move all directions equally. torch's own Muon takes only
2-D parameters and works in bfloat16, which most CPUs emulate slowly; and any of its optimizers
first spends seconds on importing its compiler.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor

from kwsnas.graph.operators import Convolution
from kwsnas.train.linear_faces import WeightedFace
from kwsnas.train.network import Network

_MOMENTUM, _SQUARES_MOMENTUM = 0.9, 0.98
_MATRIX_RATE, _MATRIX_DECAY = 0.04, 0.05
_OTHER_RATE, _OTHER_DECAY = 0.02, 0.02
_STEP_RATE = 0.01
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


class Optimizer:
    def __init__(self, network: Network) -> None:
        by_shape: dict[torch.Size, list[Tensor]] = defaultdict(list)
        for face in network.faces[:-1]:
            if isinstance(face, WeightedFace) and isinstance(face.operator, Convolution):
                by_shape[face.weight.shape].append(face.weight)
        matrices = {id(matrix) for alike in by_shape.values() for matrix in alike}
        rest = {n: p for n, p in network.named_parameters() if p.requires_grad}
        steps = [p for name, p in rest.items() if ".log_" in name]
        others = [p for name, p in rest.items() if ".log_" not in name and id(p) not in matrices]
        self._rules = [*map(_Muon, by_shape.values()), _AdamW(others, _OTHER_RATE, _OTHER_DECAY)]
        if steps:
            self._rules.append(_AdamW(steps, _STEP_RATE, 0))

    @torch.no_grad()
    def step(self, share_of_rate: float) -> None:
        """Applies the gradients, and clears them."""
        for rule in self._rules:
            rate = share_of_rate * rule.rate
            rule.values.mul_(1 - rate * rule.decay).sub_(rule.direction(), alpha=rate)
            rule.gradients.zero_()


class _Rule(ABC):
    """Moves its parameters into one tensor: they are so small that each call costs the same."""

    def __init__(self, parameters: Sequence[Tensor], rate: float, decay: float) -> None:
        self.rate, self.decay = rate, decay
        self.values = torch.cat([each.detach().flatten() for each in parameters])
        self.gradients, self.momenta = torch.zeros_like(self.values), torch.zeros_like(self.values)
        sizes = [each.numel() for each in parameters]
        parts = zip(
            parameters,
            torch.split(self.values, sizes),
            torch.split(self.gradients, sizes),
            strict=True,
        )
        for parameter, values, gradients in parts:
            parameter.data, parameter.grad = values.view_as(parameter), gradients.view_as(parameter)

    @abstractmethod
    def direction(self) -> Tensor: ...


class _Muon(_Rule):
    def __init__(self, matrices: Sequence[Tensor]) -> None:
        super().__init__(matrices, _MATRIX_RATE, _MATRIX_DECAY)
        self._shape = len(matrices), len(matrices[0]), -1

    def direction(self) -> Tensor:
        self.momenta.lerp_(self.gradients, 1 - _MOMENTUM)
        ahead = self.gradients.lerp(self.momenta, _MOMENTUM)
        return _orthogonalised(ahead.view(self._shape)).flatten()


class _AdamW(_Rule):
    def __init__(self, parameters: Sequence[Tensor], rate: float, decay: float) -> None:
        super().__init__(parameters, rate, decay)
        self._squares, self._steps = torch.zeros_like(self.values), 0

    def direction(self) -> Tensor:
        self._steps += 1
        self.momenta.lerp_(self.gradients, (1 - _MOMENTUM) / (1 - _MOMENTUM**self._steps))
        share = (1 - _SQUARES_MOMENTUM) / (1 - _SQUARES_MOMENTUM**self._steps)
        self._squares.lerp_(self.gradients.square(), share)
        return self.momenta / self._squares.sqrt().add_(1e-8)


def _orthogonalised(matrices: Tensor) -> Tensor:
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT).mT
    linear, cubic, quintic = _NEWTON_SCHULZ
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = torch.bmm(matrices, matrices.mT)
        polynomial = torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrices = torch.baddbmm(matrices, polynomial, matrices, beta=linear)
    return matrices
