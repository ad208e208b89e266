import re
import shutil

import pytest
import yaml

from kwsnas.study.store import Study
from kwsnas.study.teacher import teacher_in
from tests.commands import kwsnas, kwsnas_json

PLAIN = {
    "front_end": {"sample_rate_hz": 8000, "window_ms": 32, "hop_ms": 20, "bands": 16},
    "network": {
        "family": "temporal",
        "stem": {"channels": 32},
        "blocks": [{"channels": 32, "stride": 2}, {"channels": 32}],
    },
}
EVERYTHING = {
    "quantization": {"weights": "int4"},
    "sparsity": {"share": 0.5},
    "layers": {
        "stem": {"granularity": "group_32", "share": 0},
        "block2": {"channels": 0.25, "activations": "int16"},
        "classifier": {"weights": "int16"},
    },
}


def run(command, folder, content, *options):
    (folder / "mine.yaml").write_text(yaml.safe_dump(content))
    given = ["--space"] * (command == "search") + [folder / "mine.yaml"]
    return kwsnas(command, *given, "--target", "stm32l072", "--out", folder / "study", *options)


@pytest.fixture
def folder(made_once, tmp_path):
    """With a study that holds the plain design."""
    made = made_once("plain", lambda folder: run("train", folder, PLAIN))
    return shutil.copytree(made, tmp_path / "copy")


def test_a_variant_with_every_kind_of_compression_goes_from_floats_to_a_smaller_binary(folder):
    assert "from trial 0" in run("train", folder, PLAIN | EVERYTHING).stderr
    plain, variant = Study(folder / "study").records.values()
    assert (variant.parent, variant.is_finalist) == (0, True)
    assert 2 * variant.training_steps == plain.training_steps
    assert variant.quality.accuracy > plain.quality.accuracy - 0.08

    kwsnas("export", folder / "study", "--pick", 1, "--out", folder / "fw")
    called = set(re.findall(r"(kws_\w+)\(&", (folder / "fw/src/kws_network.c").read_text()))
    assert called >= {"kws_dense4", "kws_fold", "kws_depthwise4", "kws_blocks4", "kws_dense16_wide"}
    verified = kwsnas_json("verify", folder / "fw")
    assert verified["bit_exact"]
    for name in ("sram_bytes", "flash_bytes", "network_cycles_per_step"):
        assert verified["emulated"][name] == pytest.approx(verified["estimated"][name], rel=0.03)


def test_one_teacher_serves_a_study_and_its_variants_find_their_parent(folder):
    distilled = PLAIN | {"distillation": {"weight": 0.5}}
    assert "distilled" in run("train", folder, distilled).stderr
    teacher = (folder / "study/teacher.safetensors").stat()
    assert teacher_in(folder / "study").schooling.design.front_end.bands > 16
    space = distilled | {"quantization": {"weights": "int4"}}
    run("search", folder, space, "--trials", 1, "--workers", 1)
    assert (folder / "study/teacher.safetensors").stat().st_mtime_ns == teacher.st_mtime_ns
    plain, *taught = Study(folder / "study").records.values()
    assert taught[0].parent == 0
    assert all(record.is_finalist for record in taught)
    assert all(record.quality.accuracy > plain.quality.accuracy - 0.05 for record in taught)
