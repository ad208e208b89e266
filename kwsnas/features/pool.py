"""Features of many training streams, made in parts that trials and studies share."""

import inspect
import os
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import soxr
from numpy.typing import NDArray

from kwsnas import folders, storage
from kwsnas.codegen.frontend import front_end_files
from kwsnas.data import Dataset, augment, sounds, streams
from kwsnas.data.catalogue import stable_hash
from kwsnas.features.extract import extract
from kwsnas.graph.frontend import FrontEnd
from kwsnas.graph.operator import Codes

CACHE_LIMIT_BYTES = 2 * 2**30
_STREAMS_A_PART = 120
_MOST_BYTES = 600 * 2**20
_ARRAYS = ("features", *streams.Stream._fields[1:])

_Part = dict[str, NDArray[Any]]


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
    recipe = (dataset.fingerprint, front_end_files(front_end), board_dbfs, _code_of_streams())
    ratio = front_end.sample_rate_hz / dataset.rate_hz
    slot_samples = round(ratio * streams.slot_samples(dataset))

    def part(index: int) -> _Part:
        key, source = stable_hash(recipe, index), streams.streams(dataset, board_dbfs, index)
        if ratio != 1:
            key = stable_hash(key, ratio)
            source = (_resampled(stream, ratio, slot_samples) for stream in source)
        path = folders.cache("features") / f"{key}.safetensors"
        return _cached(path, lambda: _made(source, front_end))

    first = part(0)
    most = min(-(-count // _STREAMS_A_PART), max(_MOST_BYTES // first["features"].nbytes, 1))
    arrays = {name: np.empty((most, *rows.shape), rows.dtype) for name, rows in first.items()}
    made = 0
    while made < most and (not made or time.monotonic() < deadline):
        for name, rows in (part(made) if made else first).items():
            arrays[name][made] = rows
        made += 1
    storage.trim(folders.cache("features"), CACHE_LIMIT_BYTES)
    joined = {name: array[:made].reshape(-1, *array.shape[2:]) for name, array in arrays.items()}
    return Pool(**joined, slot_samples=slot_samples, scarcity=streams.scarcity_of(dataset))


def _resampled(stream: streams.Stream, ratio: float, slot_samples: int) -> streams.Stream:
    """For a teacher, whose sample rate is not always its student's."""
    pcm = soxr.resample(stream.pcm.astype(np.float32), 1, ratio)
    return stream._replace(
        pcm=np.resize(augment.quantized(pcm), streams.SLOTS * slot_samples),
        word_starts=(ratio * stream.word_starts).astype(np.int64),
        word_ends=(ratio * stream.word_ends).astype(np.int64),
    )


def _made(source: Iterator[streams.Stream], front_end: FrontEnd) -> _Part:
    rows = [(extract(front_end, pcm), *rest) for pcm, *rest in islice(source, _STREAMS_A_PART)]
    return dict(zip(_ARRAYS, map(np.stack, zip(*rows, strict=True)), strict=True))


def _cached(path: Path, make: Callable[[], _Part]) -> _Part:
    try:
        os.utime(path)
        return safetensors.numpy.load(path.read_bytes())
    except (FileNotFoundError, safetensors.SafetensorError):
        part = make()
    storage.write_whole(path, safetensors.numpy.save(part))
    return part


@cache
def _code_of_streams() -> list[str]:
    """Part of the cache's key, so that no version number can be forgotten."""
    return [inspect.getsource(module) for module in (augment, sounds, streams)]
