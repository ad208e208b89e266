import pytest

from kwsnas.tflite.micro import installed_version
from tests.cli.conftest import export, searched  # noqa: F401
from tests.conftest import _lacking


@pytest.fixture(scope="session")
def tflite_micro():
    """Its runtime, on the machines for which it is built."""
    if not installed_version():
        _lacking("tflite-micro")
    from tflite_micro import runtime

    return runtime
