"""Writes a folder over an earlier one without touching the user's work, even after a kill.

The folder's index is a JSON file whose `digests` give the SHA-256 of each file as it was written.
"""

import glob
import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from kwsnas import storage
from kwsnas.errors import InputError

UNFINISHED = ".kwsnas-unfinished"
"""There while files are being replaced. It lists every digest, old or new, that each may have."""


def check_destination(out: Path, index: str) -> None:
    """For before the long work. `index` is a path in the folder."""
    if not ((out / index).exists() or (out / UNFINISHED).exists() or storage.is_vacant(out)):
        raise InputError(f"{out} exists and is not an export. Give a new or empty folder as --out.")


def replace_files(
    out: Path,
    contents: Mapping[str, bytes],
    index: str,
    index_text: Callable[[dict[str, str]], str],
) -> None:
    """Writes `contents` by path, and the index, and removes the other files of an earlier write.

    `index_text` makes the index from the digests. Nothing is touched if an edit would be lost.
    """
    check_destination(out, index)
    digests = {path: _digest(content) for path, content in sorted(contents.items())}
    own = _digest_of_index(index_text(digests), index)
    contents = {**contents, index: index_text({**digests, index: own}).encode()}

    known = _written_digests(out, index)
    stale = [path for path in known if path not in contents and _is_inside(out, path)]
    for path, content in contents.items():
        known[path].add(_digest(content))
    if edited := [path for path in [*contents, *stale] if _is_edited(out, path, known[path])]:
        raise InputError(
            f"Exporting would overwrite your changes in {out}: {', '.join(edited)}. "
            "Move or delete those files, or give another --out."
        )

    listed = json.dumps({path: sorted(known[path]) for path in known})
    storage.write_whole(out / UNFINISHED, listed.encode(), is_lasting=True)
    # First, for a file system on which an old name and a new one differ only in case.
    for path in stale:
        _remove(out, path)
    for path, content in contents.items():
        if not ((out / path).is_file() and content in _spellings(out / path)):
            storage.write_whole(out / path, content)
    for path in [*contents, *stale, UNFINISHED]:
        for torn in (out / path).parent.glob(f".{glob.escape(Path(path).name)}.*.part"):
            torn.unlink()
    (out / UNFINISHED).unlink()


def edited_files(out: Path, digests: Mapping[str, str]) -> list[str]:
    return [path for path, digest in digests.items() if _is_edited(out, path, {digest})]


def _written_digests(out: Path, index: str) -> defaultdict[str, set[str]]:
    known: defaultdict[str, set[str]] = defaultdict(set)
    for path, digests in _table(out / UNFINISHED).items():
        known[path].update(digests)
    listed = _table(out / index, "digests")
    for path, digest in listed.items():
        known[path].add(digest)
    if listed:
        text = (out / index).read_bytes()
        if listed.get(index) in (None, _digest_of_index(text, index)):  # earlier ones have none
            known[index].add(_digest(text))
    return known


def _digest_of_index(text: str | bytes, index: str) -> str:
    """Of all that it says but its own digest."""
    content = json.loads(text)
    content["digests"].pop(index, None)
    return _digest(json.dumps(content, sort_keys=True).encode())


def _table(path: Path, key: str | None = None) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
        return dict(content[key] if key else content)
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError, KeyError):
        raise InputError(f"{path} is damaged, or was not written by kwsnas.") from None


def _is_edited(out: Path, path: str, digests: set[str]) -> bool:
    file = out / path
    if file.is_file():
        return digests.isdisjoint(map(_digest, _spellings(file)))
    in_the_way = (out / parent for parent in Path(path).parents)
    return file.exists() or file.is_symlink() or any(map(Path.is_file, in_the_way))


def _spellings(file: Path) -> tuple[bytes, bytes]:
    """As it is, and as it was if a checkout on Windows has changed its line ends."""
    content = file.read_bytes()
    return content, content.replace(b"\r\n", b"\n")


def _is_inside(out: Path, path: str) -> bool:
    return (out / path).resolve().is_relative_to(out.resolve())


def _remove(out: Path, path: str) -> None:
    """With the folders that this leaves empty."""
    (out / path).unlink(missing_ok=True)
    with suppress(OSError):
        for parent in Path(path).parents[:-1]:
            (out / parent).rmdir()


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
