import shutil

import pytest

from kwsnas.data import DEMO_FOLDER
from kwsnas.study.migration import FORMAT
from tests.commands import contents, kwsnas


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (["--data", "no/such/folder"], "no/such/folder"),
        (["--keywords", "yes,stpo"], "stpo"),
        (["--target", "stm32l027"], "stm32l072"),
        (["--max-sram", "5mW"], "--max-sram"),
        (["--max-sram", "1MiB"], "20 KiB"),
        (["--time", "soon"], "--time"),
        (["--objectives", "powr"], "Did you mean 'power'"),
        (["--space", "missing.yaml"], "missing.yaml"),
        (["--clock", "900MHz"], "900 MHz"),
    ],
)
def test_a_search_names_the_cause_and_makes_nothing(tmp_path, options, named):
    done = kwsnas("search", "--target", "stm32l072", *options, "--out", tmp_path / "s", status=2)
    assert named in done.stderr
    assert not (tmp_path / "s").exists()


def test_unreadable_audio_is_named(tmp_path):
    shutil.copytree(DEMO_FOLDER / "yes", tmp_path / "data" / "yes")
    (tmp_path / "data" / "no").mkdir()
    for number in range(20):
        (tmp_path / "data" / "no" / f"{number}.wav").write_text(f"not audio {number}")
    command = [
        "search",
        "--data",
        tmp_path / "data",
        "--target",
        "stm32l072",
        "--out",
        tmp_path / "s",
    ]
    assert ".wav" in kwsnas(*command, status=2).stderr


@pytest.mark.parametrize(
    ("option", "value", "binding"),
    [
        ("--max-sram", "1KiB", "SRAM"),
        ("--max-power", "0.5mW", "power"),
        ("--min-battery-life", "2y", "battery life"),
    ],
)
def test_when_nothing_fits_the_binding_limit_is_named(tmp_path, option, value, binding):
    command = ["search", "--target", "stm32l051", option, value, "--out", tmp_path / "s"]
    message = kwsnas(*command, status=1).stderr
    assert f"What binds: {binding}." in message
    assert "The smallest candidate found" in message
    assert not (tmp_path / "s").exists()


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (["--keywords", "yes,no,stop"], "other keywords"),
        (["--target", "stm32u083"], "another target"),
        (["--space", "default"], "another search space"),
        (["--objectives", "sram"], "other objectives"),
    ],
)
def test_another_search_is_refused_and_the_study_unharmed(study, search_command, options, named):
    before = contents(study)
    assert named in kwsnas(*search_command, *options, "--out", study, status=2).stderr
    assert contents(study) == before


def test_a_folder_of_other_things_is_never_written_to(study, search_command, tmp_path):
    mine = tmp_path / "mine"
    mine.mkdir()
    (mine / "Makefile").write_text("all:")
    assert "not a study" in kwsnas(*search_command, "--out", mine, status=2).stderr
    assert "not an export" in kwsnas("export", study, "--out", mine, status=2).stderr
    assert contents(mine) == {mine / "Makefile": b"all:"}


def test_commands_name_what_is_missing_or_damaged(study, export, tmp_path):
    assert "not a study" in kwsnas("front", export, status=2).stderr
    assert "not an export" in kwsnas("verify", study, status=2).stderr
    assert "9999" in kwsnas("export", study, "--pick", 9999, "--out", export, status=2).stderr
    assert "'best'" in kwsnas("export", study, "--pick", "bset", "--out", export, status=2).stderr
    assert "gone.wav" in kwsnas("detect", export, tmp_path / "gone.wav", status=2).stderr
    assert "--noise" in kwsnas("evaluate", export, "--snr", 5, status=2).stderr
    (export / "selftest.elf").write_text("no image")
    assert "damaged" in kwsnas("verify", export, status=2).stderr
    header = study / "study.json"
    header.write_text(header.read_text().replace(f'"format": {FORMAT}', '"format": 99'))
    assert "format 99" in kwsnas("front", study, status=2).stderr
