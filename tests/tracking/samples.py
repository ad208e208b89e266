"""A small study, and ways to read back what MLflow holds of it."""

import sqlite3
import sys
import time
from contextlib import closing
from dataclasses import replace

from kwsnas.export.folder import MANIFEST, Export, Manifest
from kwsnas.storage import write_folder
from kwsnas.study.findings import ChoiceFinding, Findings, LimitFinding
from kwsnas.study.front import front
from kwsnas.study.weights import stamped
from kwsnas.tracking import Point, StudyView
from kwsnas.tracking.design_page import DesignPages
from kwsnas.tracking.environment import private_settings
from kwsnas.tracking.of_study import view_of
from tests.commands import contents

WARNING = "Walk-through on synthetic voices: not fit to ship."
AWKWARD_FOLDER = "my study #2? 100%25 小云 é"
AWKWARD_TEXTS = (
    'hey "x"',
    "</script><b>",
    "=1+1",
    "小云",
    "a|b *c* _d_ `e` ~~f~~ &amp; :smile: \\",
    "![x](/x.png) %{y} <!--",
)


def point(trial, accuracy, power_mw, flash_kib, on_front, **changes):
    metrics = {
        "accuracy": accuracy,
        "sram_bytes": 4096 + 512 * trial,
        "flash_bytes": flash_kib * 1024,
        "cycles_per_second": power_mw * 2e6,
        "latency_ms": 120,
        "power_mw": power_mw,
        "battery_life_hours": 720 / power_mw,
    }
    plain = Point(
        trial=trial,
        name=f"{trial} temporal 4x48 16kHz",
        parameters={"front_end.sample_rate": "16000", "network.width": str(8 * trial)},
        metrics=metrics,
        basis=dict.fromkeys(metrics, "estimated") | {"accuracy": "validation clips, integer C"},
        on_front=on_front,
        broken_limits=(),
        candidate_yaml=f"network:\n  width: {8 * trial}\n",
        losses=(2.0, 1.0, 0.5),
    )
    return replace(plain, **changes)


POINTS = (
    point(1, 0.90, 1.0, 20, True),
    point(2, 0.85, 2.0, 30, False),
    point(4, 0.94, 3.0, 40, True),
    point(5, 0.88, 2.5, 10, True),
    point(7, 0.96, 6.0, 90, False, broken_limits=("power 6 mW over 5 mW",), is_baseline=True),
)


def view(**changes):
    plain = StudyView(
        identifier="f00d",
        name="kitchen",
        target="stm32l072",
        keywords=("yes", "no"),
        objectives=("accuracy", "power_mw", "flash_bytes"),
        limits={"power_mw": 5, "sram_bytes": 15360},
        notes=("A quarter of the chip is left free.",),
        warning=None,
        parameters={"seed": "0"},
        points=POINTS,
        running=False,
    )
    return replace(plain, **changes)


def awkward_view():
    """Every text that a user can choose holds markup of some kind."""
    text = " ".join(AWKWARD_TEXTS)
    first = replace(POINTS[0], name=text, candidate_yaml=text, basis={"accuracy": text})
    limit = LimitFinding(text, "binds", 0.9, text, text, (text,))
    choices = ((text, (ChoiceFinding(text, 1, 1), ChoiceFinding(text, 1, 0, quality=text))),)
    return view(
        keywords=AWKWARD_TEXTS,
        target=text,
        notes=(*AWKWARD_TEXTS, "1. first", "- second", "# third"),
        warning=f"{WARNING} {text}",
        points=(first, *POINTS[1:]),
        findings=Findings(text, (limit,), choices, (text,)),
    )


def client(folder):
    with private_settings():
        from mlflow import MlflowClient

        from kwsnas.tracking.store import database_address

        return MlflowClient(database_address(folder / "mlflow.db"))


def runs(folder, experiment="0"):
    """The parent run and the children by trial. There must be no duplicates."""
    found = client(folder).search_runs([experiment])
    [parent] = [run for run in found if "mlflow.parentRunId" not in run.data.tags]
    children = {int(run.data.tags["trial"]): run for run in found if run is not parent}
    assert len(children) == len(found) - 1
    assert all(r.data.tags["mlflow.parentRunId"] == parent.info.run_id for r in children.values())
    return parent, children


def history(folder, run, key):
    entries = client(folder).get_metric_history(run.info.run_id, key)
    return sorted((entry.step, entry.value) for entry in entries)


def artifacts(folder, run):
    root = folder / "mlartifacts" / run.info.experiment_id / run.info.run_id / "artifacts"
    return {path.relative_to(root).as_posix(): data for path, data in contents(root).items()}


def page_of(study, trial):
    DesignPages(study.folder).write(study, view_of(study, running=False))
    return study.folder / f"designs/{trial}.html"


def small_export(study, trial, folder, chip=None, code="int kws_init;"):
    """A manifest and one file, with the costs to log."""
    record, settings = study.records[trial], study.settings
    costs, target = study.costs(record), settings.target
    if chip:
        profile = target.profile.model_copy(update={"name": chip})
        target = target.model_copy(update={"profile": profile})
    manifest = Manifest(
        target=target,
        data=settings.data,
        record=record,
        estimated=costs,
        breakdown=(),
        network_functions=(),
        digests={"src/kws.c": "", MANIFEST: ""},
    )
    write_folder(folder, {MANIFEST: stamped(manifest).encode(), "src/kws.c": code.encode()})
    return Export(folder), costs


def exported(folder, trial, experiment="0"):
    """The metrics, tags and files that a trial's run has of exports."""
    run = runs(folder, experiment)[1][trial]
    parts = run.data.metrics, run.data.tags, artifacts(folder, run)
    return tuple({key: part[key] for key in part if "export" in key} for part in parts)


def assert_agrees(folder, study, experiment="0"):
    """That the MLflow in the folder shows the study, finished."""
    parent, children = runs(folder, experiment)
    assert {run.info.status for run in (parent, *children.values())} == {"FINISHED"}
    assert children.keys() == study.records.keys()
    assert artifacts(folder, parent)["front.html"] == (study.folder / "front.html").read_bytes()
    on_front = {record.trial for record in front(study)}
    for trial, record in study.records.items():
        run = children[trial]
        assert run.data.metrics.items() >= study.metrics(record).items()
        assert run.data.metrics["training_steps"] == record.training_steps
        assert run.data.tags["front"] == str(trial in on_front).lower()
        curve = tuple(value for _, value in history(folder, run, "loss"))
        assert curve[-len(record.losses) :] == record.losses
        if trial in on_front:
            page = (study.folder / f"designs/{trial}.html").read_bytes()
            assert artifacts(folder, run)["design.html"] == page
            assert f"after {record.training_steps:,} steps".encode() in page
        assert artifacts(folder, run)["candidate.yaml"].decode() == record.candidate.to_yaml()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def dump(folder):
    with closing(sqlite3.connect(folder / "mlflow.db")) as connection:
        return "\n".join(connection.iterdump())


def ui_command(folder, port=None):
    program = (
        "import pathlib, sys; from kwsnas.tracking import serve; "
        f"serve(pathlib.Path(sys.argv[1]), {port}, lambda address: print(address, flush=True))"
    )
    return [sys.executable, "-c", program, str(folder)]
