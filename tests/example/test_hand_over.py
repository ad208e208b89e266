"""The double buffer, with its interrupt placed exactly."""

import re
from pathlib import Path

import pytest

from tests.example.bench import STRICT, drops_in, events_in, run

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def drive(bench, tool, tmp_path_factory):
    sources = [
        path for path in (bench.folder / "example/app").glob("*.c") if path.stem != "app_audio"
    ]
    flags = ["-Wl,--wrap=kws_push", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    program = tmp_path_factory.mktemp("driver") / "driver"
    bench.compiled(tool("gcc"), program, HERE / "driver.c", *sources, *flags)
    return lambda *arguments: run(program, *arguments, input=bench.played.tobytes()).stdout


@pytest.fixture(scope="module")
def block_of_the_first_event(bench):
    return (bench.events[0][0] - 1) // bench.block


def test_a_block_that_is_read_just_in_time_counts(bench, drive, block_of_the_first_event):
    log = drive(block_of_the_first_event, "reading", 9)
    assert events_in(log) == bench.events
    assert drops_in(log) == ([], 0)
    assert re.findall(r"callback (\d+)", log) == [str(event[0]) for event in bench.events]


@pytest.mark.parametrize("tenths", [10, 19, 20, 75])
def test_no_event_comes_of_a_half_that_was_overwritten_while_it_was_read(
    bench, drive, block_of_the_first_event, tenths
):
    log = drive(block_of_the_first_event, "reading", tenths)
    start, lost = block_of_the_first_event * bench.block, (1 + tenths // 10) * bench.block
    assert drops_in(log) == ([start], lost)
    assert events_in(log) == bench.events_with_a_drop(start, start + lost)
    assert f"callback {bench.events[0][0]}\n" not in log


@pytest.mark.parametrize("tenths", [10, 19, 20, 24, 25, 29, 30, 39, 40, 56, 69, 200])
def test_interrupts_that_merge_while_masked_are_counted(bench, drive, tenths):
    log, start = drive(6, "masked", tenths), 6 * bench.block
    if tenths < 20:
        assert (events_in(log), drops_in(log)) == (bench.events, ([], 0))
    else:
        lost = tenths // 10 * bench.block
        assert drops_in(log) == ([start], lost)
        assert events_in(log) == bench.events_with_a_drop(start, start + lost)


def test_a_threshold_outlasts_the_restart(bench, drive):
    usual = events_in(drive(2, "reading", 10))
    keyword = usual[-1][2]
    log = drive(2, "reading", 10, bench.export.model.labels.index(keyword), 32768)
    assert drops_in(log)[0]
    assert {event[2] for event in events_in(log)} >= {event[2] for event in usual} - {keyword}
    assert keyword not in {event[2] for event in events_in(log)}


def test_the_freertos_task_listens_and_guards_its_stack(bench, tool, tmp_path):
    example = bench.folder / "example"
    sources = [
        *example.glob("app/*.c"),
        example / "ports/freertos_task.c",
        HERE / "freertos/kernel.c",
    ]
    flags = [f"-I{HERE / 'freertos'}", "-DAPP_TASK_OWN_STACK_BYTES=65536", *STRICT]
    program = bench.compiled(tool("gcc"), tmp_path / "task", *sources, *flags)
    assert events_in(run(program, input=bench.played.tobytes()).stdout) == bench.events
    log = run(program, "overflow", input=bench.played.tobytes(), status=3).stdout
    assert events_in(log) == bench.events[:1]
    assert log.endswith("stack overflow\n")
