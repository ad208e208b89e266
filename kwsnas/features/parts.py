"""Parts of a pool, kept in the cache. Workers that want the same parts divide the making."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import filelock
import safetensors.numpy
from numpy.typing import NDArray

from kwsnas import storage

Part = dict[str, NDArray[Any]]


def cached(path: Path, make: Callable[[], Part]) -> Part:
    with _lock(path):
        return _read_or_made(path, make)


def each_cached(
    paths: Sequence[Path], make: Callable[[int], Part], deadline: float
) -> Iterator[tuple[int, Part]]:
    """The first parts, with no gap. Those that another process is making come last."""
    busy = []
    for index, path in enumerate(paths):
        if index and time.monotonic() > deadline:
            break
        try:
            with _lock(path).acquire(blocking=False):
                part = _read_or_made(path, lambda: make(index))  # noqa: B023
        except filelock.Timeout:
            busy.append(index)
        else:
            yield index, part
    for index in busy:
        yield index, cached(paths[index], lambda: make(index))  # noqa: B023


def _lock(path: Path) -> filelock.BaseFileLock:
    """Parts share 4,096 locks, so that lock files do not pile up."""
    return filelock.FileLock(path.parent.with_name("locks") / f"{path.parent.name}-{path.name[:3]}")


def _read_or_made(path: Path, make: Callable[[], Part]) -> Part:
    with suppress(FileNotFoundError, safetensors.SafetensorError):
        os.utime(path)
        return safetensors.numpy.load_file(path)
    part = make()
    with suppress(OSError):  # a full disk only means making it again
        storage.write_whole(path, safetensors.numpy.save(part))
    return part
