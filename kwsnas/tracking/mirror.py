"""Keeps the report and MLflow up to date during a search, without holding it up."""

import copy
import logging
import math
import shlex
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from kwsnas.study.store import Study
from kwsnas.tracking.design_page import DesignPages
from kwsnas.tracking.follower import Follower
from kwsnas.tracking.lock import MirrorLock
from kwsnas.tracking.mailbox import Mailbox
from kwsnas.tracking.of_study import Viewer
from kwsnas.tracking.remote import Remote
from kwsnas.tracking.report import write_report

_SHORTEST_CLOSING_SECONDS, _LONGEST_CLOSING_SECONDS = 3, 30
# A round rewrites the report, which is megabytes and holds every trial. So rounds become rarer
# as the trials grow in number, and the cost a trial stays the same.
_SHORTEST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 15, 60
_SHARE_OF_TIME = 0.005
_log = logging.getLogger(__name__)


@contextmanager
def mirrored(
    study: Study, seconds_left: Callable[[], float] = lambda: math.inf
) -> Iterator["Mirror"]:
    """Shows the study as running during the block, and as finished after it.

    Leaving takes a moment, unless MLflow is still loading or has many runs to catch up on. That
    is waited for 3 s after an exception, and otherwise for `seconds_left()`, from 3 to 30 s.
    """
    mirror = Mirror(study)
    patience: float = _SHORTEST_CLOSING_SECONDS
    try:
        mirror.update()
        yield mirror
        patience = min(max(seconds_left(), patience), _LONGEST_CLOSING_SECONDS)
    finally:
        mirror.close(patience)


class Mirror:
    """Call it from the thread that changes the study."""

    def __init__(self, study: Study) -> None:
        self._study, self._folder = study, study.folder.resolve()
        self._sync_command = f"kwsnas sync {shlex.quote(str(study.folder))}"
        self._warned: set[str] = set()
        self._lock = MirrorLock(self._folder)
        self._snapshots: Mailbox[tuple[Study, bool]] = Mailbox()
        self._is_abandoned = False
        self._followers = [Follower(self._folder, None, self._warn)]
        if remote := Remote.from_environment(self._folder):
            _log.info("The runs also go to %s, as MLFLOW_TRACKING_URI asks.", remote)
            self._followers.append(Follower(self._folder, remote, self._warn))
        self._thread = threading.Thread(target=self._publish, name="mirror", daemon=True)
        self._thread.start()

    def update(self) -> None:
        """Call it after the study has changed. It returns at once, and never raises."""
        self._take_snapshot(running=True)

    def close(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        try:
            self._take_snapshot(running=False)
            self._thread.join(seconds)
            for follower in self._followers:
                follower.wait(deadline)
        finally:
            self._is_abandoned = True
            for follower in self._followers:
                follower.stop()
            self._lock.release()

    def _take_snapshot(self, running: bool) -> None:
        """Records are frozen, so with a table of its own the copy stands still."""
        snapshot = copy.copy(self._study)
        snapshot.records = snapshot.records.copy()
        self._snapshots.put((snapshot, running), is_last=not running)

    def _publish(self) -> None:
        viewer, pages, spent = Viewer(), DesignPages(self._folder), 0.0
        while snapshot := self._snapshots.take():
            started = time.thread_time()
            with self._failures_as_warnings():
                if not self._wait_for_the_lock():
                    return
                view = viewer.view(*snapshot)
                with self._failures_as_warnings():
                    write_report(self._folder, view)
                with self._failures_as_warnings():
                    pages.write(snapshot[0], view)
                for follower in self._followers:
                    follower.offer(view)
            earlier, spent = spent, time.thread_time() - started
            # The lesser of two, because the first round also loads Plotly and views every trial.
            pause = min(earlier, spent) / _SHARE_OF_TIME
            self._snapshots.rest(min(max(pause, _SHORTEST_PAUSE_SECONDS), _LONGEST_PAUSE_SECONDS))

    def _wait_for_the_lock(self) -> bool:
        """`kwsnas sync` or `kwsnas ui` may have it for a while."""
        while not (self._is_abandoned or self._lock.acquire(seconds=0.1)):
            pass
        if self._is_abandoned:
            self._lock.release()
        return not self._is_abandoned

    @contextmanager
    def _failures_as_warnings(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # a mirror is never worth a search
            cause = error.strerror if isinstance(error, OSError) else repr(error)
            self._warn(f"Cannot update the report in {self._folder}: {cause}.")

    def _warn(self, cause: str) -> None:
        if cause not in self._warned:
            self._warned.add(cause)
            _log.warning("%s The study is unharmed. To catch up: %s", cause, self._sync_command)
