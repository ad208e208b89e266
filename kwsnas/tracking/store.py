"""A study's MLflow database and artifacts. Import and use it inside `private_settings`."""

import sqlite3
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import mlflow
from mlflow.entities import LifecycleStage, Metric, Param, Run
from mlflow.exceptions import MlflowException
from sqlalchemy import URL
from sqlalchemy.exc import SQLAlchemyError

from kwsnas.errors import JobError
from kwsnas.folders import cache
from kwsnas.storage import write_folder, write_whole
from kwsnas.tracking.causes import first_cause
from kwsnas.tracking.database import opened
from kwsnas.tracking.layout import ARTIFACT_ROOT, ARTIFACTS, DATABASE, EXPERIMENT, KIND, KIND_TAG
from kwsnas.tracking.run_store import CURVE, Contents, RunStore, differing, metric_entries


class Store(RunStore):
    def __init__(self, study_folder: Path) -> None:
        self._artifacts = study_folder / ARTIFACTS
        self._database = study_folder / DATABASE
        if not self._database.exists() or not self._database.stat().st_size:
            # SQLite would play the journal of a deleted database back into the new one.
            (study_folder / f"{DATABASE}-journal").unlink(missing_ok=True)
            write_whole(self._database, _empty_database().read_bytes())
        super().__init__(_client(self._database), EXPERIMENT)

    def open_experiment(self, study_name: str) -> None:
        experiment = self._client.get_experiment(EXPERIMENT)
        if experiment.lifecycle_stage == LifecycleStage.DELETED:
            self._client.restore_experiment(EXPERIMENT)
        if experiment.name != study_name:
            self._client.rename_experiment(EXPERIMENT, study_name)

    def _update_files(self, run: Run, files: Mapping[str, bytes]) -> None:
        write_folder(self._artifacts / run.info.artifact_uri.removeprefix(ARTIFACT_ROOT), files)

    def _missing_values(self, run: Run, contents: Contents) -> tuple[list[Metric], list[Param]]:
        run_id, parameters = run.info.run_id, contents.parameters
        series, stored = _as_series(contents.metrics), _as_series(run.data.metrics)
        if contents.curve:
            series[CURVE] = contents.curve
        if CURVE in stored:
            stored[CURVE] = self._stored_curve(run)
        self._erase(run_id, ("params",), differing(run.data.params, parameters))
        self._erase(run_id, ("metrics", "latest_metrics"), differing(stored, series))
        return (
            [e for key in differing(series, stored) for e in metric_entries(key, series[key])],
            [Param(key, parameters[key]) for key in differing(parameters, run.data.params)],
        )

    def _erase(self, run_id: str, tables: tuple[str, ...], keys: list[str]) -> None:
        """MLflow's client can only append, which would draw an old curve through the new one."""
        if not keys:
            return
        with opened(self._database.parent, "rw") as own:
            own.erase(run_id, tables, keys)


@contextmanager
def explained_failures(study_folder: Path) -> Iterator[None]:
    try:
        yield
    except (MlflowException, SQLAlchemyError, sqlite3.Error) as error:
        # SQLAlchemy and MLflow bury what SQLite said, such as that the disk is full.
        cause = str(first_cause(error)).partition("\n")[0].rstrip(".")
        raise JobError(
            f"MLflow cannot use {study_folder / DATABASE}: {cause}. The file only mirrors the "
            "study: if it is damaged or from another MLflow, delete it and run `kwsnas sync`."
        ) from error


def database_address(database: Path) -> str:
    return URL.create("sqlite", database=str(database)).render_as_string()


def _client(database: Path) -> mlflow.MlflowClient:
    address = database_address(database)
    return mlflow.MlflowClient(tracking_uri=address, registry_uri=address)


def _empty_database() -> Path:
    """Making the tables takes seconds, and a kill in the midst leaves a file that never opens."""
    template = cache("mlflow") / f"empty-{mlflow.__version__}.db"
    if not template.exists():
        with tempfile.TemporaryDirectory(dir=template.parent) as work:
            made = Path(work, DATABASE)
            _client(made).set_experiment_tag(EXPERIMENT, KIND_TAG, KIND)
            made.replace(template)
    return template


def _as_series(metrics: Mapping[str, float]) -> dict[str, tuple[float, ...]]:
    return {key: (value,) for key, value in metrics.items()}
