"""Where tracking keeps things in a study folder, and the names that it finds them by."""

import re
from collections.abc import Mapping
from typing import TypeVar

DATABASE = "mlflow.db"
ARTIFACTS = "mlartifacts"
# The database holds artifact addresses under this root and no paths, so a study can be moved.
ARTIFACT_ROOT = "mlflow-artifacts:/"

REPORT = "front.html"
TABLE = "front.csv"
DESIGN_PAGE, DET_PICTURE = "design.html", "det.svg"
# In the head of the report. Raise it when `kwsnas ui` should remake the runs of earlier studies.
EDITION = "kwsnas report 2"
DESIGNS = "designs"
EXPORTS = "exported"
LOCK = ".mirror.lock"

# The experiment that every MLflow database starts with. A study needs no second one.
EXPERIMENT = "0"
# Marks an experiment as model training, not as one of MLflow's language-model projects.
KIND_TAG, KIND = "mlflow.experimentKind", "custom_model_development"
STUDY_TAG = "study"
TRIAL_TAG = "trial"
FRONT_TAG = "front"
PARENT_TAG = "mlflow.parentRunId"
BASIS_PREFIX = "basis."
EXPORT_TAG, LATEST_TAG, EXPORT_PREFIX = "export", "latest_export", "export."
STEPS = "training_steps"

_Value = TypeVar("_Value")


def design_path(trial: int) -> str:
    """Of its page, in the study folder."""
    return f"{DESIGNS}/{trial}.html"


def run_address(run_id: str, experiment: str = EXPERIMENT) -> str:
    """A run's page, relative to the MLflow UI."""
    return f"#/experiments/{experiment}/runs/{run_id}"


def with_legal_keys(values: Mapping[str, _Value]) -> dict[str, _Value]:
    """MLflow refuses most punctuation in a key; it is spelled by its code, to keep keys apart."""
    return {
        re.sub(r"[^\w.\- ]", lambda match: f"_{ord(match[0]):x}", key): value
        for key, value in values.items()
    }
