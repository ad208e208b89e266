"""Two writers of a study's mirror would each make a run for the same trial."""

from pathlib import Path

import filelock

from kwsnas.tracking.layout import DATABASE, LOCK, REPORT, TABLE


class MirrorLock:
    def __init__(self, study_folder: Path) -> None:
        self._folder = study_folder
        self._lock = filelock.FileLock(study_folder / LOCK, thread_local=False)

    def acquire(self, seconds: float = 0) -> bool:
        """Whether it is ours now. The new holder clears away what a killed one left."""
        if self._lock.is_locked:
            return True
        try:
            self._lock.acquire(timeout=seconds)
        except filelock.Timeout:
            return False
        for name in (DATABASE, REPORT, TABLE):
            for partial in self._folder.glob(f".{name}.*.part"):
                partial.unlink()
        return True

    def release(self) -> None:
        self._lock.release()
