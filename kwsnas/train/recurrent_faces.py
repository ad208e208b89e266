"""The faces of a recurrent loop, whose three layers are computed together, frame by frame."""

from abc import abstractmethod

import torch
from torch import Tensor

from kwsnas.graph.graph import Layer
from kwsnas.graph.recurrence import KEEPING_BIAS, MEMORY_LIMIT, OUTPUT_SUM_STEP, Cell
from kwsnas.train import loop_shortcut
from kwsnas.train.face import Face, UnweightedFace
from kwsnas.train.linear_faces import WeightedFace


class OutputFace(UnweightedFace):
    """Is given a cell's outputs, and only rounds them."""

    def affine(self, values: Tensor) -> Tensor:
        return values

    def sum_step(self, input_step: float) -> float:
        return OUTPUT_SUM_STEP


class CellFace(OutputFace):
    def __init__(self, layer: Layer) -> None:
        super().__init__(layer)
        assert isinstance(layer.operator, Cell)
        self.operator = layer.operator

    @abstractmethod
    def advanced(self, state: list[Tensor], own: Tensor, recalled: Tensor) -> list[Tensor]:
        """As its operator's, but with the gates along the last axis."""

    def _kept(self, gate: Tensor) -> Tensor:
        return (gate + KEEPING_BIAS).sigmoid() * (1 - 1 / self.operator.reach)

    def loop(self, own: Tensor, recall: Face, matrix: Face) -> list[Tensor]:
        """The outputs of the loop's three layers."""
        assert isinstance(matrix, WeightedFace)
        weight, units = matrix.weight_in_use().flatten(1), self.layer.output.channels
        if loop_shortcut.applies_to(own, units):
            *inner, outputs = loop_shortcut.loop(self.operator, own, weight, recall, matrix)
            return [*inner, self(outputs)]
        state = [own.new_zeros(len(own), 1, units)] * self.operator.states
        frames = []
        for frame in own.unbind(1):
            recalled = recall(state[0])
            share = matrix.activated(recalled @ weight.T + matrix.bias, None)
            state = self.advanced(state, *(x.view(len(x), 1, units, -1) for x in (frame, share)))
            frames.append((recalled, share, state[0]))
        *inner, outputs = (torch.stack(each, dim=1) for each in zip(*frames, strict=True))
        return [*inner, self(outputs)]


class LstmFace(CellFace):
    def advanced(self, state: list[Tensor], own: Tensor, recalled: Tensor) -> list[Tensor]:
        keep, admit, news, show = (own + recalled).unbind(-1)
        memory = self._kept(keep) * state[1] + admit.sigmoid() * news.tanh()
        memory = memory.clamp(-MEMORY_LIMIT, MEMORY_LIMIT)
        return [show.sigmoid() * memory.tanh(), memory]


class GruFace(CellFace):
    def advanced(self, state: list[Tensor], own: Tensor, recalled: Tensor) -> list[Tensor]:
        keep, heed, _ = (own + recalled).unbind(-1)
        news = (own[..., 2] + heed.sigmoid() * recalled[..., 2]).tanh()
        return [news + self._kept(keep) * (state[0] - news)]
