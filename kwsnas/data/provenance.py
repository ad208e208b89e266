"""Which files and speakers a search had in each split, so that none is later scored as new."""

import base64
from collections.abc import Iterable

from kwsnas.data.catalogue import SPLITS, Catalogue, Recording, Split, stable_hash
from kwsnas.spec.model import Value

_MARK_BYTES = 6


class Provenance(Value):
    """The start of the digest of each file and speaker's name, packed: there may be 100,000."""

    train: str
    validation: str
    test: str = ""
    """Not known before format 4."""

    @classmethod
    def of(cls, catalogue: Catalogue) -> "Provenance":
        def packed(split: Split) -> str:
            files = (f for f in (*catalogue.clips, *catalogue.speech) if f.split == split)
            marks = sorted({mark for file in files for mark in _marks(file)})
            return base64.b64encode(b"".join(marks)).decode()

        return cls(**{split: packed(split) for split in SPLITS})

    def heard(self, files: Iterable[Recording], splits: Iterable[Split]) -> list[Recording]:
        """Those of the files that were in one of these splits, or whose speaker was."""
        marks = self._marks_of(splits)
        return [file for file in files if not marks.isdisjoint(_marks(file))]

    def files_in(self, files: Iterable[Recording], *splits: Split) -> list[Recording]:
        """As `heard`, but a speaker does not count."""
        marks = self._marks_of(splits)
        return [file for file in files if _mark(file.digest) in marks]

    def _marks_of(self, splits: Iterable[Split]) -> set[bytes]:
        packed = b"".join(base64.b64decode(getattr(self, split)) for split in splits)
        return {packed[start : start + _MARK_BYTES] for start in range(0, len(packed), _MARK_BYTES)}


def _marks(file: Recording) -> list[bytes]:
    digests = [file.digest, stable_hash(file.speaker)] if file.speaker else [file.digest]
    return list(map(_mark, digests))


def _mark(digest: str) -> bytes:
    return bytes.fromhex(digest)[:_MARK_BYTES]
