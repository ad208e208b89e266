"""The temporary folder of a private Ray. The next search removes those that kills have left."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_PREFIX = "kwsnas-"
_LOCK = "lock"
# Written once the lock is held. It also tells our folders from others with such a name.
_MARK = "kwsnas-private-ray"
# A socket's path may have 103 bytes on macOS and 107 on Linux. Ray adds 64, and our folder 16.
_LONGEST_PARENT = 23


@contextmanager
def private_folder() -> Iterator[Path]:
    parent = tempfile.gettempdir()
    if os.name != "nt" and len(os.fsencode(parent)) > _LONGEST_PARENT:  # Windows uses ports
        parent = "/tmp"
    _remove_abandoned(Path(parent))
    with (
        tempfile.TemporaryDirectory(prefix=_PREFIX, dir=parent, ignore_cleanup_errors=True) as name,
        FileLock(Path(name, _LOCK)),
    ):
        Path(name, _MARK).touch()
        yield Path(name)


def _remove_abandoned(parent: Path) -> None:
    for folder in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):  # in use, which is a TimeoutError, or just removed
            is_own = not hasattr(os, "getuid") or folder.lstat().st_uid == os.getuid()
            if is_own and (folder / _MARK).exists():
                with FileLock(folder / _LOCK, timeout=0):
                    shutil.rmtree(folder)
