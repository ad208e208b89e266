import math
import os
import pickle
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kwsnas.errors import JobError
from kwsnas.tracking import Tracker
from tests.tracking.samples import (
    AWKWARD_FOLDER,
    POINTS,
    WARNING,
    artifacts,
    client,
    dump,
    history,
    point,
    runs,
    view,
)


def assert_mirrors(folder, study):
    parent, children = runs(folder)
    assert parent.info.run_name == "kitchen: yes, no on stm32l072"
    assert parent.info.status == ("RUNNING" if study.running else "FINISHED")
    assert parent.data.params == study.parameters
    assert parent.data.tags.get("warning") == study.warning
    report = {name: (folder / name).read_bytes() for name in ("front.html", "front.csv")}
    assert artifacts(folder, parent) == report
    assert children.keys() == {each.trial for each in study.points}
    for each in study.points:
        run = children[each.trial]
        last_loss = {"loss": each.losses[-1]} if each.losses else {}
        assert (run.info.run_name, run.info.status) == (each.name, "FINISHED")
        assert run.data.params == each.parameters
        assert run.data.metrics == each.metrics | last_loss
        assert history(folder, run, "loss") == list(enumerate(each.losses))
        assert history(folder, run, "accuracy") == [(0, each.metrics["accuracy"])]
        assert run.data.tags["front"] == str(each.on_front).lower()
        assert run.data.tags["fits"] == str(not each.broken_limits).lower()
        assert run.data.tags["baseline"] == str(each.is_baseline).lower()
        assert run.data.tags["basis.accuracy"] == each.basis["accuracy"]
        assert run.data.tags.get("warning") == study.warning
        assert run.data.tags.get("broken_limits", "") == "; ".join(each.broken_limits)
        texts = {"candidate.yaml": each.candidate_yaml, **each.artifacts}
        assert artifacts(folder, run) == {name: text.encode() for name, text in texts.items()}


def modification_times(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


def test_a_search_is_one_parent_and_a_child_for_each_candidate(tmp_path):
    tracker = Tracker(tmp_path)
    for count in (0, 1, len(POINTS)):
        study = view(points=POINTS[:count], running=count < len(POINTS))
        tracker.sync(study)
        assert_mirrors(tmp_path, study)
    parent, _ = runs(tmp_path)
    assert parent.data.metrics == {"trained": 5, "on_front": 3, "best_accuracy": 0.94}
    front = client(tmp_path).search_runs(["0"], "tags.front = 'true' and metrics.power_mw < 2.8")
    assert {run.data.tags["trial"] for run in front} == {"1", "5"}
    assert [each.name for each in client(tmp_path).search_experiments()] == ["kitchen"]


_changing_points = st.builds(
    point,
    trial=st.integers(0, 2),
    accuracy=st.sampled_from([0.5, 0.75]),
    power_mw=st.just(1.0),
    flash_kib=st.just(10),
    on_front=st.booleans(),
    name=st.sampled_from(["one", "two"]),
    losses=st.lists(st.sampled_from([1.0, 2.0]), max_size=3).map(tuple),
    broken_limits=st.sampled_from([(), ("SRAM", "Flash")]),
    artifacts=st.dictionaries(st.sampled_from(["a.txt", "b.md"]), st.sampled_from(["x", "é"])),
)
_changing_views = st.builds(
    view,
    points=st.lists(_changing_points, unique_by=lambda each: each.trial).map(tuple),
    parameters=st.dictionaries(st.sampled_from(["time", "trials"]), st.sampled_from(["1", "2"])),
    warning=st.sampled_from([None, WARNING]),
    running=st.booleans(),
)


@settings(max_examples=6)
@given(st.lists(st.tuples(_changing_views, st.booleans()), min_size=3, max_size=3))
def test_mlflow_follows_any_sequence_of_views(tmp_path_factory, steps):
    folder = tmp_path_factory.mktemp("study")
    tracker = Tracker(folder)
    for study, restart in steps:
        tracker = Tracker(folder) if restart else tracker
        tracker.sync(study)
        assert_mirrors(folder, study)
    shutil.rmtree(folder)


@pytest.mark.parametrize("losses", [(2.0, 1.0, 0.5, 0.25), (3.0, 0.1)])
def test_further_training_replaces_figures_and_curve_in_the_same_run(tmp_path, losses):
    tracker = Tracker(tmp_path)
    tracker.sync(view(points=POINTS[:1]))
    before = runs(tmp_path)[1][1].info.run_id
    study = view(points=(point(1, 0.89, 1.0, 20, True, losses=losses),))
    tracker.sync(study)
    assert_mirrors(tmp_path, study)
    assert runs(tmp_path)[1][1].info.run_id == before


def test_a_trial_that_leaves_and_returns_keeps_its_run(tmp_path):
    tracker = Tracker(tmp_path)
    tracker.sync(view(points=POINTS[:1]))
    before = runs(tmp_path)[1][1].info.run_id
    tracker.sync(view(points=()))
    tracker.sync(view(points=()))
    assert runs(tmp_path)[1] == {}
    tracker.sync(view(points=POINTS[:1]))
    assert runs(tmp_path)[1][1].info.run_id == before


def test_only_what_changed_is_written(tmp_path):
    tracker = Tracker(tmp_path)
    tracker.sync(view())
    times, rows = modification_times(tmp_path), dump(tmp_path)
    tracker.sync(view())
    assert modification_times(tmp_path) == times
    Tracker(tmp_path).sync(view())
    assert modification_times(tmp_path) == times

    tracker.sync(view(points=(replace(POINTS[0], on_front=False), *POINTS[1:])))
    parent, children = runs(tmp_path)
    changed = set(dump(tmp_path).split(";\n")) - set(rows.split(";\n"))
    ids = [run.info.run_id for run in (parent, *children.values())]
    touched = {run_id for run_id in ids for row in changed if f"'{run_id}'" in row}
    assert touched == {parent.info.run_id, children[1].info.run_id}


@pytest.mark.parametrize("commits", range(1, 12))
def test_a_sync_that_was_cut_short_is_completed_without_duplicates(tmp_path, commits):
    from sqlalchemy import Engine, event

    Tracker(tmp_path / "warm").sync(view(points=()))
    left = commits

    def interrupt(connection):
        nonlocal left
        left -= connection.connection.dbapi_connection.in_transaction
        if left == 0:
            raise KeyboardInterrupt

    study, tracker = view(points=POINTS[:1]), Tracker(tmp_path)
    event.listen(Engine, "commit", interrupt)
    try:
        with pytest.raises(KeyboardInterrupt):
            tracker.sync(study)
    finally:
        event.remove(Engine, "commit", interrupt)
    tracker.sync(study)
    assert_mirrors(tmp_path, study)


def test_another_process_continues_a_moved_study_whatever_its_environment(tmp_path):
    first, moved, elsewhere = tmp_path / "first", tmp_path / AWKWARD_FOLDER, tmp_path / "elsewhere"
    Tracker(first).sync(view(points=POINTS[:2], running=True))
    first.rename(moved)
    elsewhere.mkdir()
    program = (
        "import logging, os, pathlib, pickle, sys\n"
        "from kwsnas.tracking import Tracker\n"
        "assert not {'mlflow', 'plotly', 'numpy'} & sys.modules.keys()\n"
        "logging.basicConfig(level=logging.INFO)\n"
        "before = os.environ['MLFLOW_TRACKING_URI']\n"
        "Tracker(pathlib.Path(sys.argv[1])).sync(pickle.load(sys.stdin.buffer))\n"
        "assert os.environ['MLFLOW_TRACKING_URI'] == before\n"
        "assert 'MLFLOW_DISABLE_TELEMETRY' not in os.environ\n"
        "from mlflow.telemetry import get_telemetry_client\n"
        "assert get_telemetry_client() is None\n"
        "logging.getLogger('kwsnas').info('done')"
    )
    environment = {
        "HOME": str(elsewhere),
        "KWSNAS_CACHE": os.environ["KWSNAS_CACHE"],
        "MLFLOW_TRACKING_URI": f"sqlite:///{elsewhere}/other.db",
        "MLFLOW_ENABLE_ASYNC_LOGGING": "true",
        "MLFLOW_ENABLE_WORKSPACES": "true",
        "MLFLOW_LOGGING_LEVEL": "DEBUG",
        "MLFLOW_SQLALCHEMYSTORE_POOLCLASS": "nonsense",
        # Keeps MLflow silent even if our own setting were lost.
        "DO_NOT_TRACK": "true",
    }
    result = subprocess.run(
        [sys.executable, "-c", program, f"../{AWKWARD_FOLDER}"],
        input=pickle.dumps(view()),
        cwd=elsewhere,
        env=environment,
        capture_output=True,
    )
    assert (result.stdout, result.stderr) == (b"", b"INFO:kwsnas:done\n")
    assert_mirrors(moved, view())
    assert set(tmp_path.iterdir()) == {moved, elsewhere}
    assert list(elsewhere.iterdir()) == []


def test_telemetry_is_off_outside_tests_too(monkeypatch):
    from kwsnas.tracking.environment import private_settings

    with private_settings():
        from mlflow.telemetry import utils
    monkeypatch.setattr(utils, "_IS_IN_CI_ENV_OR_TESTING", False)
    monkeypatch.delenv("DO_NOT_TRACK", raising=False)
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "false")
    assert not utils.is_telemetry_disabled()
    with private_settings():
        assert utils.is_telemetry_disabled()


def test_the_database_holds_no_path_and_no_login_name(tmp_path):
    Tracker(tmp_path).sync(view())
    rows = dump(tmp_path)
    for path in (tmp_path, os.environ["KWSNAS_CACHE"], os.path.realpath(".")):
        assert str(path) not in rows
    parent, children = runs(tmp_path)
    assert {run.info.user_id for run in (parent, *children.values())} == {"unknown"}


def test_the_warning_heads_every_run(tmp_path):
    Tracker(tmp_path).sync(view(warning="Synthetic voices"))
    parent, children = runs(tmp_path)
    for run in (parent, *children.values()):
        assert run.data.tags["mlflow.note.content"].startswith("### ⚠ Synthetic voices\n")


def test_edits_in_the_ui_do_not_stop_a_search(tmp_path):
    tracker = Tracker(tmp_path)
    tracker.sync(view(points=POINTS[:1], running=True))
    parent, children = runs(tmp_path)
    client(tmp_path).set_tag(children[1].info.run_id, "mine", "flash this one")
    client(tmp_path).delete_run(children[1].info.run_id)
    client(tmp_path).delete_run(parent.info.run_id)
    client(tmp_path).delete_experiment("0")
    study = view(points=(replace(POINTS[0], on_front=False), POINTS[2]))
    tracker.sync(study)
    assert_mirrors(tmp_path, study)
    assert runs(tmp_path)[1][1].data.tags["mine"] == "flash this one"


def test_keys_and_values_that_mlflow_dislikes_are_kept(tmp_path):
    metrics = {**POINTS[0].metrics, "recall@1": 0.5, "recall%1": 0.25, "gap": math.nan}
    odd = replace(POINTS[0], metrics=metrics, parameters={"blocks[0]": "8"}, losses=(1.0, math.inf))
    for _ in range(2):
        Tracker(tmp_path).sync(view(points=(odd,)))
    run = runs(tmp_path)[1][1]
    assert (run.data.metrics["recall_401"], run.data.metrics["recall_251"]) == (0.5, 0.25)
    assert math.isnan(run.data.metrics["gap"])
    assert run.data.params == {"blocks_5b0_5d": "8"}
    assert len(history(tmp_path, run, "loss")) == 2


def test_a_damaged_database_is_named_and_can_be_made_again(tmp_path):
    (tmp_path / "mlflow.db").write_bytes(b"not a database, though long enough for one" * 100)
    with pytest.raises(JobError, match=r"mlflow\.db.*not a database.*delete it"):
        Tracker(tmp_path).sync(view())
    assert b"4 temporal" in (tmp_path / "front.csv").read_bytes()
    (tmp_path / "mlflow.db").unlink()
    Tracker(tmp_path).sync(view())
    assert_mirrors(tmp_path, view())
