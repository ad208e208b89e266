"""The process behind a `Follower`. It lives until its input closes."""

import json
import os
import pickle
import queue
import signal
import sys
import threading
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from kwsnas.errors import JobError
from kwsnas.tracking.remote import Remote
from kwsnas.tracking.tracker import Tracker
from kwsnas.tracking.view import Point, StudyView

WORKING, DONE, FAILED = "working", "done", "failed"


def _receive(pipe: BinaryIO, changes: queue.SimpleQueue[StudyView]) -> None:
    try:
        while True:
            changes.put(pickle.load(pipe))
    finally:
        # The search has died. Stop even in mid-write: the next one may be starting.
        os._exit(0)


def _main(folder: Path, is_remote: bool) -> None:
    # Ctrl-C is for the search, which has a last view to send.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    replies = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # libraries may print

    def reply(kind: str, text: str = "") -> None:
        os.write(replies, f"{json.dumps([kind, text])}\n".encode())

    changes: queue.SimpleQueue[StudyView] = queue.SimpleQueue()
    pipe = os.fdopen(sys.stdin.fileno(), "rb", closefd=False)
    threading.Thread(target=_receive, args=(pipe, changes), daemon=True).start()
    tracker = Tracker(folder, Remote.from_environment(folder) if is_remote else None)
    points: dict[int, Point] = {}
    while True:
        change = changes.get()
        points |= {point.trial: point for point in change.points}
        view = replace(change, points=tuple(points.values()))
        try:
            tracker.write_runs(view, lambda done: reply(WORKING))
        except JobError as error:
            reply(FAILED, str(error))
        except OSError as error:
            reply(FAILED, f"Cannot write the runs in {folder}: {error.strerror}.")
        else:
            reply(DONE)


if __name__ == "__main__":
    _main(Path(sys.argv[1]), sys.argv[2] == "remote")
