import re
import subprocess
import sys
from pathlib import Path
from shutil import copytree

import pytest

import kwsnas
from kwsnas.cost.costs import estimate
from kwsnas.errors import InputError
from kwsnas.families import FAMILIES
from kwsnas.folders import shipped
from kwsnas.space.candidate import Candidate
from kwsnas.space.search_space import SearchSpace
from kwsnas.spec import files
from tests.kernels.cases import FRONT_END, design_of
from tests.study.samples import settings

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_takes_every_compression_and_round_trips(family):
    choices = {"quantization": {"weights": "int4"}, "sparsity": {"share": 0.6}}
    design = design_of(family, seed=2, **choices)
    assert {layer.weight_bits for layer in design.graph.layers} - {0} == {4}
    assert design.graph.kept_blocks
    assert "wide" in design_of(family, quantization={"activations": "int16"}).summary()
    assert Candidate.model_validate_json(design.model_dump_json()) == design


def test_a_depth_of_none_hides_no_mistake():
    convolutions = {"depth": [0, 1], "channels": 16, "stride": [5, 2]}
    network = {"family": "gru", "convolutions": convolutions, "blocks": [{"channels": 8}]}
    with pytest.raises(InputError, match="stride"):
        SearchSpace({"front_end": FRONT_END.model_dump(), "network": network}, "space")


def test_a_key_may_name_one_module_of_a_block():
    graph = design_of("conformer", layers={"block1_attention": {"weights": "int4"}}).graph
    narrow = [layer.name for layer in graph.layers if layer.weight_bits == 4]
    assert narrow == ["block1_attention_in", "block1_attention_out"]


def fsmn(look_ahead):
    block = {"channels": 8, "projection": 4, "taps": 9 - look_ahead, "look_ahead": look_ahead}
    network = {"family": "fsmn", "convolutions": [{"channels": 8}], "blocks": [block] * 2}
    return files.validate(Candidate, {"front_end": FRONT_END, "network": network}, "design")


def test_look_ahead_counts_as_latency_up_to_a_limit():
    target = settings(latency_ms=1000).target
    now, later = (estimate(fsmn(taps).graph, target).costs.latency_ms for taps in (0, 3))
    assert later - now == pytest.approx(2 * 3 * 32)
    with pytest.raises(InputError, match="look-ahead adds up to 256 ms"):
        fsmn(4)


def test_the_family_that_the_manual_adds_is_found_and_passes_the_contract(tmp_path):
    [source] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/adding.md").read_text(), re.DOTALL)
    copytree(Path(kwsnas.__file__).parent, tmp_path / "kwsnas")
    for name in ("firmware", "hardware_profiles", "search_spaces"):
        (tmp_path / name).symlink_to(shipped(name))
    for name in ("tests", "benchmarks"):
        (tmp_path / name).symlink_to(ROOT / name)
    (tmp_path / "kwsnas/families/stack.py").write_text(source)
    chosen = ["tests/kernels/test_contract.py", "-k", "stack and plain and (torch or m4)"]
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *chosen]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert " 2 passed" in done.stdout, done.stdout
