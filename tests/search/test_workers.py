import os
import signal
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pytest

from kwsnas.errors import InputError
from kwsnas.search.cards import shares
from kwsnas.search.private_folder import private_folder
from kwsnas.search.workers import workers
from tests.search.scripts import (
    STAND_INS,
    command,
    descendants,
    eventually,
    heard,
    processes,
    run,
    started,
)

ACCIDENTS = """
def has_torch(pid):
    return "libtorch" in open(f"/proc/{pid}/maps").read()

with workers(None, 1, act) as pool:
    import psutil
    while not any(has_torch(each.pid) for each in psutil.Process().children(recursive=True)):
        time.sleep(0.05)
    without_torch()
    pool.provide(NO_AUDIO)
    pid = lambda _: os.getpid()
    first, error, second = results(pool, pid, lambda _: 1 / 0, pid)
    say(reused=first == second, error=vars(error))

    os.kill(first, signal.SIGKILL)
    third, killed, fourth = results(pool, pid, lambda _: os.kill(os.getpid(), 9), pid)
    say(pids=[first, third, fourth], killed=vars(killed))

    pool.start(job(lambda _: time.sleep(2)))
    pool.start(job(lambda _: None))
    say(early=pool.wait(0), room=pool.has_room, seconds=[pool.wait(60).seconds for _ in "12"])
"""

BUSY = """
import functools
signal.signal(signal.SIGTERM, signal.default_int_handler)
without_torch()

def train(*_):
    open(os.environ["HOME"] + "/training", "w").close()
    while True:
        pass

try:
    with workers(None, 1, act) as pool:
        pool.provide(NO_AUDIO)
        say(home=results(pool, lambda _: os.environ["HOME"])[0])
        # Large enough to travel through the object store, as a checkpoint does.
        pool.start(job(functools.partial(train, bytes(2**20))))
        while True:
            pool.wait(60)
except JobError as error:
    say(error=str(error))
"""

IN_DRIVER = """
import logging
logging.basicConfig(stream=open(sys.argv[1], "w"))

def divide_badly(_):
    return 1 / 0

with workers(None, 0, act) as pool:
    pool.provide(NO_AUDIO)
    pid, error = results(pool, lambda _: os.getpid(), divide_badly)
    say(here=pid == os.getpid(), error=vars(error), slots=pool.slots, ray="ray" in sys.modules)
"""


@pytest.fixture(scope="module")
def accidents():
    """It only gets anywhere if a worker imports torch before there is any audio."""
    return {
        name: fact for said in run(command(STAND_INS + ACCIDENTS)) for name, fact in said.items()
    }


@pytest.fixture
def busy():
    """A driver in mid-trial, its descendants, and Ray's folder."""
    with started(command(STAND_INS + BUSY)) as driver:
        home = Path(heard(driver)["home"])
        eventually((home / "training").exists)
        yield driver, descendants(driver.pid), home


def test_an_exception_fails_its_job_and_the_worker_goes_on(accidents):
    assert accidents["error"] == {"reason": "division by zero", "is_lost": False}
    assert accidents["reused"]


def test_a_killed_worker_loses_only_the_job_that_it_was_running(accidents):
    assert accidents["killed"] == {"reason": "its worker died", "is_lost": True}
    assert len({int(pid) for pid in accidents["pids"]}) == 3


def test_waiting_for_a_worker_is_no_part_of_a_jobs_seconds(accidents):
    assert (accidents["early"], accidents["room"]) == (None, False)
    slow, waiting = accidents["seconds"]
    assert waiting < 2 <= slow


def test_ctrl_c_again_and_again_leaves_nothing(busy):
    driver, family, home = busy
    deadline = time.monotonic() + 30
    while driver.poll() is None:
        assert time.monotonic() < deadline
        with suppress(ProcessLookupError):
            os.killpg(driver.pid, signal.SIGINT)
        time.sleep(0.01)
    assert not family.keys() & processes().keys()
    assert not home.exists()


def test_after_kill_9_ray_ends_by_itself_and_the_next_search_removes_its_folder(busy):
    driver, family, home = busy
    with private_folder():
        assert home.exists()
    driver.kill()
    eventually(lambda: not family.keys() & processes().keys(), seconds=30)
    with tempfile.TemporaryDirectory(prefix="kwsnas-", dir=home.parent) as the_users_own:
        with private_folder():
            assert not home.exists()
        assert Path(the_users_own).exists()


def test_the_death_of_ray_is_an_error_and_no_hang(busy):
    driver, family, home = busy
    [pid] = [pid for pid, line in family.items() if line.split(b"\0")[0].endswith(b"raylet")]
    os.kill(pid, signal.SIGKILL)
    assert driver.wait(timeout=30) == 0, driver.stderr.read()
    assert "Ray has died: its raylet ended" in heard(driver)["error"]
    eventually(lambda: not family.keys() & processes().keys(), seconds=30)
    assert not home.exists()


@pytest.mark.parametrize(
    ("count", "cards", "gigabytes", "expected"),
    [
        (2, 0, 0, [0, 0]),
        (2, 1, 1.9, [0, 0]),
        (3, 1, 5, [0.5, 0.5, 0]),
        (3, 1, 80, [0.3333] * 3),
        (3, 2, 16, [1, 0.5, 0.5]),
        (2, 8, 16, [1, 1]),
    ],
)
def test_a_card_takes_a_worker_for_every_two_gigabytes(count, cards, gigabytes, expected):
    assert shares(count, cards, int(gigabytes * 1e9)) == expected


def test_no_workers_runs_trials_in_the_driver_without_ray(tmp_path):
    [said] = run(command(STAND_INS + IN_DRIVER, str(tmp_path / "log")))
    error = {"reason": "division by zero", "is_lost": False}
    assert said == {"here": True, "error": error, "slots": 1, "ray": False}
    assert "in divide_badly" in (tmp_path / "log").read_text()


def test_no_workers_on_a_cluster_is_bad_input():
    with pytest.raises(InputError, match="--workers 0"), workers("127.0.0.1:6379", 0):
        pass
