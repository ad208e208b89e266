"""The faces of the operators whose sums are weighted totals."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from kwsnas.graph.graph import Layer
from kwsnas.graph.operator import Parameters, Taps
from kwsnas.graph.operators import Convolution, Depthwise, Weighted
from kwsnas.graph.scaling import integer_parameters
from kwsnas.train import shortcuts
from kwsnas.train.face import Face, UnweightedFace
from kwsnas.train.rounding import WeightRounding

_BESIDE_THE_OWN_TAP = 0.5


class MeanFace(UnweightedFace):
    def affine(self, values: Tensor) -> Tensor:
        operator = self.layer.operator
        time, positions = operator.time, operator.frequency.count
        if positions == 1 and shortcuts.apply_to(values):
            evenly = values.new_full((values.shape[-1], time.count, 1, 1), 1 / time.count)
            return shortcuts.depthwise(operator, values, evenly, None)
        images = self.padded(values).mean(dim=2, keepdim=True).permute(0, 3, 1, 2)
        return functional.avg_pool2d(images, (time.count, 1), (time.stride, 1)).permute(0, 2, 3, 1)

    def sum_step(self, input_step: float) -> float:
        operator = self.layer.operator
        return input_step / (operator.time.count * operator.frequency.count)


class SpreadFace(UnweightedFace):
    def affine(self, values: Tensor) -> Tensor:
        return values.expand(-1, -1, self.layer.output.positions, -1)

    def sum_step(self, input_step: float) -> float:
        return input_step


class WeightedFace(Face):
    """A convolution. One that ends in a ReLU trains with batch norm, folded in by `quantize`."""

    def __init__(self, layer: Layer) -> None:
        super().__init__(layer)
        assert isinstance(layer.operator, Weighted)
        self.operator = layer.operator
        shape = layer.operator.weight_shape(layer.source)
        assert shape is not None
        self.weight = nn.Parameter(torch.randn(shape) / math.sqrt(math.prod(shape[1:])))
        if isinstance(self.operator, Depthwise) and self.operator.own_tap is not None:
            self.weight.data *= _BESIDE_THE_OWN_TAP
            self.weight.data[:, -1 - self.operator.own_tap, shape[2] // 2] = 1
        self.bias = nn.Parameter(torch.zeros(shape[0]))
        self.norm = nn.BatchNorm1d(shape[0]) if layer.operator.relu else None
        self.mask: Tensor | None
        self.register_buffer("mask", None, persistent=False)
        self.rounding: WeightRounding | None = None

    def affine(self, values: Tensor) -> Tensor:
        weight, bias = self.weight_in_use(), None if self.norm else self.bias
        time, frequency = self.operator.time, self.operator.frequency
        if isinstance(self.operator, Convolution):
            return functional.linear(self._patches(values), weight.flatten(1), bias)
        if shortcuts.apply_to(values):
            return shortcuts.depthwise(self.operator, values, weight, bias)
        images = functional.conv2d(
            self.padded(values).permute(0, 3, 1, 2),
            weight.permute(0, 3, 1, 2),
            bias,
            stride=(time.stride, frequency.stride),
            dilation=(time.dilation, 1),
            groups=len(weight),
        )
        return images.permute(0, 2, 3, 1)

    def _patches(self, values: Tensor) -> Tensor:
        """For each output, its inputs in the order of its weights."""
        time, frequency = self.operator.time, self.operator.frequency
        if time == frequency == Taps():
            return values
        windows = self.padded(values).unfold(1, time.extent, time.stride)[..., :: time.dilation]
        windows = windows.unfold(2, frequency.count, frequency.stride)
        return windows.permute(0, 1, 2, 4, 5, 3).flatten(3).contiguous()

    def activated(self, values: Tensor, skip: Tensor | None) -> Tensor:
        if self.norm and self.training and shortcuts.apply_to(values):
            return shortcuts.normed_relu(self.norm, values, skip)
        if self.norm:
            values = self.norm(values.flatten(0, 2)).view(values.shape)
        return super().activated(values, skip)

    def kept_weight(self) -> Tensor:
        return self.weight if self.mask is None else self.weight * self.mask

    def weight_in_use(self) -> Tensor:
        weight: Tensor = self.rounding(self.kept_weight()) if self.rounding else self.kept_weight()
        return weight

    def round_weights(self) -> None:
        self.rounding = self.rounding or WeightRounding(self.layer, self.kept_weight())

    @torch.no_grad()
    def quantize(self, step: Tensor, is_learned: bool = True) -> None:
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
            gains=steps.cpu().double().numpy() * input_step / self.step,
            offsets=self.bias.cpu().double().numpy() / self.step,
            skip_gain=skip_step / self.step,
        )
