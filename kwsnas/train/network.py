"""A Graph as a torch module."""

import torch
from torch import Tensor, nn

from kwsnas.graph.detector import LOGIT_STEP
from kwsnas.graph.graph import Graph
from kwsnas.graph.operator import Parameters
from kwsnas.graph.operators import Convolution
from kwsnas.train.faces import FACES

FEATURE_STEP = 1 / 32
_CLIPPED_SHARE = 2e-5


class Network(nn.Module):
    def __init__(self, graph: Graph, dropout: float = 0) -> None:
        super().__init__()
        self.graph, self.dropout = graph, nn.Dropout(dropout)
        self.faces = [FACES[type(layer.operator)](layer) for layer in graph.layers]
        self.registered = nn.ModuleList(self.faces)

    def forward(self, codes: Tensor) -> Tensor:
        """[batch, frames, features] of codes, to [batch, steps, labels] of logits."""
        return self.tensors(codes)[-1][:, :, 0]

    def tensors(self, codes: Tensor) -> list[Tensor]:
        """The output of every layer. A window model takes one window, and gives one step."""
        graph, features = self.graph, self.graph.features
        values = (codes.float() - features.zero) * FEATURE_STEP
        tensors = [values.reshape(*codes.shape[:2], features.positions, features.channels)]
        for index, face in enumerate(self.faces):
            skip = None
            if (source := face.layer.skip) is not None:
                stride = graph.stride_between(source, index)
                skip = tensors[source][:, stride - 1 :: stride]
            output, operator = face(tensors[-1], skip), face.layer.operator
            mixes = isinstance(operator, Convolution) and operator.relu
            tensors.append(self.dropout(output) if mixes else output)
        return tensors[1:]

    @torch.no_grad()
    def quantize(self, codes: Tensor) -> None:
        """Sets each layer's output step from what these inputs make of it."""
        self.eval()
        for face, values in zip(self.faces[:-1], self.tensors(codes), strict=False):
            sizes = values.abs().flatten()
            largest = sizes.topk(1 + int(_CLIPPED_SHARE * len(sizes))).values[-1].item()
            face.quantize(max(largest, 1e-3) / (face.layer.output.highest - face.layer.output.zero))
        self.faces[-1].quantize(LOGIT_STEP)

    @torch.no_grad()
    def clipped_share(self, codes: Tensor) -> float:
        """Of the quantized values inside the network, those at the far ends of their range."""
        clipped = total = 0
        for face, values in zip(self.faces[:-1], self.tensors(codes), strict=False):
            assert face.step is not None
            clipped += int(
                (
                    values.abs() / face.step
                    > face.layer.output.highest - face.layer.output.zero - 0.5
                ).sum()
            )
            total += values.numel()
        return clipped / total

    def integers(self) -> tuple[Parameters, ...]:
        steps = [FEATURE_STEP, *(face.step or 0.0 for face in self.faces)]
        layers = self.graph.layers
        return tuple(
            face.integers(steps[index], 0.0, 0)
            if (skip := face.layer.skip) is None
            else face.integers(steps[index], steps[skip], layers[skip].source.zero)
            for index, face in enumerate(self.faces)
        )
