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
from mlflow.entities import LifecycleStage, Metric, Param, Run

from kwsnas.errors import JobError
from kwsnas.tracking.layout import KIND, KIND_TAG
from kwsnas.tracking.remote import Remote
from kwsnas.tracking.run_store import CURVE, Contents, RunStore, metric_entries, with_legal_keys

_USUAL_EXPERIMENT = "kwsnas"
_DIGEST_TAG = "artifacts_sha256"


class RemoteStore(RunStore):
    def __init__(self, remote: Remote) -> None:
        client = mlflow.MlflowClient(tracking_uri=remote.uri, registry_uri=remote.uri)
        super().__init__(client, _experiment(client))

    def open_experiment(self, study_name: str) -> None:
        """Others may share it, so it is neither renamed nor restored."""
        experiment = self._client.get_experiment(self.experiment)
        if experiment.lifecycle_stage == LifecycleStage.DELETED:
            raise JobError(
                f"its experiment {experiment.name!r} is deleted. "
                "Restore it, or set MLFLOW_EXPERIMENT_NAME"
            )

    def can_hold(self, run: Run, contents: Contents) -> bool:
        parameters = with_legal_keys(contents.parameters)
        return all(run.data.params.get(key, value) == value for key, value in parameters.items())

    def _update_files(self, run: Run, files: Mapping[str, bytes]) -> None:
        digest = hashlib.sha256()
        for name, content in files.items():
            digest.update(name.encode() + content)
        if run.data.tags.get(_DIGEST_TAG) == digest.hexdigest():
            return
        with tempfile.TemporaryDirectory() as folder:
            for name, content in files.items():
                Path(folder, name).write_bytes(content)
            self._client.log_artifacts(run.info.run_id, folder)
        self._client.set_tag(run.info.run_id, _DIGEST_TAG, digest.hexdigest(), synchronous=True)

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
