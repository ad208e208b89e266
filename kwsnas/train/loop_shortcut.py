"""C for a recurrent loop on a CPU, where torch would spend its time between the frames."""

import ctypes
from typing import Any

import torch
from torch import Tensor

from kwsnas.graph.recurrence import KEEPING_BIAS, MEMORY_LIMIT, Cell
from kwsnas.train import shortcuts
from kwsnas.train.face import Face
from kwsnas.train.linear_faces import WeightedFace

_FEWEST_UNITS = 8


class _Settings(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_ssize_t) for name in ("frames", "batch", "units", "gates")),
        *((name, ctypes.c_float) for name in ("most_kept", "keeping_bias", "memory_limit")),
        ("recalled", ctypes.c_float * 2),
        ("share", ctypes.c_float * 2),
    )


def applies_to(own: Tensor, units: int) -> bool:
    return own.is_cpu and own.dtype == torch.float32 and units >= _FEWEST_UNITS


def loop(
    cell: Cell, own: Tensor, weight: Tensor, recall: Face, matrix: WeightedFace
) -> list[Tensor]:
    """What is recalled, its share of the gates, and the outputs. Only those have gradients."""
    (batch, frames), units = own.shape[:2], weight.shape[1]
    constants = 1 - 1 / cell.reach, KEEPING_BIAS, MEMORY_LIMIT
    settings = _Settings(frames, batch, units, cell.gates, *constants, _grid(recall), _grid(matrix))
    # The C wants the frames outermost, and each gate's units together.
    recalled, shares, outputs = _Loop.apply(  # type: ignore[no-untyped-call]
        own.reshape(batch, frames, units, -1).permute(1, 0, 3, 2).flatten(2),
        weight.view(units, -1, units).transpose(0, 1).flatten(0, 1),
        matrix.bias.view(units, -1).T.flatten(),
        settings,
    )
    shares = shares.unflatten(2, (-1, units)).mT.flatten(2)
    return [each.transpose(0, 1)[:, :, None] for each in (recalled, shares, outputs)]


def _grid(face: Face) -> tuple[float | None, float]:
    """Its limit, and its step; 0 while it does not round."""
    return face.layer.operator.output_limit, 0 if face.log_step is None else face.step


class _Loop(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, own: Tensor, weight: Tensor, bias: Tensor, settings: _Settings
    ) -> tuple[Tensor, Tensor, Tensor]:
        own, weight, by_input = own.contiguous(), weight.contiguous(), weight.T.contiguous()
        shares, gates = torch.empty_like(own), torch.empty_like(own)
        shape = settings.frames + 1, settings.batch, settings.units
        recalled, outputs, memories = (own.new_zeros(shape) for _ in range(3))
        saved = shares, gates, outputs, memories
        shortcuts.library().kws_loop_forward(
            ctypes.byref(settings), *shortcuts.addresses(own, by_input, bias, recalled, *saved)
        )
        recalled = recalled[:-1]
        context.save_for_backward(recalled, weight, *saved)
        context.settings = settings
        context.mark_non_differentiable(recalled, shares)
        context.set_materialize_grads(False)
        return recalled, shares, outputs[1:]

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        recalled, *saved = context.saved_tensors
        of_outputs = gradients[-1].contiguous()
        of_own, of_shares = torch.empty_like(saved[1]), torch.empty_like(saved[1])
        carried = recalled.new_zeros(2, *recalled.shape[1:])
        shortcuts.library().kws_loop_backward(
            ctypes.byref(context.settings),
            *shortcuts.addresses(*saved, of_outputs, of_own, of_shares, carried),
        )
        of_shares = of_shares.flatten(0, 1)
        return of_own, of_shares.T @ recalled.flatten(0, 1), of_shares.sum(dim=0), None
