"""The teacher of distillation: a large float network on rich features, too costly for a chip."""

import time
from collections.abc import Callable, Collection

import numpy as np
import torch
from numpy.typing import NDArray

from kwsnas.data import Dataset
from kwsnas.features.pool import Pool, make_pool
from kwsnas.graph.graph import Graph
from kwsnas.graph.operator import Parameters
from kwsnas.space.candidate import Candidate
from kwsnas.train import hardware
from kwsnas.train.lessons import StreamLessons
from kwsnas.train.loop import (
    LEAST_SECONDS,
    SHARE_FOR_FEATURES,
    Course,
    Trained,
    streams_for,
    train,
)
from kwsnas.train.network import Network

_NARROW_HZ, _WIDE_HZ = 8000, 16000
_CHANNELS = 96
_STRIDES = (2, 1, 2, 1, 1)
_STREAMS_AT_ONCE = 48


def teacher_design(rate_hz: int) -> Candidate:
    front_end = {"window_ms": 25, "hop_ms": 10, "bands": 40, "high_pass": True}
    front_end["sample_rate_hz"] = _WIDE_HZ if rate_hz > _NARROW_HZ else _NARROW_HZ
    network = {
        "family": "temporal",
        "stem": {"channels": _CHANNELS, "kernel": 5},
        "blocks": [{"channels": _CHANNELS, "kernel": 9, "stride": each} for each in _STRIDES],
    }
    return Candidate.model_validate({"front_end": front_end, "network": network})


def train_teacher(
    design: Candidate,
    datasets: Collection[Dataset],
    board_dbfs: float,
    steps: int,
    seconds: float,
    seed: int,
    report: Callable[[float], None],
) -> Trained:
    """It hears the streams of every sample rate, so that it can answer for any student."""
    deadline = time.monotonic() + seconds
    count, for_features = streams_for(steps), SHARE_FOR_FEATURES * seconds
    pools = [
        make_pool(
            each, design.front_end, board_dbfs, count // len(datasets), for_features / len(datasets)
        )
        for each in datasets
    ]
    left = max(deadline - time.monotonic(), LEAST_SECONDS)
    return train(Course(design.graph), Pool.joined(pools), steps, left, seed, report)


@torch.no_grad()
def answers(graph: Graph, floats: Parameters, pool: Pool) -> NDArray[np.float32]:
    """A dataset's streams are the same whatever the front end, so these serve any student."""
    network = Network(graph).to(hardware.device()).eval()
    network.load(floats)
    lessons = StreamLessons(graph, pool, np.random.default_rng(0))
    rows = np.arange(len(pool.features))
    batches = np.array_split(rows, -(-len(rows) // _STREAMS_AT_ONCE))
    return np.concatenate([lessons.answers(batch, network).cpu().numpy() for batch in batches])
