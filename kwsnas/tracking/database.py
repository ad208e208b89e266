"""A study's mlflow.db by plain SQL, for small jobs that loading MLflow would cost seconds."""

import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

from kwsnas.tracking.layout import (
    ARTIFACT_ROOT,
    ARTIFACTS,
    DATABASE,
    PARENT_TAG,
    STUDY_TAG,
    TRIAL_TAG,
    with_legal_keys,
)

_PATIENCE_SECONDS = 20
_TAGGED = "SELECT run_uuid FROM tags WHERE key = ? AND value = ?"
_METRIC_TABLES = ("metrics", "latest_metrics")


class StoredRun(NamedTuple):
    run_id: str
    status: str
    artifacts: Path


class Database:
    def __init__(self, study_folder: Path, connection: sqlite3.Connection) -> None:
        self._folder, self._query = study_folder, connection.execute

    def search_run(self, identifier: str) -> StoredRun | None:
        return self._run(_TAGGED, STUDY_TAG, identifier)

    def trial_run(self, identifier: str, trial: int) -> StoredRun | None:
        children = f"SELECT run_uuid FROM tags WHERE key = ? AND value IN ({_TAGGED})"
        values = (TRIAL_TAG, str(trial), PARENT_TAG, STUDY_TAG, identifier)
        return self._run(f"{_TAGGED} INTERSECT {children}", *values)

    def tags(self, run_id: str) -> dict[str, str]:
        return dict(self._query("SELECT key, value FROM tags WHERE run_uuid = ?", [run_id]))

    def values_of_tag(self, key: str) -> set[str]:
        return {value for [value] in self._query("SELECT value FROM tags WHERE key = ?", [key])}

    def metrics(self, run_id: str) -> dict[str, float]:
        query = "SELECT key, value FROM latest_metrics WHERE run_uuid = ?"
        return dict(self._query(query, [run_id]))

    def put(
        self, run_id: str, tags: Mapping[str, str | None], metrics: Mapping[str, float]
    ) -> None:
        """Each takes the place of any of its name."""
        self.erase(run_id, ("tags",), list(with_legal_keys(tags)))
        self.erase(run_id, _METRIC_TABLES, list(with_legal_keys(metrics)))
        for key, text in with_legal_keys(tags).items():
            if text is not None:
                statement = "INSERT INTO tags (run_uuid, key, value) VALUES (?, ?, ?)"
                self._query(statement, [run_id, key, text])
        columns = "(run_uuid, key, value, timestamp, step, is_nan) VALUES (?, ?, ?, ?, 0, 0)"
        now = time.time_ns() // 1_000_000
        for key, value in with_legal_keys(metrics).items():
            for table in _METRIC_TABLES:
                self._query(f"INSERT INTO {table} {columns}", [run_id, key, value, now])

    def erase(self, run_id: str, tables: tuple[str, ...], keys: list[str]) -> None:
        for table in tables:
            for key in keys:
                self._query(f"DELETE FROM {table} WHERE run_uuid = ? AND key = ?", [run_id, key])

    def _run(self, selection: str, *values: str) -> StoredRun | None:
        query = (
            f"SELECT run_uuid, status, artifact_uri FROM runs WHERE run_uuid IN ({selection}) "
            "ORDER BY lifecycle_stage != 'active', start_time"
        )
        for run_id, status, address in self._query(query, values).fetchall():
            artifacts = self._folder / ARTIFACTS / address.removeprefix(ARTIFACT_ROOT)
            return StoredRun(run_id, status, artifacts)
        return None


@contextmanager
def opened(study_folder: Path, mode: Literal["ro", "rw"] = "ro") -> Iterator[Database]:
    """One transaction. A missing file is not made, and raises sqlite3.Error like a damaged one."""
    address = f"{(study_folder / DATABASE).resolve().as_uri()}?mode={mode}"
    with closing(sqlite3.connect(address, _PATIENCE_SECONDS, uri=True)) as connection, connection:
        connection.execute("BEGIN IMMEDIATE" if mode == "rw" else "BEGIN")
        yield Database(study_folder, connection)
