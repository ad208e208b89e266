import os

import pytest

from benchmarks.made_up_study import add, empty_study


@pytest.fixture(autouse=True)
def _no_settings_of_the_developer(monkeypatch):
    for name in [name for name in os.environ if name.startswith("MLFLOW_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def study(tmp_path):
    """Two made-up trials, of which 0 is the front."""
    study = empty_study(tmp_path / "study")
    add(study, 0, accuracy=0.9, flash_bytes=20_000)
    add(study, 1, accuracy=0.8, flash_bytes=30_000)
    return study


def _warnings_of(module, monkeypatch):
    """Whatever the command line has done to the loggers."""
    said = []
    monkeypatch.setattr(
        f"kwsnas.tracking.{module}._log.warning", lambda text, *values: said.append(text % values)
    )
    return said


@pytest.fixture
def warnings(monkeypatch):
    return _warnings_of("mirror", monkeypatch)


@pytest.fixture
def export_warnings(monkeypatch):
    return _warnings_of("exports", monkeypatch)
