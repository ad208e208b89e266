"""The mirror as a search uses it, with its real threads and processes."""

import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest

from benchmarks.made_up_study import add
from kwsnas.errors import InputError
from kwsnas.study.store import Study
from kwsnas.tracking import follower_process
from kwsnas.tracking.catching_up import catch_up
from kwsnas.tracking.exports import log_export
from kwsnas.tracking.mailbox import Mailbox
from kwsnas.tracking.mirror import mirrored
from tests.tracking.samples import assert_agrees, exported, history, runs, small_export, wait_until

ENDLESS_SEARCH = """
import itertools, pathlib, sys
from benchmarks.made_up_study import add
from kwsnas.study.store import Study
from kwsnas.tracking import mirror

mirror._LONGEST_PAUSE_SECONDS = 0
study = Study(pathlib.Path(sys.argv[1]))
with mirror.mirrored(study) as following:
    for steps in itertools.count(1):
        add(study, steps % 6, steps)
        following.update()
        sys.stdin.readline()
"""


@pytest.fixture
def no_pauses(monkeypatch):
    monkeypatch.setattr("kwsnas.tracking.follower._FIRST_RETRY_SECONDS", 0.1)
    monkeypatch.setattr("kwsnas.tracking.mirror._LONGEST_PAUSE_SECONDS", 0)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def followers(parent=None):
    found = []
    for child in psutil.Process(parent).children():
        with suppress(psutil.Error):
            found += [child] * (follower_process.__name__ in child.cmdline())
    return found


def shows_trained(folder, count):
    query = "SELECT value FROM latest_metrics WHERE key = 'trained'"
    if not (folder / "mlflow.db").exists():
        return False
    with closing(sqlite3.connect(folder / "mlflow.db")) as connection:
        return connection.execute(query).fetchall() == [(count,)]


def test_the_runs_follow_a_search_even_if_their_writer_is_killed(
    study, warnings, no_pauses, tmp_path
):
    with mirrored(study) as mirror:
        wait_until(lambda: shows_trained(study.folder, 2))
        parent, before = runs(study.folder)
        assert parent.info.status == "RUNNING"
        with pytest.raises(InputError, match="already writing"):
            list(catch_up(study.folder))
        for trial in (0, 1):
            log_export(study, *small_export(study, trial, tmp_path / f"fw {trial}"))
            assert exported(study.folder, trial)[1]["export"] == "current"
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
    assert [exported(study.folder, n)[1]["export"] for n in (0, 1)] == ["current", "outdated"]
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


def test_a_search_killed_in_mid_write_takes_its_writer_along_and_the_next_one_mends_all(study):
    command = [sys.executable, "-c", ENDLESS_SEARCH, study.folder]
    root = Path(__file__).parents[2]
    with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0, cwd=root) as search:
        try:
            wait_until(lambda: shows_trained(study.folder, 2))
            [writer] = followers(search.pid)
            # A reader holds the writer up in its next commit, which the kill then tears.
            with closing(sqlite3.connect(study.folder / "mlflow.db", timeout=60)) as reader:
                reader.executescript("BEGIN; SELECT * FROM runs")
                search.stdin.write(b"\n" * 7)
                wait_until((study.folder / "mlflow.db-journal").exists)
                search.kill()
                wait_until(lambda: has_ended(writer))
        finally:
            search.kill()
    assert (study.folder / "mlflow.db-journal").exists()
    continued = Study(study.folder.rename(study.folder.with_name("moved")))
    add(continued, 1, steps=1000, accuracy=0.99, flash_bytes=10_000)
    with mirrored(continued):
        pass
    assert_agrees(continued.folder, continued)


def test_the_runs_catch_up_once_a_full_disk_has_room_again(study, warnings, no_pauses):
    with mirrored(study) as mirror:
        wait_until(lambda: shows_trained(study.folder, 2))
        [writer] = followers()
        usual = writer.rlimit(psutil.RLIMIT_FSIZE)
        # The artifacts of a trial fit, and the database does not.
        writer.rlimit(psutil.RLIMIT_FSIZE, (100_000, usual[1]))
        add(study, 1, steps=1000, accuracy=0.99, flash_bytes=10_000)
        add(study, 2)
        mirror.update()
        wait_until(lambda: warnings)
        writer.rlimit(psutil.RLIMIT_FSIZE, usual)
        wait_until(lambda: shows_trained(study.folder, 3))
    assert_agrees(study.folder, study)
    assert "mlflow.db: disk I/O error." in warnings[0]


def test_trials_in_quick_succession_share_a_round_and_leave_the_search_no_work(study, monkeypatch):
    views, threads, metrics = [], set(), Study.metrics

    def watched_metrics(self, record):
        threads.add(threading.current_thread())
        return metrics(self, record)

    monkeypatch.setattr(Study, "metrics", watched_metrics)
    monkeypatch.setattr("kwsnas.tracking.follower.Follower._write", lambda _, v: views.append(v))
    monkeypatch.setattr("kwsnas.tracking.mirror._SHORTEST_PAUSE_SECONDS", 60)
    with mirrored(study) as mirror:
        wait_until(lambda: views)
        for trial in range(1, 5):
            add(study, trial, steps=1000, accuracy=0.85, flash_bytes=30_000)
            mirror.update()
            time.sleep(0.1)
    first, last = views
    assert (len(first.points), len(last.points)) == (2, 5)
    assert last.points[0] is first.points[0], "a trial that has not changed costs nothing"
    assert last.points[1].metrics["training_steps"] == 1000
    assert threading.current_thread() not in threads


def test_a_mailbox_keeps_the_newest_and_nothing_after_the_last():
    mailbox = Mailbox()
    mailbox.put(1)
    mailbox.put(2)
    mailbox.put_back(1)
    assert mailbox.take() == 2
    mailbox.put_back(2)
    assert mailbox.take() == 2
    mailbox.put(3, is_last=True)
    mailbox.put(4)
    assert mailbox.take() == 3
    mailbox.put_back(3)
    assert mailbox.take() is None
