"""Carries decoded audio from this machine's cache to another's.

Only the samples that the data sets use are carried: a pack of long speech also holds the test
split's share of each recording. The copy has holes in their place, and a name of its own.
"""

import os
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from kwsnas import folders
from kwsnas.data import packs
from kwsnas.data.catalogue import stable_hash
from kwsnas.data.dataset import Dataset, Store

PIECE_BYTES = 8 << 20

_Span = tuple[int, int]
Piece = list[tuple[int, bytes]]
"""Runs of bytes, each with its offset in the pack."""


class Parcel(NamedTuple):
    pack_name: str
    copy_name: str
    size: int


class Shipment:
    """The sender's side."""

    def __init__(self, datasets: Mapping[int, Dataset]) -> None:
        wanted = {rate: dataset.for_trials() for rate, dataset in datasets.items()}
        used: defaultdict[Path, list[_Span]] = defaultdict(list)
        for dataset in wanted.values():
            for store, start, stop in dataset.excerpts():
                used[store.path].append((start, stop))
        self._sources: dict[Parcel, tuple[Store, list[_Span]]] = {}
        for path, spans in used.items():
            merged = _merged(spans)
            copy_name = f"{path.stem}.{stable_hash(merged)}.pcm"
            self._sources[Parcel(path.name, copy_name, path.stat().st_size)] = Store(path), merged
        self.parcels = list(self._sources)
        self.datasets = {rate: dataset.moved(_by_name) for rate, dataset in wanted.items()}
        """They name their packs, and hold no path. See `unpacked`."""

    def pieces(self, parcel: Parcel) -> Iterator[Piece]:
        store, spans = self._sources[parcel]
        piece: Piece = []
        room = PIECE_BYTES // 2
        for start, stop in spans:
            while start < stop:
                if not room:
                    yield piece
                    piece, room = [], PIECE_BYTES // 2
                count = min(stop - start, room)
                piece.append((2 * start, store.samples[start : start + count].tobytes()))
                start, room = start + count, room - count
        yield piece


def held(parcel: Parcel) -> Path | None:
    """Where this machine's cache has that audio."""
    for name in parcel.pack_name, parcel.copy_name:
        path = folders.cache("audio") / name
        with suppress(FileNotFoundError):
            if path.stat().st_size == parcel.size:
                os.utime(path)  # tells the cache that it is still in use
                return path
    return None


class Arrival:
    """A parcel on its way into this machine's cache, which shows all of it or none."""

    def __init__(self, parcel: Parcel) -> None:
        packs.trim()
        self._cache = folders.cache("audio")
        # A folder of its own, since another search may be sending the same.
        self._path = Path(tempfile.mkdtemp(".part", dir=self._cache)) / parcel.copy_name
        with self._path.open("wb") as file:
            file.truncate(parcel.size)

    def add(self, piece: Piece) -> None:
        with self._path.open("r+b") as file:
            for offset, content in piece:
                file.seek(offset)
                file.write(content)

    def finish(self) -> None:
        with self._path.open("r+b") as file:
            os.fsync(file.fileno())  # its size was full all along, and would hide a power cut
        self._path.replace(self._cache / self._path.name)
        self._path.parent.rmdir()


def unpacked(dataset: Dataset, parcels: Iterable[Parcel]) -> Dataset:
    """A data set of a shipment, reading from this machine's cache."""
    cache = folders.cache("audio")
    paths = {parcel.pack_name: held(parcel) or cache / parcel.copy_name for parcel in parcels}

    def found(store: Store) -> Store:
        return Store(paths.get(store.path.name, store.path))

    return dataset.moved(found)


def _by_name(store: Store) -> Store:
    return Store(Path(store.path.name))


def _merged(spans: Iterable[_Span]) -> list[_Span]:
    merged: list[_Span] = []
    for start, stop in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(merged[-1][1], stop)
        else:
            merged.append((start, stop))
    return merged
