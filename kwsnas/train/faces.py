"""The trainable face of each operator. Tensors are [batch, frames, positions, channels]."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from kwsnas.graph.graph import Layer
from kwsnas.graph.operator import Operator, Parameters
from kwsnas.graph.operators import Convolution, Depthwise, Mean, Weighted
from kwsnas.graph.scaling import integer_parameters
from kwsnas.train.rounding import WeightRounding, rounded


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
    def affine(self, padded: Tensor) -> Tensor: ...

    @abstractmethod
    def integers(self, input_step: float, skip_step: float) -> Parameters: ...

    def quantize(self, step: float, is_learned: bool = True) -> None:
        self.log_step = nn.Parameter(torch.tensor(math.log(step)), requires_grad=is_learned)

    def forward(self, values: Tensor, skip: Tensor | None = None) -> Tensor:
        time, frequency = self.layer.operator.time, self.layer.operator.frequency
        padding = (0, 0, frequency.before, frequency.after, time.before, time.after)
        values = self.affine(functional.pad(values, padding) if any(padding) else values)
        if skip is not None:
            lacking = values.shape[-1] - skip.shape[-1]
            values = values + (functional.pad(skip, (0, lacking)) if lacking else skip)
        output = self.layer.output
        if self.log_step is None:
            return values if output.zero else values.relu()
        step = self.log_step.exp()
        return step * rounded(values / step, -output.zero, output.highest - output.zero)


class MeanFace(Face):
    def affine(self, padded: Tensor) -> Tensor:
        time = self.layer.operator.time
        images = padded.mean(dim=2, keepdim=True).permute(0, 3, 1, 2)
        return functional.avg_pool2d(images, (time.count, 1), (time.stride, 1)).permute(0, 2, 3, 1)

    def integers(self, input_step: float, skip_step: float) -> Parameters:
        operator = self.layer.operator
        gain = input_step / self.step / (operator.time.count * operator.frequency.count)
        offsets = np.zeros(self.layer.output.channels)
        return integer_parameters(self.layer, {}, np.array([gain]), offsets)


class WeightedFace(Face):
    """A convolution. One that ends in a ReLU trains with batch norm, folded in by `quantize`."""

    def __init__(self, layer: Layer) -> None:
        super().__init__(layer)
        assert isinstance(layer.operator, Weighted)
        self.operator = layer.operator
        shape = layer.operator.weight_shape(layer.source)
        assert shape is not None
        self.weight = nn.Parameter(torch.randn(shape) / math.sqrt(math.prod(shape[1:])))
        self.bias = nn.Parameter(torch.zeros(shape[0]))
        self.norm = nn.BatchNorm1d(shape[0]) if layer.operator.relu else None
        self.mask: Tensor | None = None
        self.rounding: WeightRounding | None = None

    def affine(self, padded: Tensor) -> Tensor:
        weight = self.kept_weight()
        if self.rounding:
            weight = self.rounding(weight)
        values = self._convolve(padded, weight, None if self.norm else self.bias)
        return self.norm(values.flatten(0, 2)).view(values.shape) if self.norm else values

    def _convolve(self, padded: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        time, frequency = self.operator.time, self.operator.frequency
        groups = self.layer.source.channels // weight.shape[-1]
        if groups == time.count == time.stride == frequency.count == frequency.stride == 1:
            return functional.linear(padded, weight.flatten(1), bias)
        images = functional.conv2d(
            padded.permute(0, 3, 1, 2),
            weight.permute(0, 3, 1, 2),
            bias,
            stride=(time.stride, frequency.stride),
            dilation=(time.dilation, 1),
            groups=groups,
        )
        return images.permute(0, 2, 3, 1)

    def kept_weight(self) -> Tensor:
        return self.weight if self.mask is None else self.weight * self.mask

    def round_weights(self) -> None:
        self.rounding = self.rounding or WeightRounding(self.layer, self.kept_weight())

    @torch.no_grad()
    def quantize(self, step: float, is_learned: bool = True) -> None:
        super().quantize(step, is_learned)
        if self.norm:
            assert self.norm.running_var is not None
            assert self.norm.running_mean is not None
            gain = self.norm.weight / (self.norm.running_var + self.norm.eps).sqrt()
            self.weight.mul_(gain.view(-1, 1, 1, 1))
            self.bias.copy_(self.norm.bias - gain * self.norm.running_mean)
            self.norm = None
        self.round_weights()

    @torch.no_grad()
    def integers(self, input_step: float, skip_step: float) -> Parameters:
        assert self.rounding
        weights, steps = self.rounding.integers(self.kept_weight())
        return integer_parameters(
            self.layer,
            weights,
            gains=steps.double().numpy() * input_step / self.step,
            offsets=self.bias.double().numpy() / self.step,
            skip_gain=skip_step / self.step,
        )


FACES: Mapping[type[Operator], Callable[[Layer], Face]] = {
    Convolution: WeightedFace,
    Depthwise: WeightedFace,
    Mean: MeanFace,
}
