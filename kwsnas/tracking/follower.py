"""Feeds views to one MLflow, through a process of its own.

A process can be ended whatever a server does, and keeps MLflow's imports, its use of the
environment and its hold on the interpreter out of the driver.
"""

import json
import math
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from kwsnas.errors import JobError
from kwsnas.tracking import follower_process
from kwsnas.tracking.layout import DATABASE
from kwsnas.tracking.mailbox import Mailbox
from kwsnas.tracking.remote import Remote
from kwsnas.tracking.view import Point, StudyView

_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 5, 120
# At the end, a server is waited for only while it answers.
_SILENT_SECONDS, _SILENT_SECONDS_AFTER_A_FAILURE = 3, 1


class Follower:
    def __init__(self, folder: Path, remote: Remote | None, warn: Callable[[str], None]) -> None:
        self._folder, self._remote, self._warn = folder, remote, warn
        self._name = str(remote or folder / DATABASE)
        self._environment = dict(os.environ)
        self._views: Mailbox[StudyView] = Mailbox()
        self._sent: dict[int, Point] = {}
        self._process: subprocess.Popen[bytes] | None = None
        self._starting = threading.Lock()
        self._is_stopped = False
        self._failures = 0
        self._last_heard = math.inf
        self._thread = threading.Thread(target=self._follow, name="mlflow", daemon=True)
        self._thread.start()

    def offer(self, view: StudyView) -> None:
        """Returns at once. A view that is not running is the last."""
        self._views.put(view, is_last=not view.running)

    def wait(self, deadline: float) -> None:
        """Until the last view is written, or has failed."""
        while self._thread.is_alive() and time.monotonic() < deadline and not self._is_silent():
            self._thread.join(0.02)

    def stop(self) -> None:
        is_unfinished = self._thread.is_alive()
        with self._starting:
            self._is_stopped = True
        if process := self._process:
            process.kill()
            process.wait()
        self._views.close()
        if is_unfinished and not self._failures:
            self._warn(f"The runs in {self._name} are not complete.")

    def _is_silent(self) -> bool:
        if not self._remote or self._remote.is_a_file:
            return False
        patience = _SILENT_SECONDS_AFTER_A_FAILURE if self._failures else _SILENT_SECONDS
        return time.monotonic() - self._last_heard > patience

    def _follow(self) -> None:
        while view := self._views.take():
            pause = 0
            try:
                self._write(view)
                self._failures = 0
            except JobError as error:
                pause = min(_FIRST_RETRY_SECONDS * 2**self._failures, _LONGEST_RETRY_SECONDS)
                self._failures += 1
                if not self._is_stopped:
                    self._warn(str(error))
                self._views.put_back(view)
            self._last_heard = math.inf
            self._views.rest(pause)
        self._end_process()

    def _write(self, view: StudyView) -> None:
        with suppress(OSError, ValueError):
            process = self._running_process()
            assert process.stdin
            assert process.stdout
            changed = tuple(p for p in view.points if self._sent.get(p.trial) is not p)
            self._sent |= {point.trial: point for point in changed}
            pickle.dump(replace(view, points=changed), process.stdin)
            process.stdin.flush()
            for kind, text in map(json.loads, process.stdout):
                self._last_heard = time.monotonic()
                if kind == follower_process.DONE:
                    return
                if kind == follower_process.FAILED:
                    raise JobError(text)
        self._end_process()
        raise JobError(f"The process that writes the runs to {self._name} has ended.")

    def _running_process(self) -> subprocess.Popen[bytes]:
        with self._starting:
            if self._is_stopped:
                raise JobError("The search has ended.")
            if self._process and self._process.poll() is not None:
                self._end_process()
            if not self._process:
                place = "remote" if self._remote else "own"
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", follower_process.__name__, self._folder, place],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    # A library's warning or traceback may quote the server's password.
                    stderr=subprocess.DEVNULL,
                    env=self._environment,
                    start_new_session=True,
                )
            return self._process

    def _end_process(self) -> None:
        if process := self._process:
            with suppress(OSError), process:
                process.kill()
        self._process, self._sent = None, {}
