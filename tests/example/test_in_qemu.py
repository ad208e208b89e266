import re
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.designs import chip_of
from kwsnas.codegen.example import BOARDS, example_files
from kwsnas.codegen.selftest import known_audio
from kwsnas.data import read_whole, write_wav
from kwsnas.data.dumps.check import check
from kwsnas.data.dumps.reading import read_dump
from kwsnas.graph.operator import Taps
from kwsnas.graph.operators import Convolution
from kwsnas.spec.cores import Core
from tests.benchmark.cases import gated, library_of
from tests.commands import kwsnas_json
from tests.example.bench import drops_in, events_in, make, write_untrained

MAKE_FAILED = 2


@pytest.fixture(autouse=True)
def programs(tool):
    tool("qemu-system-arm")
    tool("arm-none-eabi-gcc")


@pytest.mark.parametrize("board", BOARDS)
def test_each_board_hears_what_detect_hears_and_catches_its_faults(bench, board):
    log = bench.in_qemu(board)
    assert events_in(log) == bench.events
    assert drops_in(log) == ([], 0)
    assert log.startswith(f"{bench.events[0][0] * 100 // bench.rate / 100:.2f} s ")
    spare = int(re.search(r"spare_stack=(\d+)", log)[1])
    assert 512 < spare < 1536

    log = bench.in_qemu(board, "OPTIONS=stack=3000", status=MAKE_FAILED)
    assert events_in(log) == bench.events[:1]
    assert "stack overflow" in log
    assert ("MSPLIM" in log) == (BOARDS[board].core in (Core.M33, Core.M55))

    # Masked interrupts merge, so only the board's clock knows how much went by.
    log = bench.in_qemu(board, "OPTIONS=mask=410", "SLOWNESS=4")
    [start], lost = drops_in(log)
    assert abs(lost - 0.41 * bench.rate) < 2 * bench.block
    assert events_in(log) == bench.events_with_a_drop(start, start + lost) != bench.events[:1]


@pytest.mark.parametrize("board", ["microbit", "mps3-an547"])
def test_the_bundled_clang_builds_it_too(bench, board):
    assert events_in(bench.in_qemu(board, "COMPILER=clang")) == bench.events


def test_an_export_for_a_phone_runs_on_a_board_too(tool, tmp_path):
    tool("make")
    library, pcm = library_of(gated(), Core.A55), known_audio(8288)
    eager = library.model.detector.model_copy(update={"thresholds": (1, 1)})
    model = replace(library.model, detector=eager)
    write_untrained(tmp_path, replace(library, model=model))
    write_wav(tmp_path / "a.wav", pcm, 8000)
    events = model.reference(np.concatenate([pcm, np.zeros(4000, np.int16)])).events
    heard = events_in(make(tmp_path, "run", f"WAV={tmp_path / 'a.wav'}").stdout)
    assert heard == [(each.sample, each.score, model.labels[each.label]) for each in events] != []


def test_a_slow_callback_drops_audio_and_later_times_stay_true(bench):
    log = bench.in_qemu("microbit", "OPTIONS=stall=410")
    [start], lost = drops_in(log)
    assert abs(lost - 0.41 * bench.rate) < 2 * bench.block
    assert events_in(log) == bench.events_with_a_drop(start, start + lost) != bench.events[:1]


def test_a_slow_log_does_not_keep_audio_dropping(bench):
    """At 300 baud the message about a drop itself takes over a second."""
    log = bench.in_qemu("microbit", "OPTIONS=baud=300")
    assert len(events_in(log)) >= len(drops_in(log)[0]) > 1


def test_a_core_that_is_too_slow_says_so_and_invents_nothing(bench):
    log = bench.in_qemu("microbit", "SLOWNESS=10")
    assert drops_in(log)[1] > len(bench.pcm) / 2
    assert events_in(log) == []


def test_a_fast_uart_carries_every_sample_to_kwsnas_data(bench, tmp_path):
    (tmp_path / "log").write_text(bench.in_qemu("microbit", "OPTIONS=dump=9999 burst=1"))
    asked = ["--export", bench.folder, "--listen", tmp_path / "out"]
    report = kwsnas_json("data", "--dump", tmp_path / "log", *asked)
    assert (report["findings"], report["pieces"]) == ([], 1)
    assert report["true_rate_hz"] == pytest.approx(bench.rate, rel=0.001)
    heard, played = read_whole(tmp_path / "out" / "heard.wav", bench.rate), bench.pcm[bench.block :]
    assert np.array_equal(heard[: len(played)], played)


def dumped(bench, tmp_path, options):
    (tmp_path / "log").write_text(log := bench.in_qemu("microbit", f"OPTIONS={options}"))
    return read_dump(tmp_path / "log", None, None), log


def test_a_slow_uart_carries_true_bursts_and_listening_resumes(bench, tmp_path):
    dump, log = dumped(bench, tmp_path, "dump=4 baud=115200")
    assert len(dump.pieces) == 4
    for position, pcm in dump.pieces:
        assert np.array_equal(pcm, bench.pcm[position : position + len(pcm)])
    assert [each for each in check(dump).report.findings if each.is_fault] == []
    assert events_in(log)
    assert drops_in(log) == ([], 0)


@pytest.mark.parametrize("ratio", [0.25, 0.97, 2])
def test_a_microphone_at_another_rate_shows_in_the_dump(bench, tmp_path, ratio):
    dump, _ = dumped(bench, tmp_path, f"dump=30 burst=1 rate={round(ratio * bench.rate)}")
    report = check(dump).report
    assert [each.kind for each in report.findings if each.is_fault] == ["wrong_rate"]
    assert report.true_rate_hz == pytest.approx(ratio * bench.rate, rel=0.005)


def test_bad_input_gets_a_clear_message(bench, tmp_path):
    write_wav(tmp_path / "cd.wav", bench.pcm, 44100)
    log = bench.in_qemu("microbit", f"WAV={tmp_path / 'cd.wav'}", status=MAKE_FAILED)
    assert f"at 44100 Hz. It must be 16-bit PCM, mono, at {bench.rate} Hz" in log
    for options in ("stal=1", "stall=", "stall=1x", "baud=0", "stall=99999999999"):
        assert "OPTIONS takes" in bench.in_qemu(
            "microbit", f"OPTIONS={options}", status=MAKE_FAILED
        )


@pytest.mark.parametrize(
    ("core", "width", "board"),
    [
        (Core.M0_PLUS, 4, "microbit"),
        (Core.M0_PLUS, 1000, "microbit-large"),
        (Core.M7, 4, "mps2-an500"),
        (Core.A55, 4, "mps3-an547"),
    ],
)
def test_the_default_board_has_the_core_and_the_room(core, width, board):
    graph = gated().then("wide", Convolution(channels=width))
    graph = graph.then("last", Convolution(channels=4, time=Taps.causal(20), relu=False))
    files = example_files(library_of(graph, core), chip_of(core))
    assert f"BOARD ?= {board}\n" in files["example/Makefile"]
