import json
import signal
import subprocess
import sys

import optuna
import pytest

from kwsnas.study.records import SYNTHETIC_WARNING
from kwsnas.study.store import Study
from tests import browser
from tests.commands import KWSNAS, kwsnas, kwsnas_json

FIGURES = ["sram_bytes", "flash_bytes", "cycles_per_second", "latency_ms", "power_mw"]


def optuna_trials(study):
    return optuna.load_study(study_name="kwsnas", storage=f"sqlite:///{study}/optuna.db").trials


def test_a_search_says_what_it_leaves_and_that_its_voices_are_synthetic(searched):
    printed = (searched / "printed.txt").read_text()
    assert "5 KiB of SRAM, 48 KiB of Flash and 25% of the core's time" in printed
    assert SYNTHETIC_WARNING in printed


def test_the_front_fits_and_no_point_beats_another(searched):
    front = kwsnas_json("front", searched / "study")
    assert front[0]["accuracy"] > 0.85
    assert all(point["trained_in_full"] for point in front)
    for point in front:
        assert point["sram_bytes"] <= 15 * 1024
        assert point["power_mw"] <= 4.9
        assert point["candidate"]["quantization"]["weights"] == "int8"
        assert (point["basis"]["flash_bytes"], point["basis"]["power_mw"]) == (
            "emulated",
            "estimated",
        )
    losses = [(-p["accuracy"], p["power_mw"], p["flash_bytes"]) for p in front]
    for one in losses:
        assert not any(
            other != one and all(map(float.__le__, map(float, other), map(float, one)))
            for other in losses
        )


def test_optuna_holds_exactly_the_trained_candidates(searched):
    trials, records = optuna_trials(searched / "study"), Study(searched / "study").records
    assert len(records) == 4
    assert {t.number: t.values[0] for t in trials} == {
        trial: record.quality.accuracy for trial, record in records.items()
    }


def test_quantization_costs_little_and_is_recorded(searched):
    record = next(r for r in Study(searched / "study").records.values() if r.float_accuracy)
    assert record.quality.accuracy == pytest.approx(record.float_accuracy, abs=0.04)
    assert record.clipped_share < 0.001


def test_a_candidate_from_the_front_estimates_as_it_was_emulated(searched, tmp_path):
    point = kwsnas_json("front", searched / "study")[0]
    (tmp_path / "point.yaml").write_text(json.dumps(point["candidate"]))
    estimate = kwsnas_json("estimate", tmp_path / "point.yaml", "--target", "stm32l072")
    for name in FIGURES:
        assert estimate[name] == pytest.approx(point[name], rel=0.04)
    for name in FIGURES[:3]:
        assert sum(row[name] for row in estimate["breakdown"]) == estimate[name]


def test_an_interrupted_search_continues_after_a_move(study, search_command):
    before = Study(study).records
    command = [*search_command, "--workers", "1", "--out", str(study), "--trials"]
    with subprocess.Popen([*KWSNAS, *command, "40"], stderr=subprocess.PIPE, text=True) as search:
        next(line for line in search.stderr if line.startswith(f"Trial {len(before)}"))
        assert "Another search is running" in kwsnas(*command, 40, status=2).stderr
        search.send_signal(signal.SIGINT)
        assert "Traceback" not in search.stderr.read()
    assert search.returncode == 130
    assert "RUNNING" not in {trial.state.name for trial in optuna_trials(study)}

    trained = len(Study(study).records)
    assert trained > len(before)
    kwsnas(*command, trained + 1)
    records = Study(study).records
    assert len({record.candidate for record in records.values()}) == len(records) == trained + 1
    assert all(records[trial].curve[0] == old.curve[0] for trial, old in before.items())


def test_a_search_whose_trials_all_break_a_limit_fails(study):
    least = min(point["flash_bytes"] for point in kwsnas_json("front", study))
    command = ["search", "--target", "stm32l072", "--space", "demo", "--out", study]
    done = kwsnas(*command, "--trials", 4, "--max-flash", least - 1, status=1)
    assert "4.9 mW" in done.stderr
    assert "No trained candidate meets the limits" in done.stderr


def test_the_front_is_drawn_in_the_mlflow_ui(study, tool):
    front = kwsnas_json("front", study)
    with (
        browser.running_ui([*KWSNAS, "ui", str(study)]) as address,
        browser.open_page(tool("chromium")) as page,
    ):
        frame = browser.open_front(page, address)
        text = frame.locator("body").inner_text()
        assert SYNTHETIC_WARNING in text
        assert f"{front[0]['accuracy']:.1%}" in text
        assert frame.locator(".scatterlayer .point").count() >= 4


def test_a_baseline_that_does_not_fit_is_trained_marked_and_not_exported(tmp_path):
    design = tmp_path / "window.yaml"
    design.write_text(
        "front_end: {sample_rate_hz: 8000, window_ms: 32, hop_ms: 32, bands: 20, mfcc: 8}\n"
        "network:\n"
        "  family: ds_cnn\n"
        "  window_every_ms: 128\n"
        "  stem: {channels: 16, time_kernel: 6, band_kernel: 4, time_stride: 2, band_stride: 2}\n"
        "  blocks: [{channels: 16, time_stride: 2}, {channels: 24}]\n"
    )
    study, export = tmp_path / "study", tmp_path / "fw"
    target = ["--target", "stm32l4r5", "--max-flash", "4KiB"]
    printed = kwsnas("train", design, *target, "--keywords", "yes,stop", "--out", study).stdout
    assert "Baseline 0" in printed
    assert Study(study).settings.objectives[0] == "miss_rate"
    assert Study(study).records[0].quality.accuracy > 0.8
    assert kwsnas_json("front", study) == []

    assert "fails on Flash" in kwsnas("export", study, "--out", export, status=1).stderr
    assert not export.exists()
    kwsnas("export", study, "--ignore-limits", "--out", export)
    assert "smlad" in (export / "src" / "kws_simd.h").read_text()
    assert kwsnas_json("verify", export, status=1)["bit_exact"]


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", *KWSNAS[1:], "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert imported.isdisjoint({"numpy", "pydantic", "pint", "torch", "mlflow", "ray", "optuna"})
