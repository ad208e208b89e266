"""The faces of layer norm and attention."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from kwsnas.graph.attention import ATTENTION_SUM_STEP, NORM_SUM_STEP, Attention
from kwsnas.graph.graph import Layer
from kwsnas.graph.operator import Parameters
from kwsnas.graph.softmax import LOGIT_STEP
from kwsnas.train.face import UnweightedFace
from kwsnas.train.rounding import rounded

_LARGEST_LOGIT = 2**15 - 1
_NEVER = -1e4


class NormFace(UnweightedFace):
    def affine(self, values: Tensor) -> Tensor:
        return functional.layer_norm(values, values.shape[-1:])

    def sum_step(self, input_step: float) -> float:
        return NORM_SUM_STEP


class AttentionFace(UnweightedFace):
    """Works on stretches of `context` queries, each against its own keys and those before."""

    def __init__(self, layer: Layer) -> None:
        super().__init__(layer)
        assert isinstance(layer.operator, Attention)
        self.operator, self._size = layer.operator, layer.operator.head_size(layer.source)
        heads, context = layer.operator.heads, layer.operator.context
        # At first, each head looks twice as far back as the one before.
        ages = torch.arange(context).flip(0)
        self.age_biases = nn.Parameter(-ages / 2.0 ** torch.arange(1, heads + 1)[:, None])
        places = torch.arange(2 * context) - torch.arange(1, context + 1)[:, None]
        places[(places < 0) | (places >= context)] = context
        self._places = nn.Buffer(places, persistent=False)

    def affine(self, values: Tensor) -> Tensor:
        (batch, frames), heads, context = values.shape[:2], *self.age_biases.shape
        padded = functional.pad(values.flatten(2), (0, 0, context, -frames % context))
        parts = padded.view(batch, -1, context, heads, 3, self._size).permute(4, 0, 1, 3, 2, 5)
        queries, *others = parts.unbind()
        keys, contents = (torch.cat([x[:, :-1], x[:, 1:]], dim=3) for x in others)
        scores = self._as_logits(queries[:, 1:] / math.sqrt(self._size) @ keys.mT)
        biases = functional.pad(self._as_logits(self.age_biases), (0, 1), value=_NEVER)
        mixed = (scores + biases[:, self._places]).softmax(dim=-1) @ contents
        return mixed.transpose(2, 3).reshape(batch, -1, 1, heads * self._size)[:, :frames]

    def _as_logits(self, values: Tensor) -> Tensor:
        if self.log_step is None:
            return values
        return LOGIT_STEP * rounded(values / LOGIT_STEP, -_LARGEST_LOGIT, _LARGEST_LOGIT)

    def sum_step(self, input_step: float) -> float:
        return ATTENTION_SUM_STEP * input_step

    def own_integers(self, input_step: float) -> Parameters:
        gain = input_step**2 / math.sqrt(self._size) / LOGIT_STEP
        biases = np.rint(self._as_logits(self.age_biases).numpy(force=True) / LOGIT_STEP)
        scale = self.operator.score_scale(self.layer.source, gain)
        return {"age_biases": biases.astype(np.int16), **scale}
