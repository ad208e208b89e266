"""The mirror as a search uses it, with its real threads and processes."""

import sqlite3
import subprocess
import sys
from contextlib import closing, suppress

import psutil
import pytest

from benchmarks.made_up_study import add
from kwsnas.errors import InputError
from kwsnas.tracking import follower_process
from kwsnas.tracking.catching_up import catch_up
from kwsnas.tracking.mailbox import Mailbox
from kwsnas.tracking.mirror import mirrored
from kwsnas.tracking.of_study import Viewer
from tests.tracking.samples import assert_agrees, history, runs, wait_until


def followers():
    found = []
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            found += [child] * (follower_process.__name__ in child.cmdline())
    return found


def shows_trained(folder, count):
    query = "SELECT value FROM latest_metrics WHERE key = 'trained'"
    if not (folder / "mlflow.db").exists():
        return False
    with closing(sqlite3.connect(folder / "mlflow.db")) as connection:
        return connection.execute(query).fetchall() == [(count,)]


def test_the_runs_follow_a_search_even_if_their_writer_is_killed(study, warnings, monkeypatch):
    monkeypatch.setattr("kwsnas.tracking.follower._FIRST_RETRY_SECONDS", 0)
    monkeypatch.setattr("kwsnas.tracking.mirror._REPORT_SHARE_OF_TIME", 0.2)
    with mirrored(study) as mirror:
        wait_until(lambda: shows_trained(study.folder, 2))
        parent, before = runs(study.folder)
        assert parent.info.status == "RUNNING"
        with pytest.raises(InputError, match="already writing"):
            list(catch_up(study.folder))
        add(study, 2)
        mirror.update()
        wait_until(lambda: shows_trained(study.folder, 3))
        wait_until(lambda: "3 trained" in (study.folder / "front.html").read_text("utf-8"))

        [writer] = followers()
        writer.kill()
        further = add(study, 1, steps=1000, accuracy=0.99, flash_bytes=10_000)
        mirror.update()
        wait_until(lambda: set(followers()) - {writer})
    assert_agrees(study.folder, study)
    after = runs(study.folder)[1][1]
    assert after.info.run_id == before[1].info.run_id
    assert history(study.folder, after, "loss") == list(enumerate(further.losses))
    assert followers() == []
    assert all("has ended" in warning for warning in warnings)


def test_a_damaged_database_and_an_unwritable_report_warn_once_each(study, warnings):
    (study.folder / "mlflow.db").write_bytes(b"not a database, though long enough for one" * 100)
    (study.folder / "front.html").mkdir()
    with suppress(KeyboardInterrupt), mirrored(study) as mirror:
        wait_until(lambda: len(warnings) == 2)
        add(study, 2, accuracy=0.99)
        mirror.update()
        raise KeyboardInterrupt
    report, database = warnings
    assert "Cannot update the report" in report
    assert "delete it and run `kwsnas sync`" in database
    assert ",2,0.99," in (study.folder / "front.csv").read_text("utf-8")
    assert followers() == []


def test_a_writer_ends_with_the_search_that_feeds_it(tmp_path):
    command = [sys.executable, "-m", follower_process.__name__, tmp_path, "own"]
    assert subprocess.run(command, input=b"", timeout=60).returncode == 0


def test_a_view_works_out_only_what_changed_and_a_snapshot_stands_still(study):
    viewer = Viewer(study)
    first = viewer.view(earlier := viewer.snapshot(running=True))
    add(study, 1, steps=1000, accuracy=0.85, flash_bytes=30_000)
    assert viewer.view(earlier) == first
    second = viewer.view(viewer.snapshot(running=True))
    assert second.points[0] is first.points[0]
    assert second.points[1].metrics["training_steps"] == 1000


def test_a_mailbox_keeps_the_newest_and_nothing_after_the_last():
    mailbox = Mailbox()
    mailbox.put(1)
    mailbox.put(2)
    mailbox.put_back(1)
    assert (mailbox.take(), mailbox.take(0)) == (2, None)
    mailbox.put_back(2)
    assert mailbox.take() == 2
    mailbox.put(3, is_last=True)
    mailbox.put(4)
    assert mailbox.take() == 3
    mailbox.put_back(3)
    assert mailbox.take() is None
