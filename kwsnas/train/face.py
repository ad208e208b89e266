"""What the trainable face of any operator is. Tensors are [batch, frames, positions, channels]."""

from abc import ABC, abstractmethod

import numpy as np
from torch import Tensor, nn
from torch.nn import functional

from kwsnas.graph.graph import Layer
from kwsnas.graph.operator import Parameters
from kwsnas.graph.scaling import integer_parameters
from kwsnas.train.rounding import rounded


class Face(nn.Module, ABC):
    """Computes in floats until `quantize`; from then on it rounds as the device will."""

    def __init__(self, layer: Layer) -> None:
        super().__init__()
        self.layer = layer
        self.log_step: nn.Parameter | None = None

    @property
    def step(self) -> float:
        """The real value of one output code."""
        assert self.log_step is not None
        return self.log_step.exp().item()

    @abstractmethod
    def affine(self, values: Tensor) -> Tensor: ...

    @abstractmethod
    def integers(self, input_step: float, skip_step: float) -> Parameters: ...

    def quantize(self, step: Tensor, is_learned: bool = True) -> None:
        self.log_step = nn.Parameter(step.log(), requires_grad=is_learned)

    def forward(self, values: Tensor, skip: Tensor | None = None) -> Tensor:
        if skip is not None and (lacking := self.layer.output.channels - skip.shape[-1]):
            skip = functional.pad(skip, (0, lacking))
        return self.activated(self.affine(values), skip)

    def padded(self, values: Tensor) -> Tensor:
        time, frequency = self.layer.operator.time, self.layer.operator.frequency
        padding = (0, 0, frequency.before, frequency.after, time.before, time.after)
        return functional.pad(values, padding) if any(padding) else values

    def activated(self, values: Tensor, skip: Tensor | None) -> Tensor:
        if skip is not None:
            values = values + skip
        output = self.layer.output
        if self.log_step is None:
            if limit := self.layer.operator.output_limit:
                return values.clamp(-limit, limit)
            return values if output.zero else values.relu()
        step = self.log_step.exp()
        return step * rounded(values / step, -output.zero, output.highest - output.zero)


class UnweightedFace(Face):
    """One scale serves all its channels."""

    @abstractmethod
    def sum_step(self, input_step: float) -> float:
        """The real value of a sum of 1."""

    def own_integers(self, input_step: float) -> Parameters:
        return {}

    def integers(self, input_step: float, skip_step: float) -> Parameters:
        return integer_parameters(
            self.layer,
            self.own_integers(input_step),
            gains=np.array([self.sum_step(input_step) / self.step]),
            offsets=np.zeros(self.layer.output.channels),
            skip_gain=skip_step / self.step if self.layer.added else 0,
        )
