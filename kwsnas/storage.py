"""Writing that a kill cannot tear, and caches that stay within a size."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path


def write_whole(path: Path, content: bytes, is_lasting: bool = False) -> None:
    """Readers see the old content or the new, never a part. An equal file is left alone.

    A lasting file is also whole after a power cut.
    """
    if path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content:
        return
    with _beside(path, [content], is_lasting) as partial:
        partial.replace(path)


def write_in_pieces(path: Path, pieces: Iterable[bytes]) -> None:
    """As `write_whole`, without holding all of the content."""
    with _beside(path, pieces, is_lasting=False) as partial:
        if not (path.is_file() and _digest(partial) == _digest(path)):
            partial.replace(path)


@contextmanager
def _beside(path: Path, pieces: Iterable[bytes], is_lasting: bool) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with partial.open("wb") as file:
            file.writelines(pieces)
            if is_lasting:
                file.flush()
                os.fsync(file.fileno())
        yield partial
    except OSError as error:
        error.filename = error.filename or str(path)  # a full disk names no file
        raise
    finally:
        partial.unlink(missing_ok=True)


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Makes `files` the only files in `folder`."""
    for name, content in files.items():
        write_whole(folder / name, content)
    for path in set(folder.rglob("*")) - {folder / name for name in files}:
        if path.is_file():
            path.unlink()


def trim(cache: Path, limit_bytes: int) -> None:
    """Drops the files that were used longest ago. Other processes may be doing the same."""
    entries = []
    for entry in os.scandir(cache):
        with suppress(FileNotFoundError):
            entries.append((entry.stat().st_mtime, entry.stat().st_size, entry.name))
    kept_bytes = 0
    for _, size, name in sorted(entries, reverse=True):
        kept_bytes += size
        if kept_bytes > limit_bytes:
            (cache / name).unlink(missing_ok=True)


def is_vacant(folder: Path) -> bool:
    """Whether it is missing, or a folder with nothing in it but hidden files."""
    return not folder.is_file() and all(path.name.startswith(".") for path in folder.glob("*"))
