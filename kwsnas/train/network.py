"""A Graph as a torch module."""

from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from kwsnas.graph.graph import Graph
from kwsnas.graph.operator import Parameters
from kwsnas.graph.operators import Convolution
from kwsnas.graph.softmax import LOGIT_STEP
from kwsnas.train.faces import FACES
from kwsnas.train.linear_faces import WeightedFace
from kwsnas.train.recurrent_faces import CellFace

FEATURE_STEP = 1 / 32
_CLIPPED_SHARE = 2e-5
_WIDE_HEADROOM = 2  # it has bits to spare, and so need never clip


class Network(nn.Module):
    def __init__(self, graph: Graph, dropout: float = 0) -> None:
        super().__init__()
        self.graph, self.dropout = graph, nn.Dropout(dropout)
        self.faces = [FACES[type(layer.operator)](layer) for layer in graph.layers]
        self.registered = nn.ModuleList(self.faces)
        self.weighted = {x.layer.name: x for x in self.faces if isinstance(x, WeightedFace)}

    @property
    def is_quantized(self) -> bool:
        return self.faces[-1].log_step is not None

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def floats(self) -> Parameters:
        """What `load` takes. Pruned weights are zero, and none is rounded."""
        floats: dict[str, NDArray[Any]] = {}
        for face in self.faces:
            own = dict(face.state_dict())
            if isinstance(face, WeightedFace):
                own["weight"] = face.kept_weight()
            floats |= {
                f"{face.layer.name}.{name}": values.numpy(force=True).copy()
                for name, values in own.items()
                if not name.startswith("rounding.")
            }
        return floats

    def load(self, floats: Parameters) -> None:
        for face in self.faces:
            names = {name: f"{face.layer.name}.{name}" for name in face.state_dict()}
            face.load_state_dict({name: torch.tensor(floats[key]) for name, key in names.items()})

    def forward(self, codes: Tensor) -> Tensor:
        """[batch, frames, features] of codes, to [batch, steps, labels] of logits."""
        return self.tensors(codes)[-1].squeeze(2)

    def tensors(self, codes: Tensor) -> list[Tensor]:
        """The output of every layer. A window model takes one window, and gives one step."""
        graph, features = self.graph, self.graph.features
        values = (codes.float() - features.zero).mul_(FEATURE_STEP)
        tensors = [values.reshape(*codes.shape[:2], features.positions, features.channels)]
        for stage in graph.stages:
            *before, face = self.faces[stage]
            if isinstance(face, CellFace):
                tensors += face.loop(tensors[-1], *before)
                continue
            index, skip = stage.start, None
            if (source := face.layer.skip) is not None:
                stride = graph.stride_between(source, index)
                skip = tensors[source][:, stride - 1 :: stride] if stride > 1 else tensors[source]
            output, operator = face(tensors[-1], skip), face.layer.operator
            mixes = isinstance(operator, Convolution) and operator.relu
            tensors.append(self.dropout(output) if mixes and self.dropout.p else output)
        return tensors[1:]

    def round_narrow_weights(self) -> bool:
        """4-bit weights need longer to settle. Says whether there are any.

        One step for a whole tensor has to wait until the batch norm is folded in.
        """
        narrow = [
            face
            for face in self.weighted.values()
            if face.operator.weight_bits == 4
            and not (face.norm and face.operator.granularity == "per_tensor")
        ]
        for face in narrow:
            face.round_weights()
        return bool(narrow)

    @torch.no_grad()
    def quantize(self, codes: Tensor) -> None:
        """Sets each layer's first output step from what these inputs make of it."""
        self.eval()
        for face, values in zip(self.faces[:-1], self.tensors(codes), strict=False):
            sizes, output = values.abs().flatten(), face.layer.output
            if limit := face.layer.operator.output_limit:
                face.quantize(values.new_tensor(limit / output.zero), is_learned=False)
                continue
            largest = sizes.topk(1 + int(_CLIPPED_SHARE * len(sizes))).values[-1]
            largest *= _WIDE_HEADROOM if output.bits == 16 else 1
            face.quantize(largest.clamp(min=1e-3) / (output.highest - output.zero))
        self.faces[-1].quantize(torch.tensor(LOGIT_STEP, device=codes.device), is_learned=False)

    @torch.no_grad()
    def clipped_share(self, codes: Tensor) -> float:
        """Of the quantized values inside the network, those at the far ends of their range."""
        clipped = total = 0
        for face, values in zip(self.faces[:-1], self.tensors(codes), strict=False):
            output = face.layer.output
            if face.layer.operator.output_limit:
                continue  # a gate is meant to saturate
            clipped += int((values.abs() / face.step > output.highest - output.zero - 0.5).sum())
            total += values.numel()
        return clipped / total

    def integers(self) -> tuple[Parameters, ...]:
        steps = [FEATURE_STEP, *(face.step for face in self.faces)]
        return tuple(
            face.integers(step, 0 if face.layer.skip is None else steps[face.layer.skip])
            for face, step in zip(self.faces, steps, strict=False)
        )
