"""Exports that are logged to their runs, and runs that name their trials."""

import io
import shutil
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing

import pytest

from benchmarks.made_up_study import add, empty_study
from kwsnas.errors import InputError
from kwsnas.tracking.catching_up import catch_up, prepare_for_browsing
from kwsnas.tracking.exports import log_export, trial_of_run
from tests.commands import contents
from tests.tracking.samples import artifacts, exported, history, runs, small_export


@pytest.fixture
def synced(study):
    list(catch_up(study.folder))
    return study


def test_a_run_names_its_trial_in_its_own_study_only_and_nothing_is_written(synced, tmp_path):
    parent, children = runs(synced.folder)
    other = empty_study(tmp_path / "other").folder
    shutil.copy(synced.folder / "mlflow.db", other)
    before = contents(tmp_path)
    assert [trial_of_run(synced.folder, children[n].info.run_id) for n in (0, 1)] == [0, 1]
    for folder in (other, tmp_path, tmp_path / "missing"):
        assert trial_of_run(folder, children[1].info.run_id) is None
    for unknown in ("0" * 32, "' OR 1=1 --", "%"):
        assert trial_of_run(synced.folder, unknown) is None
    with pytest.raises(InputError, match=r"the search in .* as a whole"):
        trial_of_run(synced.folder, parent.info.run_id)
    assert contents(tmp_path) == before


def test_an_export_is_in_its_run_at_once_and_after_every_sync(synced, tmp_path):
    folder, (export, costs) = synced.folder, small_export(synced, 0, tmp_path / "fw")
    (export.folder / "mine.c").write_text("not written by kwsnas")
    log_export(synced, export, costs)
    figures, tags, files = at_once = exported(folder, 0)
    assert figures == {f"export.{name}": value for name, value in costs.figures().items()}
    assert tags["export"] == "current"
    assert (tags["basis.export.flash_bytes"], tags["basis.export.power_mw"]) == (
        "emulated",
        "estimated",
    )
    archive = zipfile.ZipFile(io.BytesIO(files[f"exported/{tags['latest_export']}"]))
    assert archive.namelist() == ["model/export.json", "src/kws.c"]
    assert archive.read("src/kws.c") == export.read("src/kws.c")
    assert b"Flash: 19.5 KiB, emulated" in files["exported/index.txt"]
    assert exported(folder, 1) == ({}, {}, {})

    before = contents(folder)
    prepare_for_browsing(folder)
    list(catch_up(folder))
    assert contents(folder) == before, "a sync agrees with what was written without MLflow"
    (folder / "mlflow.db").unlink()
    shutil.rmtree(folder / "mlartifacts")
    list(catch_up(folder))
    assert exported(folder, 0) == at_once

    log_export(synced, *small_export(synced, 0, tmp_path / "again"))
    assert exported(folder, 0)[2].keys() == files.keys(), "equal exports are kept once"
    assert history(folder, runs(folder)[1][0], "export.flash_bytes") == [(0, 20_000)]


def test_exports_for_other_targets_and_prefixes_stand_side_by_side(synced, tmp_path):
    log_export(synced, *small_export(synced, 0, tmp_path / "a"))
    log_export(synced, *small_export(synced, 0, tmp_path / "b", code="int other_init;"))
    log_export(synced, *small_export(synced, 0, tmp_path / "c", chip="my board v1..2+"))
    figures, _, files = at_once = exported(synced.folder, 0)
    assert {"export.flash_bytes", "export.my_board_v1_2_.flash_bytes"} <= figures.keys()
    assert len(files) == 4
    list(catch_up(synced.folder))
    assert exported(synced.folder, 0) == at_once


def test_further_training_outdates_an_export_even_one_that_is_logged_late(synced, tmp_path):
    early = small_export(synced, 0, tmp_path / "early")
    log_export(synced, *early)
    add(synced, 0, steps=1000, accuracy=0.95, flash_bytes=20_000)
    list(catch_up(synced.folder))
    for _ in range(2):
        figures, tags, files = exported(synced.folder, 0)
        assert (figures, tags["export"], len(tags), len(files)) == ({}, "outdated", 2, 2)
        assert b"OUTDATED" in files["exported/index.txt"]
        log_export(synced, *early)
    log_export(synced, *small_export(synced, 0, tmp_path / "late"))
    figures, tags, files = exported(synced.folder, 0)
    assert (len(figures), tags["export"], len(files)) == (5, "current", 3)


def test_browsing_adds_an_export_that_the_database_could_not_take(
    synced, tmp_path, monkeypatch, export_warnings
):
    monkeypatch.setattr("kwsnas.tracking.database._PATIENCE_SECONDS", 0)
    with closing(sqlite3.connect(synced.folder / "mlflow.db")) as other:
        other.execute("BEGIN EXCLUSIVE")
        log_export(synced, *small_export(synced, 0, tmp_path / "fw"))
    [warning] = export_warnings
    assert "database is locked. To add it: kwsnas sync" in warning
    prepare_for_browsing(synced.folder)
    assert exported(synced.folder, 0)[1]["export"] == "current"

    shutil.rmtree(synced.folder / "exported")
    prepare_for_browsing(synced.folder)
    assert exported(synced.folder, 0) == ({}, {}, {})
    assert "candidate.yaml" in artifacts(synced.folder, runs(synced.folder)[1][0])


def test_a_study_that_cannot_be_written_only_warns(study, tmp_path, export_warnings):
    # Permissions would not stop root.
    (study.folder / "exported").touch()
    before = contents(study.folder)
    log_export(study, *small_export(study, 0, tmp_path / "fw"))
    [warning] = export_warnings
    assert warning.startswith(f"The export is not logged in {study.folder}: ")
    assert contents(study.folder) == before


def test_neither_loads_mlflow(synced, tmp_path):
    export, _ = small_export(synced, 0, tmp_path / "fw")
    program = (
        "import pathlib, sys\n"
        "from kwsnas.tracking.exports import *\n"
        "study, export = Study(pathlib.Path(sys.argv[1])), Export(pathlib.Path(sys.argv[2]))\n"
        "assert trial_of_run(study.folder, sys.argv[3]) == 0\n"
        "log_export(study, export, export.manifest.estimated)\n"
        "assert not {'mlflow', 'plotly'} & sys.modules.keys()"
    )
    run_id = runs(synced.folder)[1][0].info.run_id
    command = [sys.executable, "-c", program, synced.folder, export.folder, run_id]
    subprocess.run(command, check=True)
    assert exported(synced.folder, 0)[1]["export"] == "current"
