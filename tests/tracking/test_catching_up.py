"""`kwsnas sync` and `kwsnas ui` on a study whose mirror was left in some state."""

import ipaddress
import multiprocessing
import os
import random
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from benchmarks.made_up_study import add
from kwsnas.errors import InputError
from kwsnas.study.store import Study
from kwsnas.tracking import Tracker
from kwsnas.tracking.catching_up import catch_up, prepare_for_browsing
from kwsnas.tracking.of_study import view_of
from tests.commands import contents
from tests.tracking.samples import AWKWARD_FOLDER, assert_agrees

VISIT = """
import sys, urllib.request
from tests.browser import running_ui
from tests.commands import KWSNAS

with running_ui([*KWSNAS, "ui", sys.argv[1]]) as address:
    origin, _, page = address.partition("/#")
    run = page.split("/")[4]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    opener.open(origin).read()
    table = opener.open(f"{origin}/get-artifact?run_uuid={run}&path=front.csv")
    sys.stdout.buffer.write(table.read())
"""


def syncing(folder):
    """Forked, because a new interpreter would spend seconds on loading MLflow."""
    process = multiprocessing.get_context("fork").Process(target=lambda: list(catch_up(folder)))
    process.start()
    return process


def test_syncs_that_are_killed_at_random_are_completed_by_the_next(study):
    list(catch_up(study.folder))
    started = time.monotonic()
    (study.folder / "mlflow.db").unlink()
    syncing(study.folder).join()
    whole, draw = time.monotonic() - started, random.Random(0)
    (study.folder / "mlflow.db").unlink()
    for steps in range(1, 7):
        add(study, draw.randrange(4), steps)
        process = syncing(study.folder)
        process.join(draw.uniform(0, whole))
        process.kill()
        process.join()
    (study.folder / ".front.html.1.part").touch()
    list(catch_up(study.folder))
    assert_agrees(study.folder, study)
    assert list(study.folder.rglob("*.part")) == []


def test_browsing_mends_a_mirror_that_is_behind_and_leaves_a_current_one_alone(study):
    Tracker(study.folder).sync(view_of(study, running=True))
    prepare_for_browsing(study.folder)
    assert_agrees(study.folder, study)
    (study.folder / ".mirror.lock").unlink(missing_ok=True)
    before = contents(study.folder)
    prepare_for_browsing(study.folder)
    assert contents(study.folder) == before
    add(study, 2)
    prepare_for_browsing(study.folder)
    assert_agrees(study.folder, study)
    [report] = study.folder.glob("mlartifacts/*/*/artifacts/front.html")
    report.write_text("as an earlier kwsnas wrote it")
    prepare_for_browsing(study.folder)
    assert_agrees(study.folder, study)


def test_browsing_mends_a_finished_search_whose_continuation_was_cut_short(study):
    def interrupt(done):
        if done:
            raise KeyboardInterrupt

    list(catch_up(study.folder))
    add(study, 2)
    add(study, 3)
    with pytest.raises(KeyboardInterrupt):
        Tracker(study.folder).sync(view_of(study, running=True), interrupt)
    prepare_for_browsing(study.folder)
    assert_agrees(study.folder, study)


def test_a_folder_that_is_no_study_is_refused_and_left_alone(tmp_path):
    with pytest.raises(InputError, match="is not a study"):
        prepare_for_browsing(tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_the_ui_of_a_copied_study_works_and_stays_on_loopback(study, tool, tmp_path):
    unshare = [tool("unshare"), "-n" if os.geteuid() == 0 else "-rn"]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        tool("permission to make a network namespace")
    list(catch_up(study.folder))
    add(study, 2, accuracy=0.99)
    copy, trace = shutil.copytree(study.folder, tmp_path / AWKWARD_FOLDER), tmp_path / "trace"
    shutil.rmtree(study.folder)
    loopback_up = ["sh", "-c", '"$0" link set lo up && exec "$@"', tool("ip")]
    traced = [tool("strace"), "-fqq", "--seccomp-bpf", "-o", trace, "--signal=none"]
    calls = "--trace=bind,connect,sendto,sendmsg,sendmmsg"
    # Nothing here says "test" or "CI", which would turn MLflow's telemetry off for us.
    environment = {name: os.environ[name] for name in ("PATH", "HOME", "KWSNAS_CACHE")} | {
        "PYTHONPATH": str(Path(__file__).parents[2]),
        "MLFLOW_TRACKING_URI": "http://127.0.0.1:9",
    }
    command = [*unshare, *loopback_up, *traced, calls, sys.executable, "-c", VISIT, copy]
    table = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout
    assert b",2,0.99," in table
    assert_agrees(copy, Study(copy))

    found = re.findall(r'(\w+)\(.*?sin6?_port=htons\((\d+)\).*?"([0-9a-f.:]+)"', trace.read_text())
    assert {("bind", "5000", "127.0.0.1"), ("connect", "5000", "127.0.0.1")} <= set(found)
    for call, port, host in found:
        assert ipaddress.ip_address(host.removeprefix("::ffff:")).is_loopback, (call, host)
        assert port not in ("53", "9"), "neither a name server nor the tracking server"
