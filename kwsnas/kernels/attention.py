"""The kernels of layer norm and attention."""

import numpy as np

from kwsnas.graph.attention import Attention, LayerNorm
from kwsnas.graph.graph import Layer
from kwsnas.kernels.call import Call, Table, Trained
from kwsnas.kernels.layout import width, words


def norm(layer: Layer) -> tuple[Call, ...] | None:
    if not isinstance(layer.operator, LayerNorm):
        return None
    channels, bits = layer.source.channels, layer.source.bits
    fields, work = {"channels": channels, "bits": bits}, {"calls": 1, f"codes{bits}": channels}
    return (Call("kws_norm", "kws_norm.c", "kws_norm_t", fields, work, width(layer.output)),)


def attend(layer: Layer) -> tuple[Call, ...] | None:
    if not isinstance(operator := layer.operator, Attention):
        return None
    heads, context, size = operator.heads, operator.context, operator.head_size(layer.source)
    fields: dict[str, int | Table | Trained] = {
        "age_biases": Table(np.int16, heads * context, lambda values: values["age_biases"]),
        "heads": heads,
        "head_size": size,
        "context": context,
        "score_multiplier": Trained("score_multiplier", size=2),
        "score_shift": Trained("score_shift", size=2),
    }
    work = {
        "calls": 1,
        "heads": heads,
        "channels": heads * size,
        "scores": heads * context,
        "products": heads * context * size,
    }
    call = Call(
        "kws_attend",
        "kws_attend.c",
        "kws_attend_t",
        fields,
        work,
        writes_words=width(layer.output) + context,
        arguments=("input", "output", "state"),
        state_words=1 + words(2 * heads * size * context),
    )
    return (call,)
