"""MLflow takes its settings from the environment. The user's reach a server only."""

import os
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager

from kwsnas.tracking.layout import ARTIFACT_ROOT

_ALWAYS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    # Otherwise a list of language models is fetched from GitHub.
    "MLFLOW_MODEL_CATALOG_URI": "",
    # Failures still reach us, as exceptions.
    "MLFLOW_LOGGING_LEVEL": "CRITICAL",
    # The address that it prints for each run may hold a password.
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}
_FOR_A_SERVER = {
    # A request to create a run must not be repeated blindly. The next sync looks first.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}
_UNLESS_THE_USER_SAYS = {"MLFLOW_HTTP_REQUEST_TIMEOUT": "20"}
_FOR_THE_STUDY = {
    "MLFLOW_ENABLE_AI_GATEWAY": "false",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    # A pooled connection that Ctrl-C caught in a commit would keep the database locked.
    "MLFLOW_SQLALCHEMYSTORE_POOLCLASS": "NullPool",
    # Otherwise a new database records the current folder.
    "_MLFLOW_SERVER_ARTIFACT_ROOT": ARTIFACT_ROOT,
}


def private_settings() -> AbstractContextManager[None]:
    """For the study's own database. Import and call MLflow only inside this or the next."""
    return _settings(_ALWAYS | _FOR_THE_STUDY)


def server_settings() -> AbstractContextManager[None]:
    """For the user's tracking server, whose tokens and certificates are in their variables."""
    return _settings(_UNLESS_THE_USER_SAYS | _present_settings() | _ALWAYS | _FOR_A_SERVER)


@contextmanager
def _settings(settings: Mapping[str, str]) -> Iterator[None]:
    outside = _swap_settings(settings)
    try:
        yield
    finally:
        _swap_settings(outside)


def _swap_settings(settings: Mapping[str, str]) -> dict[str, str]:
    before = {name: os.environ.pop(name) for name in _present_settings()}
    os.environ.update(settings)
    return before


def _present_settings() -> dict[str, str]:
    prefixes = ("MLFLOW_", "_MLFLOW_")
    return {name: value for name, value in os.environ.items() if name.startswith(prefixes)}
