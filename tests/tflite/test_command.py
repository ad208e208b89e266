"""`kwsnas tflite`, on trained exports."""

import ctypes
import json
import logging
import re
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from kwsnas.cli.tflite import tflite as command
from kwsnas.data import DEMO_FOLDER
from kwsnas.errors import InputError, JobError
from kwsnas.evaluate.clips import staged
from kwsnas.export.folder import Export
from kwsnas.tflite import agreement, lowering, micro, write_tflite
from tests.commands import kwsnas, kwsnas_json
from tests.tflite.models import DESIGNS, graph_of, model_of

DESIGN = """
front_end: {sample_rate_hz: 16000, window_ms: 32, hop_ms: 20, bands: 24, high_pass: true}
network:
  family: temporal
  stem: {channels: 24}
  blocks: [{channels: 24, stride: 2}, {channels: 24, residual: false}]
"""


def files(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in paths}


@pytest.fixture
def opened(searched):
    return Export(searched / "fw")


@pytest.fixture
def one_round(monkeypatch):
    monkeypatch.setattr(agreement, "_LEAST_HEARINGS", 1)


@pytest.fixture
def warnings(monkeypatch):
    said = []
    log = logging.getLogger("kwsnas.cli.tflite")
    monkeypatch.setattr(log, "warning", lambda _, text: said.append(text))
    return said


def test_it_agrees_and_gives_the_same_bytes_checked_or_not(tmp_path, tflite_micro):
    # The short trials of `searched` leave so many close calls that they agree on only about 99%.
    design, study, export = tmp_path / "design.yaml", tmp_path / "study", tmp_path / "fw"
    design.write_text(DESIGN)
    kwsnas("train", design, "--target", "stm32l072", "--keywords", "yes,stop", "--out", study)
    kwsnas("export", study, "--out", export)
    source = export / "src" / "kws_frontend_model.c"
    source.write_text("#error Edits to the export's C are no part of it.")
    found = kwsnas_json("tflite", export, "--out", tmp_path / "checked")
    assert found["checked_with"] == micro.installed_version()
    assert found["checked_on_own_data"]
    assert found["agreement"]["hearings"] >= 2000 > found["agreement"]["clips"]
    assert found["agreement"]["by_clip"] >= 0.99
    assert found["agreement"]["by_step"] > 0.97
    assert found["agreement"]["accuracy"] > 0.8
    assert found["model_bytes"] == (tmp_path / "checked" / "model.tflite").stat().st_size

    done = kwsnas("tflite", export, "--out", tmp_path / "unchecked", "--no-check")
    assert "Not checked" in done.stderr
    assert files(tmp_path / "checked") == files(tmp_path / "unchecked")
    for text in (done.stderr, (tmp_path / "checked" / "README.md").read_text()):
        assert "SRAM, Flash, cycle and power figures are of its own C, not of this runtime" in text
        assert "not fit to ship" in text


def test_the_readmes_loop_hears_what_the_export_hears(opened, tmp_path, tool, tflite_micro):
    write_tflite(opened, tmp_path, check=False)
    index = json.loads((tmp_path / "tflite.json").read_text())
    [code] = re.findall(r"```cpp\n(.*?)```", (tmp_path / "README.md").read_text(), re.DOTALL)
    (tmp_path / "use.cpp").write_text(re.sub('"tensorflow/.*"', '"stand_in.h"', code))
    sources = [part for path in tmp_path.glob("src/*.c") for part in ("-xc", path)]
    flags = ["-shared", "-fPIC", "-Wall", "-Werror", "-Iinclude", f"-I{Path(__file__).parent}"]
    building = [tool("g++"), *flags, "use.cpp", *sources, "-o", "use.so"]
    subprocess.run(building, cwd=tmp_path, check=True)

    library = ctypes.CDLL(str(tmp_path / "use.so"))
    embedded = (ctypes.c_char * (tmp_path / "model.tflite").stat().st_size).in_dll(
        library, "kws_tflite_model"
    )
    interpreter, tensors, heard = micro.interpreter(embedded.raw, index["arena_bytes"]), {}, []
    for side in ("inputs", "outputs"):
        tensors[side] = [np.zeros(each["shape"], np.int8) for each in index[side]]
        fields = [field for each in tensors[side] for field in (each.ctypes.data, each.size)]
        (ctypes.c_size_t * len(fields)).in_dll(library, side)[:] = fields

    @ctypes.CFUNCTYPE(None)
    def invoke():
        for number, values in enumerate(tensors["inputs"]):
            interpreter.set_input(values, number)
        interpreter.invoke()
        for number, values in enumerate(tensors["outputs"]):
            values[...] = interpreter.get_output(number)

    @ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_int)
    def report(label, _):
        heard.append(label.decode())

    for name, function in {"invoke": invoke, "report": report}.items():
        ctypes.c_void_p.in_dll(library, name).value = ctypes.cast(function, ctypes.c_void_p).value
    library.start.restype = library.on_audio.restype = ctypes.c_bool
    clips = agreement.validation_clips(opened.model, ())
    pcm = np.concatenate([pcm for pcm, _ in staged(clips, opened.graph)][::6])
    assert library.start()
    for piece in np.array_split(pcm, 101):
        assert library.on_audio(piece.ctypes, ctypes.c_size_t(len(piece)))

    own = [index["labels"][event.label] for event in opened.spotter().push(pcm)[1]]
    assert len(set(own)) > 1
    # A score just at its threshold may fall on either side.
    assert sum(abs(heard.count(label) - own.count(label)) for label in index["labels"]) <= 2


def test_a_wrong_conversion_fails_the_check_and_writes_nothing(
    opened, tmp_path, monkeypatch, one_round, tflite_micro
):
    right = lowering.filter_of

    def backwards(*arguments):
        own = right(*arguments)
        return own._replace(weights=own.weights[:, ::-1])

    monkeypatch.setattr(lowering, "filter_of", backwards)
    with pytest.raises(JobError, match="99% must agree"):
        write_tflite(opened, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_other_voices_than_its_own_are_a_weaker_check(
    opened, tmp_path, monkeypatch, capsys, warnings, one_round, tflite_micro
):
    real = opened.manifest.data.model_copy(update={"synthetic": False})
    opened.manifest = opened.manifest.model_copy(update={"data": real})
    opened.model = replace(opened.model, labels=("a", "b", "c", "d", "unknown", "silence"))
    monkeypatch.setattr("kwsnas.export.folder.Export", lambda _: opened)
    compared = agreement._compared
    monkeypatch.setattr(agreement, "_compared", lambda *x: replace(compared(*x), by_clip=0.98999))
    command(opened.folder, tmp_path / "out")
    assert "98.99% of the answers" in capsys.readouterr().out
    assert "Give --data to hold it to 99%" in warnings[0]
    monkeypatch.setattr(agreement, "_compared", lambda *x: replace(compared(*x), by_clip=0.89))
    with pytest.raises(JobError, match="90% must agree"):
        command(opened.folder, tmp_path / "out")


def test_without_tflite_micro_it_says_so(opened, tmp_path, monkeypatch, capsys, warnings):
    monkeypatch.setattr(micro, "installed_version", lambda: None)
    command(opened.folder, tmp_path / "out", as_json=True)
    assert json.loads(capsys.readouterr().out)["agreement"] is None
    assert warnings[0].startswith("Not checked: tflite-micro is not installed")
    assert (tmp_path / "out" / "model.tflite").is_file()


def test_writing_again_keeps_edits_and_drops_what_is_stale(opened, tmp_path):
    model, opened.model = opened.model, model_of(graph_of(DESIGNS["gated"]))
    assert any("energy gate" in note for note in write_tflite(opened, tmp_path, check=False).notes)
    assert (tmp_path / "src" / "kws_gate.c").exists()
    opened.model = model
    write_tflite(opened, tmp_path, check=False)
    assert not (tmp_path / "src" / "kws_gate.c").exists()

    (tmp_path / "src" / "kws_tflite.c").write_text("mine")
    before = files(tmp_path)
    with pytest.raises(InputError, match=r"your changes in .*: src/kws_tflite\.c"):
        write_tflite(opened, tmp_path, check=False)
    assert files(tmp_path) == before


def test_bad_input_is_named_and_changes_nothing(export, tmp_path, tflite_micro):
    opened, before = Export(export), files(tmp_path)
    with pytest.raises(InputError, match="is the export itself"):
        write_tflite(opened, export)
    with pytest.raises(InputError, match="new or empty folder"):
        write_tflite(opened, export / "src")
    with pytest.raises(InputError, match="only for the check"):
        write_tflite(opened, tmp_path / "out", [tmp_path], check=False)
    with pytest.raises(InputError, match="nowhere"):
        write_tflite(opened, tmp_path / "out", [tmp_path / "nowhere"])
    opened.model = replace(opened.model, labels=("a", "b", "c", "d", "unknown", "silence"))
    with pytest.raises(InputError, match="named after a keyword"):
        write_tflite(opened, tmp_path / "out", [DEMO_FOLDER])
    assert files(tmp_path) == before
