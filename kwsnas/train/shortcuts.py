"""C for the steps that torch is slow at on a CPU. The faces say what each must compute."""

import ctypes
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from kwsnas.codegen.templates import firmware_file
from kwsnas.device.host import load_library
from kwsnas.graph.operator import Operator

_CHANNELS = range(8, 513)
_Shape = ctypes.c_ssize_t * 14


def apply_to(values: Tensor) -> bool:
    return values.is_cpu and values.dtype == torch.float32 and values.shape[-1] in _CHANNELS


def depthwise(operator: Operator, values: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """Of unpadded values."""
    result: Tensor = _Depthwise.apply(values, weight, bias, operator)  # type: ignore[no-untyped-call]
    return result


def normed_relu(norm: nn.BatchNorm1d, values: Tensor, skip: Tensor | None) -> Tensor:
    """Batch norm as in training, plus any skip, then ReLU."""
    result: Tensor = _NormedRelu.apply(values, skip, norm.weight, norm.bias, norm)  # type: ignore[no-untyped-call]
    return result


class _Depthwise(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, values: Tensor, weight: Tensor, bias: Tensor | None, operator: Operator
    ) -> Tensor:
        batch, frames, positions, channels = values.shape
        axes = [
            (inputs, taps.outputs(inputs), taps.count, taps.stride, taps.dilation, taps.before)
            for taps, inputs in ((operator.time, frames), (operator.frequency, positions))
        ]
        shape = _Shape(batch, channels, *axes[0], *axes[1])
        values, taps = values.contiguous(), weight.permute(1, 2, 3, 0).contiguous()
        result = values.new_empty(batch, axes[0][1], axes[1][1], channels)
        offsets = values.new_zeros(channels) if bias is None else bias
        library().kws_depthwise_forward(shape, *addresses(values, taps, offsets, result))
        context.save_for_backward(values, taps)
        context.shape = shape
        return result

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        values, taps = context.saved_tensors
        gradient = gradient.contiguous()
        of_values, of_taps = torch.zeros_like(values), torch.zeros_like(taps)
        library().kws_depthwise_backward(
            context.shape, *addresses(values, taps, gradient, of_values, of_taps)
        )
        of_bias = gradient.sum(dim=(0, 1, 2)) if context.needs_input_grad[2] else None
        return of_values, of_taps.permute(3, 0, 1, 2), of_bias, None


class _NormedRelu(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, values: Tensor, skip: Tensor | None, gamma: Tensor, beta: Tensor, norm: Any
    ) -> Tensor:
        values, skip = values.contiguous(), None if skip is None else skip.contiguous()
        channels = values.shape[-1]
        rows = values.numel() // channels
        result, moments = torch.empty_like(values), values.new_empty(3, channels)
        context.size = ctypes.c_ssize_t(rows), ctypes.c_ssize_t(channels)
        library().kws_norm_forward(
            *context.size,
            *addresses(values, skip, gamma, beta),
            ctypes.c_float(norm.eps),
            *addresses(moments, result),
        )
        mean, variance, _ = moments
        norm.running_mean.lerp_(mean, norm.momentum)
        norm.running_var.lerp_(variance * (rows / max(rows - 1, 1)), norm.momentum)
        context.save_for_backward(values, result, gamma, moments)
        return result

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        values, _, gamma, _ = saved = context.saved_tensors
        gradient = gradient.contiguous()
        of_values, of_skip, of_gamma, of_beta = map(
            torch.empty_like, (values, values, gamma, gamma)
        )
        library().kws_norm_backward(
            *context.size, *addresses(*saved, gradient, of_values, of_skip, of_gamma, of_beta)
        )
        return of_values, of_skip if context.needs_input_grad[1] else None, of_gamma, of_beta, None


def addresses(*tensors: Tensor | None) -> list[ctypes.c_void_p]:
    return [ctypes.c_void_p(None if each is None else each.data_ptr()) for each in tensors]


@cache
def library() -> ctypes.CDLL:
    names = ("kws_lanes.h", "kws_training.c", "kws_training_loop.c")
    flags = ["-fno-math-errno", "-fno-trapping-math"]
    return load_library({name: firmware_file(f"host/{name}") for name in names}, flags)
