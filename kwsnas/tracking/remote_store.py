"""An experiment on the user's tracking server. Import and use it inside `server_settings`.

A server's client can only append: it cannot erase a metric or change a parameter.
"""

import hashlib
import math
import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import mlflow
import numpy as np
from mlflow.entities import LifecycleStage, Metric, Param, Run, RunTag
from mlflow.exceptions import MlflowException

from kwsnas.errors import JobError
from kwsnas.storage import write_folder
from kwsnas.tracking.export_log import Entries
from kwsnas.tracking.layout import KIND, KIND_TAG, PARENT_TAG, STUDY_TAG, TRIAL_TAG, with_legal_keys
from kwsnas.tracking.remote import Remote
from kwsnas.tracking.run_store import CURVE, Contents, RunStore, is_deleted, metric_entries

_USUAL_EXPERIMENT = "kwsnas"
_DIGEST_TAG = "artifacts_sha256"


class RemoteStore(RunStore):
    def __init__(self, remote: Remote) -> None:
        client = _client(remote)
        super().__init__(client, _experiment(client))

    def open_experiment(self, study_name: str) -> None:
        """Others may share it, so it is neither renamed nor restored."""
        experiment = self._client.get_experiment(self.experiment)
        if experiment.lifecycle_stage == LifecycleStage.DELETED:
            raise JobError(
                f"its experiment {experiment.name!r} is deleted. "
                "Restore it, or set MLFLOW_EXPERIMENT_NAME"
            )

    def can_hold(self, run: Run, parameters: Mapping[str, str]) -> bool:
        wanted = with_legal_keys(parameters)
        return all(run.data.params.get(key, value) == value for key, value in wanted.items())

    def trial_run(self, identifier: str, trial: int) -> Run | None:
        for parent in self.runs(f"tags.{STUDY_TAG} LIKE '%'"):
            if parent.data.tags[STUDY_TAG] != identifier:
                continue
            child = f"tags.`{PARENT_TAG}` = '{parent.info.run_id}' and tags.{TRIAL_TAG} = '{trial}'"
            for run in self.runs(child):
                if not is_deleted(run):
                    return run
        return None

    def add(self, run: Run, entries: Entries) -> None:
        """Leaves the rest of the run to its writer, which may be a search."""
        self._upload(run, entries.files)
        figures, texts = with_legal_keys(entries.metrics), with_legal_keys(entries.tags)
        metrics = [entry for key in figures for entry in metric_entries(key, [figures[key]])]
        tags = [RunTag(key, text) for key, text in texts.items() if text is not None]
        self._client.log_batch(run.info.run_id, metrics, tags=tags, synchronous=True)

    def _update_files(self, run: Run, files: Mapping[str, bytes]) -> None:
        digest = hashlib.sha256()
        for name, content in files.items():
            digest.update(name.encode() + content)
        if run.data.tags.get(_DIGEST_TAG) == digest.hexdigest():
            return
        self._upload(run, files)
        self._client.set_tag(run.info.run_id, _DIGEST_TAG, digest.hexdigest(), synchronous=True)

    def _upload(self, run: Run, files: Mapping[str, bytes]) -> None:
        with tempfile.TemporaryDirectory() as folder:
            write_folder(Path(folder), files)
            self._client.log_artifacts(run.info.run_id, folder)

    def _missing_values(self, run: Run, contents: Contents) -> tuple[list[Metric], list[Param]]:
        stored, curve = run.data.metrics, self._stored_curve(run)
        figures = dict.fromkeys(stored.keys() - {CURVE}, math.nan) | dict(contents.metrics)
        metrics = [
            entry
            for key, value in figures.items()
            if key not in stored or not _same([stored[key]], [value])
            for entry in metric_entries(key, [value])
        ]
        metrics += metric_entries(CURVE, _continuation(curve, contents.curve), len(curve))
        parameters = contents.parameters.items()
        return metrics, [Param(k, value) for k, value in parameters if k not in run.data.params]


def tags_on(remote: Remote, run_id: str) -> dict[str, str]:
    """Of a run in any experiment; none if the server does not know it."""
    try:
        return dict(_client(remote).get_run(run_id).data.tags)
    except MlflowException as error:
        if error.error_code in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"):
            return {}
        raise


def _client(remote: Remote) -> mlflow.MlflowClient:
    return mlflow.MlflowClient(tracking_uri=remote.uri, registry_uri=remote.uri)


def _experiment(client: mlflow.MlflowClient) -> str:
    name = os.environ.get("MLFLOW_EXPERIMENT_NAME")
    if not name and (identifier := os.environ.get("MLFLOW_EXPERIMENT_ID")):
        return identifier
    name = name or _USUAL_EXPERIMENT
    if found := client.get_experiment_by_name(name):
        return str(found.experiment_id)
    return client.create_experiment(name, tags={KIND_TAG: KIND})


def _continuation(stored: Sequence[float], curve: Sequence[float]) -> Sequence[float]:
    """The least to append, for the stored curve to end with the new one."""
    for shared in range(min(len(stored), len(curve)), 0, -1):
        if _same(stored[-shared:], curve[:shared]):
            return curve[shared:]
    return curve


def _same(these: Sequence[float], those: Sequence[float]) -> bool:
    """MLflow stores infinity as the largest float."""
    largest = np.finfo(float).max
    one, other = (np.clip(values, -largest, largest) for values in (these, those))
    return np.array_equal(one, other, equal_nan=True)
