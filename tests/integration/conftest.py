import pytest

from benchmarks.designs import chip_of
from kwsnas.device import qemu
from kwsnas.spec.cores import Core
from tests.integration.exports import AWKWARD_LABELS, Made, make
from tests.kernels.cases import design_of

AS_IN_QEMU = {"flash_origin": 0}


@pytest.fixture(scope="session")
def first(made_once):
    def fill(folder):
        make(folder, design_of("temporal"), ("a", "b", "c"), **AS_IN_QEMU)

    return Made(made_once("first model", fill))


@pytest.fixture(scope="session")
def second(made_once):
    """Another design, with the prefix `wake`, a gate, a decimator, and labels that look like C."""

    def fill(folder):
        design = design_of("temporal", seed=1, energy_gate=True)
        capture = chip_of(Core.M4).capture.model_copy(update={"pdm_cycles_per_sample": 50})
        make(folder, design, AWKWARD_LABELS, "wake", capture=capture, **AS_IN_QEMU)

    return Made(made_once("second model", fill))


@pytest.fixture
def cross_gcc(tool):
    tool(qemu.PROGRAM)
    return tool("arm-none-eabi-gcc")
