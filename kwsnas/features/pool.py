"""Features of many training streams, made in parts that trials and studies share."""

import inspect
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import soxr
from numpy.typing import NDArray

from kwsnas import folders, storage
from kwsnas.codegen.frontend import front_end_files
from kwsnas.data import Dataset, augment, sounds, streams
from kwsnas.data.catalogue import stable_hash
from kwsnas.features import parts
from kwsnas.features.extract import extract
from kwsnas.features.parts import Part
from kwsnas.graph.frontend import FrontEnd
from kwsnas.graph.operator import Codes

CACHE_LIMIT_BYTES = 2 * 2**30
"""For features, and again for the audio that they are made from."""
_SHARED_AUDIO_BYTES = CACHE_LIMIT_BYTES // 2
_STREAMS_A_PART = 120
_MOST_BYTES = 600 * 2**20
_ARRAYS = ("features", *streams.Stream._fields[1:])


@dataclass(frozen=True)
class Pool:
    features: Codes
    """[streams, frames, features]"""
    labels: NDArray[np.int64]
    word_starts: NDArray[np.int64]
    word_ends: NDArray[np.int64]
    is_talk: NDArray[np.bool_]
    """[streams, slots], as in a Stream."""
    slot_samples: int
    scarcity: float = 0
    """Of the recordings behind the streams: see `streams.scarcity_of`."""

    @staticmethod
    def joined(pools: Sequence["Pool"]) -> "Pool":
        if len(pools) == 1:
            return pools[0]
        arrays: dict[str, Any] = {
            name: np.concatenate([getattr(x, name) for x in pools]) for name in _ARRAYS
        }
        return replace(pools[0], **arrays)


def make_pool(
    dataset: Dataset, front_end: FrontEnd, board_dbfs: float, count: int, seconds: float
) -> Pool:
    """About `count` streams, or as many as can be made in `seconds`."""
    deadline = time.monotonic() + seconds
    audio_key = stable_hash(dataset.fingerprint, dataset.rate_hz, board_dbfs, _code_of_streams())
    key = stable_hash(audio_key, front_end_files(front_end))
    ratio = front_end.sample_rate_hz / dataset.rate_hz
    slot_samples = round(ratio * streams.slot_samples(dataset))

    def features(index: int) -> Part:
        part = _audio(dataset, board_dbfs, audio_key, index)
        if ratio != 1:
            part = _resampled(part, ratio, slot_samples)
        part["features"] = np.stack([extract(front_end, pcm) for pcm in part.pop("pcm")])
        return part

    stream_bytes = front_end.frames(streams.SLOTS * slot_samples) * front_end.features
    most = -(-min(count, _MOST_BYTES // stream_bytes) // _STREAMS_A_PART)
    paths = [_path("features", key, index) for index in range(most)]
    arrays: Part = {}
    made = 0
    for index, part in parts.each_cached(paths, features, deadline):
        arrays = arrays or {n: np.empty((most, *x.shape), x.dtype) for n, x in part.items()}
        for name, rows in part.items():
            arrays[name][index] = rows
        made += 1
    for name in ("features", "streams"):
        storage.trim(folders.cache(name), CACHE_LIMIT_BYTES)
    joined = {name: array[:made].reshape(-1, *array.shape[2:]) for name, array in arrays.items()}
    return Pool(**joined, slot_samples=slot_samples, scarcity=streams.scarcity_of(dataset))


def _audio(dataset: Dataset, board_dbfs: float, key: str, index: int) -> Part:
    """It takes longer to make than its features, so front ends share the first parts."""

    def made() -> Part:
        rows = islice(streams.streams(dataset, board_dbfs, index), _STREAMS_A_PART)
        columns = map(np.stack, zip(*rows, strict=True))
        return dict(zip(streams.Stream._fields, columns, strict=True))

    part_bytes = 2 * _STREAMS_A_PART * streams.SLOTS * streams.slot_samples(dataset)
    is_kept = (index + 1) * part_bytes <= _SHARED_AUDIO_BYTES
    return parts.cached(_path("streams", key, index), made) if is_kept else made()


def _path(kind: str, key: str, index: int) -> Path:
    return folders.cache(kind) / f"{stable_hash(key, index)}.safetensors"


def _resampled(part: Part, ratio: float, slot_samples: int) -> Part:
    """For a teacher, whose sample rate is not always its student's."""
    rows = (soxr.resample(pcm.astype(np.float32), 1, ratio) for pcm in part["pcm"])
    pcm = np.stack([np.resize(augment.quantized(x), streams.SLOTS * slot_samples) for x in rows])
    moved = {name: (ratio * part[name]).astype(np.int64) for name in ("word_starts", "word_ends")}
    return part | moved | {"pcm": pcm}


@cache
def _code_of_streams() -> list[str]:
    """Part of the cache's key, so that no version number can be forgotten."""
    return [inspect.getsource(module) for module in (augment, sounds, streams)]
