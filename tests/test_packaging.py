import ast
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
LAYERS = """spec data graph families space kernels plan cost codegen device features evaluate
train study export tflite calibrate tracking search api cli"""


def imported_modules(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize(
    "package", sorted(path.parent.name for path in ROOT.glob("kwsnas/*/__init__.py"))
)
def test_imports_point_one_way_and_only_training_has_torch(package):
    layers = LAYERS.split()
    forbidden = tuple(f"kwsnas.{later}." for later in layers[layers.index(package) + 1 :])
    forbidden += () if package == "train" else ("torch.",)
    for path in (ROOT / "kwsnas" / package).rglob("*.py"):
        assert [name for name in imported_modules(path) if f"{name}.".startswith(forbidden)] == []


def test_a_wheel_built_from_a_git_url_runs_the_demo_elsewhere(tmp_path, tool):
    tool("git")
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")

    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    pip = (sys.executable, "-m", "pip")
    run(*pip, "wheel", "--no-deps", "--no-index", "--no-build-isolation", f"git+{ROOT.as_uri()}")
    run(sys.executable, "-m", "venv", "--without-pip", "venv")
    python = tmp_path / "venv" / "bin" / "python"
    run(*pip, "--python", python, "install", "--no-deps", "--no-index", *tmp_path.glob("*.whl"))
    # The dependencies are borrowed. The checkout is not: a .pth file does not chain to others.
    [packages] = tmp_path.glob("venv/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))

    assert run(python, "-c", "import kwsnas; print(kwsnas.__file__)").startswith(str(packages))
    assert "Bit-exact with the integer reference" in run(python.with_name("kwsnas"), "demo")
    demo_set = (packages / "kwsnas" / "data" / "demo").rglob("*.*")
    assert 0 < sum(path.stat().st_size for path in demo_set) < 2_000_000
