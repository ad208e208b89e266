"""Small, awkward graphs that between them use every operator and kernel."""

import numpy as np

from benchmarks.designs import plan_preferring, random_model, small_network
from kwsnas.families import FAMILIES
from kwsnas.graph.frontend import FEATURE_ZERO, FrontEnd
from kwsnas.graph.graph import Graph
from kwsnas.graph.operator import Frame, Taps
from kwsnas.graph.operators import Convolution, Depthwise, Mean
from kwsnas.kernels.catalogue import KERNELS, options
from kwsnas.space.candidate import Candidate

BANDS = 13
FRONT_END = FrontEnd(sample_rate_hz=8000, window_ms=16, hop_ms=16, bands=BANDS)
ALONG_TIME = Graph(FRONT_END, Frame(1, BANDS, FEATURE_ZERO))
IMAGE = Frame(BANDS, 1, FEATURE_ZERO)
INT4, WIDE = {"weight_bits": 4}, {"output_bits": 16}

GRAPHS = {
    "along time": ALONG_TIME.then("stem", Convolution(channels=7, time=Taps.causal(3, 2)))
    .then("dilated", Depthwise(time=Taps.causal(5, 1, 3), relu=False))
    .then("wider", Convolution(channels=18, granularity="per_tensor"), skip=1)
    .then("strided", Depthwise(time=Taps.causal(2, 3, 2), granularity="per_tensor"))
    .then("narrower", Convolution(channels=5, kept_blocks=3), skip=3)
    .then("pruned", Convolution(channels=8, time=Taps.causal(3, 1, 2), kept_blocks=2))
    .then("one_block", Convolution(channels=8, kept_blocks=1, relu=False), skip=6)
    .then("one_tap", Depthwise(time=Taps.causal(1, 2), relu=False))
    .then("mean", Mean(time=Taps.causal(3)))
    .then("classifier", Convolution(channels=3, relu=False)),
    "image": Graph(FRONT_END, IMAGE, smoothing_steps=3)
    .then("stem", Convolution(channels=6, time=Taps.causal(5, 2), frequency=Taps.same(3, 2, BANDS)))
    .then("even", Depthwise(time=Taps.causal(2), frequency=Taps.same(4, 1, 7), relu=False))
    .then("wider", Convolution(channels=9, kept_blocks=1), skip=1)
    .then("strided", Depthwise(frequency=Taps.same(3, 3, 7)))
    .then("full", Convolution(channels=5, time=Taps.causal(2), frequency=Taps(2), kept_blocks=5))
    .then("mean", Mean(frequency=Taps(2)))
    .then("classifier", Convolution(channels=5, relu=False)),
    "narrow": ALONG_TIME.then(
        "stem", Convolution(channels=20, time=Taps.causal(5, 2), **INT4, granularity="group_32")
    )
    .then("nibbles", Depthwise(time=Taps.causal(5), relu=False, **INT4))
    .then(
        "blocks4", Convolution(channels=22, **INT4, pattern="output_blocks", kept_blocks=7), skip=1
    )
    .then("blocks", Convolution(channels=35, pattern="output_blocks", kept_blocks=10))
    .then("groups", Convolution(channels=17, time=Taps.causal(3), granularity="group_32"))
    .then("singles", Convolution(channels=19, pattern="singles", kept_blocks=5), skip=5)
    .then("many_taps", Depthwise(time=Taps.causal(19), granularity="per_tensor", **INT4))
    .then("classifier", Convolution(channels=5, relu=False, **INT4)),
    "wide": Graph(FRONT_END, IMAGE)
    .then("stem", Convolution(channels=7, time=Taps.causal(3, 2), frequency=Taps(4, 3), **WIDE))
    .then("wide8", Depthwise(time=Taps.causal(3), frequency=Taps.same(3, 1, 4), relu=False, **WIDE))
    .then("mix4", Convolution(channels=14, time=Taps.causal(3), **INT4, **WIDE), skip=1)
    .then("wide4", Depthwise(time=Taps.causal(4), relu=False, **INT4, **WIDE))
    .then("wide16", Depthwise(time=Taps.causal(3), relu=False, weight_bits=16, **WIDE))
    .then("mix16", Convolution(channels=11, weight_bits=16), skip=3)
    .then("bytes16", Depthwise(time=Taps.causal(3), relu=False, weight_bits=16))
    .then("dense16", Convolution(channels=12, weight_bits=16, granularity="per_tensor"))
    .then("bytes8", Depthwise(time=Taps.causal(3), relu=False, **WIDE))
    .then("mix8", Convolution(channels=10), skip=8)
    .then("from_int4", Convolution(channels=10, **INT4, **WIDE), skip=10)
    .then("mean", Mean(time=Taps.causal(2), frequency=Taps(4)))
    .then("classifier", Convolution(channels=4, relu=False)),
    "window": Graph(FRONT_END, IMAGE, replay=Taps(11, stride=9))
    .then("stem", Convolution(channels=10, time=Taps.same(4, 2, 11), frequency=Taps(5, 2)))
    .then("padded", Depthwise(time=Taps.same(5, 2, 6), frequency=Taps.same(3, 1, 5)))
    .then("mix", Convolution(channels=3, kept_blocks=2))
    .then("band_mean", Mean(frequency=Taps(5)))
    .then("time_mean", Mean(time=Taps(3, stride=3)))
    .then("classifier", Convolution(channels=4, relu=False)),
}


_TREATMENTS = {
    "plain": {},
    "wide": {"quantization": {"activations": "int16"}},
    "compressed": {"quantization": {"weights": "int4"}, "sparsity": {"share": 0.5}, "ctc": True},
}


def design_of(family, seed=0, **choices):
    network = small_network(family, np.random.default_rng(seed))
    return Candidate(front_end=FRONT_END, network=network, **{"classes": 5} | choices)


OF_FAMILIES = {
    f"{family} {name}": design_of(family, seed, **choices).graph
    for family in FAMILIES
    for seed, (name, choices) in enumerate(_TREATMENTS.items())
}


def model_of(name):
    return random_model(GRAPHS[name], np.random.default_rng(1))


def every_plan(graph, core):
    """Plans that between them use each kernel on each layer where it applies."""
    plans, seen = [], set()
    for kernel in KERNELS[core][::-1]:
        wanted = {
            (n, *(call.function for call in calls))
            for n, each in enumerate(graph.layers)
            for calls in options(each, [kernel])
        }
        if wanted - seen:
            plans.append(plan_preferring([kernel], graph, core))
            seen |= {
                (n, *(step.call.function for step in each.sums))
                for n, each in enumerate(plans[-1].layers)
            }
    return plans
