"""MLFLOW_TRACKING_URI. The UI of another folder serves as the real tracking server."""

import math
import socket
import uuid
from dataclasses import replace
from types import SimpleNamespace

import pytest

from benchmarks.made_up_study import add, empty_study
from kwsnas.errors import InputError, JobError
from kwsnas.tracking import Tracker
from kwsnas.tracking.catching_up import catch_up
from kwsnas.tracking.exports import log_export, trial_of_run
from kwsnas.tracking.mirror import mirrored
from kwsnas.tracking.remote import Remote
from tests.browser import running_ui
from tests.commands import contents
from tests.tracking.samples import (
    POINTS,
    assert_agrees,
    client,
    dump,
    exported,
    history,
    runs,
    small_export,
    ui_command,
    view,
)

PASSWORD = "hunter2"


@pytest.fixture(scope="module")
def running_server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    Tracker(folder).sync(view(points=()))
    with running_ui(ui_command(folder)) as address:
        yield folder, address.partition("/#")[0]


@pytest.fixture
def server(running_server, monkeypatch):
    folder, origin = running_server
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", name := uuid.uuid4().hex)
    return SimpleNamespace(
        folder=folder,
        origin=origin,
        uri=origin.replace("//", f"//ann:{PASSWORD}@"),
        experiment=lambda: client(folder).get_experiment_by_name(name).experiment_id,
    )


def test_a_silent_server_is_left_behind_and_the_next_search_sends_the_runs(
    study, server, warnings, monkeypatch
):
    # Were it waited for, this test would never end.
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "100000")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        place = f"127.0.0.1:{silent.getsockname()[1]}"
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://ann:{PASSWORD}@{place}")
        with mirrored(study):
            silent.settimeout(120)
            connection, _ = silent.accept()
        with connection:
            assert b"Authorization: Basic" in connection.recv(4096)
    assert_agrees(study.folder, study)
    [warning] = warnings
    assert warning.startswith(f"The runs in http://{place} are not complete.")

    monkeypatch.setenv("MLFLOW_TRACKING_URI", server.uri)
    with mirrored(study) as mirror:
        add(study, 2)
        mirror.update()
    if len(warnings) > 1:  # on a crowded machine, even this server can fall silent
        list(catch_up(study.folder))
    assert_agrees(server.folder, study, server.experiment())
    assert all(PASSWORD.encode() not in content for content in contents(study.folder).values())
    assert PASSWORD not in dump(server.folder)


def test_sync_names_a_dead_server_and_later_sends_everything_once(
    study, server, monkeypatch, capfd
):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{closed.getsockname()[1]}"
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://ann:{PASSWORD}@{place}")
        with pytest.raises(JobError, match=f"to http://{place}: Connection refused.$"):
            list(catch_up(study.folder))
    assert_agrees(study.folder, study)

    monkeypatch.setenv("MLFLOW_TRACKING_URI", server.uri)
    assert list(catch_up(study.folder)) == [str(study.folder / "mlflow.db"), server.origin]
    rows = dump(server.folder)
    list(catch_up(study.folder))
    assert dump(server.folder) == rows

    parent, before = runs(server.folder, server.experiment())
    assert f"#/experiments/{server.experiment()}/runs/" in parent.data.tags["mlflow.note.content"]
    # As from a request that the server acted on after we had given up.
    twin = {"mlflow.parentRunId": parent.info.run_id, "trial": "1"}
    client(server.folder).create_run(server.experiment(), tags=twin)
    add(study, 1, steps=1000, accuracy=0.99, flash_bytes=10_000)
    list(catch_up(study.folder))
    assert_agrees(server.folder, study, server.experiment())
    assert runs(server.folder, server.experiment())[1][1].info.run_id == before[1].info.run_id
    assert PASSWORD not in "".join(capfd.readouterr())


def test_a_servers_run_names_its_trial_and_gets_its_export(
    study, server, monkeypatch, tmp_path, export_warnings
):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", server.uri)
    log_export(study, *small_export(study, 0, tmp_path / "before"))
    assert "trial 0 has no run in its experiment" in export_warnings.pop()
    list(catch_up(study.folder))
    parent, children = runs(server.folder, server.experiment())
    assert trial_of_run(study.folder, children[1].info.run_id) == 1
    assert trial_of_run(empty_study(tmp_path / "other").folder, children[1].info.run_id) is None
    assert trial_of_run(study.folder, "0" * 32) is None
    with pytest.raises(InputError, match="as a whole"):
        trial_of_run(study.folder, parent.info.run_id)

    log_export(study, *small_export(study, 1, tmp_path / "after"))
    for trial in (0, 1):
        there = exported(server.folder, trial, server.experiment())
        assert there == exported(study.folder, trial)
        assert there[1]["export"] == "current"
    add(study, 1, steps=1000)
    list(catch_up(study.folder))
    figures, tags, files = exported(server.folder, 1, server.experiment())
    assert math.isnan(figures["export.flash_bytes"])
    assert tags["export"] == "outdated"
    assert b"OUTDATED" in files["exported/index.txt"]
    assert export_warnings == []


def test_a_dead_server_does_not_stop_an_export(study, monkeypatch, tmp_path, export_warnings):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{closed.getsockname()[1]}"
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://ann:{PASSWORD}@{place}")
        assert [trial_of_run(study.folder, "1" * 32) for _ in range(2)] == [None, None]
        log_export(study, *small_export(study, 0, tmp_path / "fw"))
    assert [text.partition(": Connection refused.")[0] for text in export_warnings] == [
        f"Cannot look the run up on http://{place}",
        f"Cannot log the export on http://{place}",
    ]


def test_a_run_follows_its_trial_although_a_server_cannot_erase(server, tmp_path):
    def sent(**changes):
        study = view(points=(replace(POINTS[0], **changes),))
        Tracker(tmp_path, Remote(server.uri)).write_runs(study, lambda done: None)
        run = runs(server.folder, server.experiment())[1][1]
        return run, [value for _, value in history(server.folder, run, "loss")]

    first, _ = sent(losses=(3.0, 2.0), metrics=POINTS[0].metrics | {"delay_ms": 5})
    longer, curve = sent(losses=(3.0, 2.0, 1.0))
    assert curve == [3, 2, 1]
    assert math.isnan(longer.data.metrics["delay_ms"])
    anew, curve = sent(losses=(4.0, 0.5))
    assert curve == [3, 2, 1, 4, 0.5]
    assert anew.info.run_id == first.info.run_id
    other, curve = sent(losses=(1.0,), parameters={"network.width": "7"})
    assert (other.data.params, curve) == ({"network.width": "7"}, [1])


@pytest.mark.parametrize(
    ("uri", "shown"),
    [
        ("https://ann:hunter2@host.invalid:8/a", "https://host.invalid:8/a"),
        ("https://ann:a/b@c#hunter2@host.invalid", "https://host.invalid"),
        ("https://ann:a?hunter2@host.invalid", "https://..."),
        ("mysql+pymysql://host.invalid/db?password=hunter2", "mysql+pymysql://host.invalid/db"),
        ("postgresql://host.invalid/db?password=a@hunter2", "postgresql://..."),
        ("ann:hunter2@host.invalid", "host.invalid"),
    ],
)
def test_no_message_holds_a_password(uri, shown):
    with pytest.raises(JobError) as failure, Remote(uri).explained_failures():
        raise ValueError(f"Cannot parse {uri}")
    assert str(failure.value) == f"Cannot send the runs to {shown}: ValueError."


def test_the_studys_own_database_is_no_server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///study/mlflow.db")
    assert Remote.from_environment(tmp_path / "study") is None
    assert Remote.from_environment(tmp_path / "other")
