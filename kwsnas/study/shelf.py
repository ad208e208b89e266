"""A study's records in memory. As objects, a thousand of them would take 40 MB."""

import zlib
from collections.abc import Callable, Iterator, MutableMapping
from functools import lru_cache
from typing import Generic, TypeVar

from kwsnas.study.records import Record

_KEPT_UNPACKED = 16

Result = TypeVar("Result")


class Shelf(MutableMapping[int, Record]):
    """By trial."""

    def __init__(self, packed: dict[int, bytes] | None = None) -> None:
        self.packed = packed or {}

    def __getitem__(self, trial: int) -> Record:
        return _unpacked(self.packed[trial])

    def __setitem__(self, trial: int, record: Record) -> None:
        self.packed[trial] = zlib.compress(record.model_dump_json().encode())

    def __delitem__(self, trial: int) -> None:
        del self.packed[trial]

    def __iter__(self) -> Iterator[int]:
        return iter(self.packed)

    def __len__(self) -> int:
        return len(self.packed)

    def copy(self) -> "Shelf":
        return Shelf(dict(self.packed))


class Digests(Generic[Result]):
    """What follows from each record of a shelf. It is worked out again only after a change."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[bytes, Result]] = {}

    def of(self, shelf: Shelf, digest: Callable[[Record], Result]) -> dict[int, Result]:
        results = {}
        for trial, packed in shelf.packed.items():
            known = self._known.get(trial)
            if not known or known[0] != packed:
                known = self._known[trial] = packed, digest(shelf[trial])
            results[trial] = known[1]
        return results


@lru_cache(_KEPT_UNPACKED)
def _unpacked(packed: bytes) -> Record:
    return Record.model_validate_json(zlib.decompress(packed))
