"""Tells whether a node has the same kwsnas as the driver. Its figures would differ otherwise."""

import hashlib
from collections.abc import Callable
from functools import cache
from importlib import metadata
from pathlib import Path

import kwsnas
from kwsnas import folders

_SOURCES = {".py", ".c", ".h", ".j2", ".json", ".yaml"}


def question() -> Callable[[], str]:
    """Ray sends an inner function by value, so it also runs where kwsnas is missing."""

    def which_edition() -> str:
        try:
            from kwsnas.search.workers.editions import edition
        except ImportError as error:
            return f"no kwsnas that it can use ({error})"
        return edition()

    return which_edition


@cache
def edition() -> str:
    """Two checkouts may share a version number, so this also has a digest of the code."""
    digest = hashlib.sha256()
    for root in Path(kwsnas.__file__).parent, folders.shipped("firmware"):
        files = {path.relative_to(root).parts: path for path in root.rglob("*")}
        for parts, path in sorted(files.items()):
            if path.suffix in _SOURCES and parts[0] != "_shipped":
                digest.update(path.read_bytes())
    try:
        version = metadata.version("kwsnas")
    except metadata.PackageNotFoundError:
        version = "from a checkout"
    return f"kwsnas {version} (code {digest.hexdigest()[:8]})"
