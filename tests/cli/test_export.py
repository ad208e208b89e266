import os
import re
import subprocess
import sys
from dataclasses import replace
from importlib.metadata import version

import numpy as np
import pytest

from kwsnas.data import DEMO_FOLDER, read_audio, scan, write_wav
from kwsnas.data.provenance import Provenance
from kwsnas.device.emulator import Machine
from kwsnas.device.image import Image
from kwsnas.export.folder import Export
from kwsnas.spec.cores import Core
from kwsnas.study.migration import FORMAT
from kwsnas.study.records import SYNTHETIC_WARNING
from tests.commands import contents, kwsnas, kwsnas_json


def test_verify_agrees_with_the_estimate_and_with_the_front(searched):
    result, best = (
        kwsnas_json("verify", searched / "fw"),
        kwsnas_json("front", searched / "study")[0],
    )
    estimated, emulated = result["estimated"], result["emulated"]
    assert result["bit_exact"] is True
    assert emulated["sram_bytes"] <= estimated["sram_bytes"] <= 1.02 * emulated["sram_bytes"]
    for name in ("flash_bytes", "cycles_per_second", "network_cycles_per_step"):
        assert estimated[name] == pytest.approx(emulated[name], rel=0.05)
    for name in ("sram_bytes", "flash_bytes", "cycles_per_second"):
        assert best[name] == emulated[name]


def test_the_exported_c_scores_what_the_front_shows(searched):
    found = kwsnas_json("evaluate", searched / "fw", "--data", DEMO_FOLDER, "--split", "validation")
    assert found["accuracy"] == kwsnas_json("front", searched / "study")[0]["accuracy"]
    confusion = np.array(found["confusion"])
    assert confusion.sum() == found["clips"] >= 3 * confusion[-2:].sum() > 0
    assert found["accuracy_bounds"][0] < found["accuracy"] <= found["accuracy_bounds"][1]
    assert found["robustness"][0]["accuracy"] == found["accuracy"]
    assert "speech_hours" not in found


def test_all_clips_are_scored_with_no_more_than_a_third_not_keywords(searched):
    found = kwsnas_json("evaluate", searched / "fw", "--split", "all")
    keywords = sum(len(list((DEMO_FOLDER / word).iterdir())) for word in found["labels"][:-2])
    assert found["keyword_clips"] == keywords >= 2 / 3 * found["clips"]


def test_every_part_of_an_export_is_marked_as_synthetic(searched):
    for name in ("include/kws.h", "README.md"):
        assert SYNTHETIC_WARNING in (searched / "fw" / name).read_text()
    for command in ("verify", "evaluate"):
        assert SYNTHETIC_WARNING in kwsnas(command, searched / "fw").stdout


def test_an_export_names_its_data_and_the_licence_of_its_c(searched):
    [source] = scan([], None).sources
    _, credits = (searched / "fw" / "README.md").read_text().split("## Data and licence")
    assert f"| {source.name} | {source.role} | {source.clips} |" in credits
    assert "Apache License 2.0" in credits
    assert "Apache License" in (searched / "fw" / "LICENSE").read_text()


def test_the_card_gives_versions_and_what_each_threshold_costs(searched):
    card = (searched / "fw" / "README.md").read_text()
    model_id = re.search(r'KWS_MODEL_ID "(\w+)"', (searched / "fw/include/kws.h").read_text())[1]
    for words in (model_id, f"| kwsnas | {version('kwsnas')} |", f"format | {FORMAT} |"):
        assert words in card
    assert re.search(rf"clang \d+\.\d.*ziglang {version('ziglang')}", card)
    assert f"unicorn {version('unicorn')}" in card

    quality = Export(searched / "fw").manifest.record.quality
    rows = re.findall(r"^\| (\d+) \| ([\d.]+)% \| ([\d.]+) \| ([\d.]+) \|$", card, re.MULTILINE)
    table = np.array(rows, float)
    curve = [(p.threshold, 100 * p.miss_rate, p.false_accepts_per_hour) for p in quality.det_curve]
    np.testing.assert_allclose(table[:, :3], curve, atol=0.051)
    # Where nothing fired, the bound is about three events in the hours heard.
    assert (table[:, 3] > np.maximum(table[:, 2], 2.99 / quality.talk_hours - 0.1)).all()


@pytest.mark.parametrize(
    ("rule", "figure"), [("smallest", "flash_bytes"), ("lowest-power", "power_mw")]
)
def test_a_rule_picks_the_end_of_the_front(searched, tmp_path, rule, figure):
    kwsnas("export", searched / "study", "--pick", rule, "--out", tmp_path)
    front = {point["trial"]: point[figure] for point in kwsnas_json("front", searched / "study")}
    assert front[Export(tmp_path).manifest.record.trial] == min(front.values())


def test_exporting_again_gives_the_same_bytes_and_spares_the_users_work(study, export):
    (export / "notes.txt").write_text("mine")
    before = contents(export)
    kwsnas("export", study, "--out", export)
    assert contents(export) == before

    (export / "src" / "kws.c").write_text("/* mine */")
    edited = contents(export)
    assert "src/kws.c" in kwsnas("export", study, "--out", export, status=2).stderr
    assert contents(export) == edited


def test_a_changed_weight_fails_verification_and_its_layer_is_named(export):
    source = export / "src" / "kws_network.c"
    pattern = r"(block2_mix_rescale_biases\[\d+\] = \{\s+)-?\d+"
    text, count = re.subn(pattern, r"\g<1>400000000", source.read_text())
    assert count == 1
    source.write_text(text)
    done = kwsnas("verify", export, "--json", status=1)
    assert '"bit_exact": false' in done.stdout
    assert "the first to go wrong is layer block2_mix" in done.stderr


@pytest.mark.parametrize("compiler", ["clang", "gcc"])
def test_the_makefile_builds_a_self_test_that_passes(export, tool, compiler):
    if compiler == "gcc":
        tool("arm-none-eabi-gcc")
    command = [tool("make"), "-s", f"COMPILER={compiler}", f"PYTHON={sys.executable}"]
    environment = os.environ | {"ZIG_GLOBAL_CACHE_DIR": str(export / "zig"), "MAKEFLAGS": ""}
    done = subprocess.run(command, cwd=export, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    image = Image((export / "build" / "selftest.elf").read_bytes())
    status, printed = Machine(image, Core.M0_PLUS).run_from_reset()
    assert (status, printed.split()[-1]) == (0, "passed")
    if compiler == "clang":
        assert image.loadable == Image((export / "selftest.elf").read_bytes()).loadable


def test_a_cmake_project_links_the_target(export, tmp_path, tool):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.16)\nproject(app C)\nadd_subdirectory(fw)\n"
        "add_executable(app main.c)\ntarget_link_libraries(app kws)\n"
    )
    (tmp_path / "main.c").write_text(
        '#include <stdio.h>\n#include "kws.h"\nstatic kws_t kws;\n'
        "int main(void) { kws_init(&kws, NULL, NULL); return puts(kws_labels[0]) < 0; }\n"
    )
    for arguments in (["-B", "build"], ["--build", "build"]):
        subprocess.run([tool("cmake"), *arguments], cwd=tmp_path, check=True, capture_output=True)
    assert subprocess.check_output(tmp_path / "build" / "app") == b"yes\n"


def test_detect_hears_a_file_and_a_pipe_as_the_reference_does(searched, tmp_path):
    export = Export(searched / "fw")
    rate, words = export.graph.front_end.sample_rate_hz, export.manifest.data.labels[:-2] * 4
    paths = [sorted((DEMO_FOLDER / word).iterdir())[9 * n] for n, word in enumerate(words[:12])]
    pause = np.random.default_rng(0).integers(-10, 10, rate).astype(np.int16)
    pcm = np.concatenate(
        [part for path in paths for part in (pause, *read_audio(path, rate))] + [pause]
    )
    write_wav(tmp_path / "talk.wav", pcm, rate)

    expected = [(words[e.label], e.score, e.sample) for e in export.model.reference(pcm).events]
    assert len(expected) >= 6
    for source, piped in ((tmp_path / "talk.wav", None), ("-", pcm.tobytes())):
        events = kwsnas_json("detect", searched / "fw", source, input=piped)
        assert [(e["label"], e["score"], e["sample"]) for e in events] == expected


def test_files_that_the_search_heard_are_never_scored_as_test_data(searched, tmp_path):
    for word in ("yes", "no", "stop", "go"):
        (tmp_path / word).mkdir()
        for number, path in enumerate(sorted((DEMO_FOLDER / word).iterdir())):
            (tmp_path / word / f"take {number}.opus").write_bytes(path.read_bytes())
    unheard = {clip.digest for clip in scan([], None).clips if clip.split == "test"}
    renamed = scan([tmp_path], None).clips
    assert any(clip.split == "test" and clip.digest not in unheard for clip in renamed)
    found = kwsnas_json("evaluate", searched / "fw", "--data", tmp_path)
    assert found["keyword_clips"] == sum(clip.digest in unheard for clip in renamed) < len(renamed)


def test_new_takes_by_a_speaker_that_the_search_heard_are_not_test_data():
    catalogue = scan([], None)
    trained = next(clip for clip in catalogue.clips if clip.split == "train")
    again = replace(trained, digest="ab" * 16, split="test")
    stranger = replace(again, speaker="a stranger")
    assert Provenance.of(catalogue).heard([again, stranger], ["train"]) == [again]
