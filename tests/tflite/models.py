"""Random models with each thing that the conversion has to map."""

from dataclasses import replace

import numpy as np

from benchmarks.designs import random_model
from kwsnas.graph.operators import Spread
from kwsnas.graph.scaling import integer_parameters
from kwsnas.space.candidate import Candidate
from kwsnas.tflite.rescaling import Affine

FRONT_END = {"sample_rate_hz": 8000, "window_ms": 16, "hop_ms": 10, "bands": 13}
TEMPORAL = {
    "family": "temporal",
    "stem": {"channels": 18},
    "blocks": [
        {"channels": 18, "dilation": 3},
        {"channels": 27, "stride": 2, "kernel": 5, "dilation": 2},
        {"channels": 10, "stride": 3, "kernel": 2},
        {"channels": 12, "kernel": 1, "residual": False},
    ],
}
DS_CNN = {
    "family": "ds_cnn",
    "stem": {"channels": 6, "time_kernel": 5, "band_kernel": 4, "time_stride": 2, "band_stride": 2},
    "blocks": [{"channels": 9, "band_stride": 2}, {"channels": 8, "time_kernel": 1}],
}
BC_RESNET = {
    "family": "bc_resnet",
    "stem": {"channels": 5, "time_stride": 2},
    "blocks": [{"channels": 6, "band_stride": 2}, {"channels": 6, "dilation": 2}, {"channels": 9}],
}
FSMN = {
    "family": "fsmn",
    "blocks": [{"channels": 20, "projection": 7, "taps": 4, "look_ahead": 2, "dilation": 2}] * 2,
}
DESIGNS = {
    "temporal": {"network": TEMPORAL, "smoothing_steps": 3},
    "per tensor": {"network": TEMPORAL, "quantization": {"granularity": "per_tensor"}},
    "int4": {"network": TEMPORAL, "quantization": {"weights": "int4"}},
    "pruned": {"network": TEMPORAL, "sparsity": {"share": 0.6}},
    "gated": {"network": TEMPORAL, "energy_gate": True},
    "ctc": {"network": FSMN, "ctc": {"spellings": {"a": "a a b"}}},
    "streamed": {"network": DS_CNN},
    "window": {"network": DS_CNN | {"window_every_ms": 100}},
    "windows apart": {"network": DS_CNN | {"window_every_ms": 300, "reach_ms": 200}},
    "bc_resnet": {"network": BC_RESNET},
    "fsmn": {"network": FSMN},
}


def graph_of(design):
    return Candidate.model_validate({"front_end": FRONT_END, "classes": 5} | design).graph


def model_of(graph, seed=0, extreme=False):
    """As in a trained model, what is spread over the bands has no bias."""
    model = random_model(graph, np.random.default_rng(seed), extreme)

    def unbiased(layer, parameters):
        if not isinstance(layer.operator, Spread):
            return parameters
        gains, offsets, skip_gain = Affine.of(layer, parameters)
        return integer_parameters(layer, {}, gains[:1], 0 * offsets, skip_gain)

    return replace(model, parameters=tuple(map(unbiased, graph.layers, model.parameters)))
