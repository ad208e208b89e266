"""Rounding that gradients pass through, with steps that are learned (Esser and others, 2020)."""

import numpy as np
import torch
from torch import Tensor, nn

from kwsnas.graph.graph import Layer
from kwsnas.graph.operator import Parameters
from kwsnas.graph.operators import GROUP_SCALE_SHIFT, Convolution, Weighted
from kwsnas.graph.scaling import largest_weight_total

_TINY = 1e-8
_FULL_SCALE = 2**GROUP_SCALE_SHIFT
_FIRST_CLIPPINGS = torch.linspace(1, 0.4, 25)


def rounded(values: Tensor, lowest: float, highest: float) -> Tensor:
    clipped = values.clamp(lowest, highest)
    # Behind autograd's back, so that the gradient passes straight through the rounding.
    clipped.data.round_()
    return clipped


class WeightRounding(nn.Module):
    """Each step is learned as a multiple of the RMS of its weights.

    So it keeps pace while they grow or shrink, and when a batch norm is folded into them.
    """

    def __init__(self, layer: Layer, weight: Tensor) -> None:
        super().__init__()
        assert isinstance(layer.operator, Weighted)
        self._layer, self._operator = layer, layer.operator
        groups = np.zeros(weight[0].numel(), np.int64)
        if isinstance(layer.operator, Convolution) and layer.group_size:
            groups = layer.operator.groups(layer.source.channels).ravel()
        self._groups = nn.Buffer(torch.as_tensor(groups, device=weight.device), persistent=False)
        self._group_count = int(groups[-1]) + 1
        self.log_ratio = nn.Parameter(self._least_error_ratios(weight.detach().flatten(1)).log())

    def forward(self, weight: Tensor) -> Tensor:
        integers, steps, scales = self._parts(weight.flatten(1))
        return (integers * self._spread(steps * scales)).view(weight.shape)

    def integers(self, weight: Tensor) -> tuple[Parameters, Tensor]:
        """With the real value of a weight of 1, for each channel or for all."""
        integers, steps, scales = self._parts(weight.flatten(1))
        whole = integers.view(weight.shape).numpy(force=True)
        arrays = {"weights": whole.astype(self._operator.weight_dtype)}
        if self._layer.group_size:
            arrays["group_scales"] = (_FULL_SCALE * scales).numpy(force=True).astype(np.uint8)
        return arrays, steps.flatten()

    def _parts(self, rows: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The integers, the step of each channel, and each group's share of that step."""
        largest = self._operator.largest_weight
        wanted = self._rms(rows.detach()) * self.log_ratio.exp()
        steps, scales = wanted.amax(dim=1, keepdim=True), rows.new_ones(1, 1)
        if largest * rows.shape[1] > (total := largest_weight_total(self._layer)):
            sides = torch.maximum(rows.relu().sum(dim=1), (-rows).relu().sum(dim=1)).detach()
            least = (sides / (total - rows.shape[1])).view(len(steps), -1).amax(dim=1, keepdim=True)
            steps = torch.maximum(steps, least)
        if self._layer.group_size:
            scales = rounded(_FULL_SCALE * wanted / steps, 1, _FULL_SCALE) / _FULL_SCALE
        return rounded(rows / self._spread(steps * scales), -largest, largest), steps, scales

    def _spread(self, by_group: Tensor) -> Tensor:
        return by_group[:, self._groups] if self._layer.group_size else by_group

    def _pooled(self, values: Tensor, how: str) -> Tensor:
        """Over the weights that share a step: [channels or 1, groups]."""
        pooled = values.new_zeros(len(values), self._group_count)
        pooled.scatter_reduce_(1, self._groups.expand_as(values), values, how, include_self=False)
        if self._operator.granularity == "per_tensor":
            pooled = getattr(pooled, how)(dim=0, keepdim=True)
        return pooled

    def _rms(self, rows: Tensor) -> Tensor:
        return self._pooled(rows.square(), "mean").sqrt().clamp(min=_TINY)

    def _least_error_ratios(self, rows: Tensor) -> Tensor:
        largest = self._operator.largest_weight
        unclipped = self._pooled(rows.abs(), "amax").clamp(min=_TINY) / largest

        def error(steps: Tensor) -> Tensor:
            kept = rounded(rows / steps, -largest, largest) * steps
            return self._pooled((kept - rows).square(), "mean")

        clippings = _FIRST_CLIPPINGS.to(rows.device)
        errors = torch.stack([error(self._spread(each * unclipped)) for each in clippings])
        return clippings[errors.argmin(dim=0)] * unclipped / self._rms(rows)
