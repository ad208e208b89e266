"""The Python API, and what only it and the commands on top of it do: repricing and retraining."""

import inspect
import shutil
import sqlite3
import typing
from contextlib import closing

import numpy as np
import pytest

from kwsnas import api
from kwsnas.cli import designing, exports, studies, tflite
from kwsnas.cli.groups import spread
from kwsnas.cost.usage import Bill
from kwsnas.data import DEMO_FOLDER, read_whole, scan, write_wav
from kwsnas.data.provenance import Provenance
from kwsnas.export.false_wakes import FalseWakes
from kwsnas.export.folder import Export
from kwsnas.folders import shipped
from kwsnas.plan import make_plan
from kwsnas.spec.cores import Core
from kwsnas.study.store import Study
from tests.commands import contents, kwsnas, kwsnas_json
from tests.study.samples import record, study_of

COSTS = ("sram_bytes", "flash_bytes", "cycles_per_second")


def options_of(function):
    parameters = inspect.signature(function).parameters
    if "options" not in parameters:
        return set(parameters)
    [more] = typing.get_args(parameters["options"].annotation)
    return set(parameters) - {"options"} | set(more.__annotations__)


@pytest.mark.parametrize(
    "command",
    [
        designing.search,
        designing.estimate,
        designing.train,
        studies.front,
        studies.export,
        exports.verify,
        exports.evaluate,
        exports.detect,
        tflite.tflite,
    ],
)
def test_a_function_takes_the_options_of_its_command(command):
    taken = options_of(getattr(api, command.__name__))
    if command is designing.train:
        taken |= options_of(api.retrain) - {"export"} | {"earlier"}
    assert taken == options_of(spread(command)) - {"as_json"}


def test_a_mistyped_limit_is_not_ignored(searched, tmp_path):
    with pytest.raises(TypeError, match="Did you mean 'max_power'"):
        api.search(target="stm32l072", out=tmp_path / "study", max_powr="1mW")
    with pytest.raises(TypeError, match="max_srm"):
        api.front(searched / "study", max_srm=4096)
    with pytest.raises(api.InputError, match="--max-power: '5' needs a unit"):
        api.estimate("causal-48", target="stm32l072", max_power=5)
    assert not any(tmp_path.iterdir())


def test_a_copied_profile_prices_as_the_shipped_one_and_recordings_are_summarised(tmp_path):
    [chip] = (each for each in api.targets() if each.name == "stm32l072")
    design = api.spaces(design=True)[0].name
    own = api.estimate(design, target=api.copy(chip, out=tmp_path))
    assert own.costs == api.estimate(design, target="stm32l072").costs
    assert [each.label for each in api.data(keywords=["no", "go"]).labels][:2] == ["no", "go"]


def test_other_limits_refilter_the_front_and_change_nothing(study):
    before, whole = contents(study), api.front(study)
    least = min(point.flash_bytes for point in whole)
    assert 0 < max(point.flash_bytes for point in api.front(study, max_flash=least)) <= least
    assert api.front(study, max_flash=2000) == []
    assert contents(study) == before


def test_a_tighter_limit_gets_a_shorter_block(tmp_path):
    made = record(0, 0.9)
    bill = Bill(make_plan(made.candidate.graph, Core.M0_PLUS))
    long = made.model_copy(update={"block_hops": 2, "usage": bill.usage(2)})
    study = study_of(tmp_path / "study", [long])
    [point] = api.front(study.folder, max_sram=long.usage.sram_bytes - 100)
    assert point.sram_bytes == pytest.approx(bill.usage(1).sram_bytes, abs=40)


def test_exporting_for_another_chip_over_an_export_says_so(study, export, caplog):
    api.export(study, out=export)
    assert "Changed" not in caplog.text
    api.export(study, out=export, target="stm32u083")
    assert "Changed: target, from stm32l072 to stm32u083" in caplog.text


def test_verify_needs_no_image_and_names_an_edited_file(export):
    (export / "selftest.elf").unlink()
    assert api.verify(export).mismatch is None
    settings = export / "src/kws_settings.c"
    first = str(Export(export).manifest.record.detector.thresholds[0])
    settings.write_text(settings.read_text().replace(first, "1"))
    assert api.verify(export).mismatch.endswith("Edited since the export: src/kws_settings.c")


def test_detect_takes_a_folder_and_a_piped_wav_of_the_right_rate(searched, tmp_path):
    rate = Export(searched / "fw").graph.front_end.sample_rate_hz
    said = [np.pad(read_whole(path, rate), rate) for path in sorted(DEMO_FOLDER.glob("yes/*"))[:9]]
    write_wav(wav := tmp_path / "field/a.wav", np.concatenate(said), rate)
    samples = [event.sample for event in api.detect(searched / "fw", wav.parent)]
    piped = kwsnas_json("detect", searched / "fw", "-", input=wav.read_bytes())
    assert [event["sample"] for event in piped] == samples != []
    write_wav(wav, said[0], 44_100)
    refusal = kwsnas("detect", searched / "fw", "-", input=wav.read_bytes(), status=2).stderr
    assert f"must be 16-bit mono at {rate:,} Hz" in refusal


def test_naming_its_own_chip_keeps_a_studys_limits(study):
    limits = Study(study).settings.target.limits
    shown = api.front(study, target="stm32l072", base_current="5uA").study
    assert shown.settings.target.limits == limits


def test_more_false_wakes_move_none_between_training_and_being_held_out(tmp_path):
    found = []
    for number in range(20):
        write_wav(tmp_path / f"{number}.wav", np.full(800, number + 1, np.int16), 8000)
        found.append(FalseWakes.read(tmp_path, 8000))
    assert found[-1].held_out
    assert not any(each.trained_on.keys() & found[-1].held_out.keys() for each in found[3:])


def test_a_front_for_another_chip_has_the_figures_of_its_export(study, tmp_path):
    before, own = contents(study), {t: r.quality for t, r in Study(study).records.items()}
    best, *_ = points = kwsnas_json("front", study, "--target", "stm32l4r5")
    assert contents(study) == before
    assert all(point["accuracy"] == own[point["trial"]].accuracy for point in points)
    assert {point["basis"]["flash_bytes"] for point in points} == {"emulated"}

    done = api.export(study, out=tmp_path / "fw", target="stm32l4r5")
    assert done.trial == best["trial"]
    assert Export(tmp_path / "fw").manifest.target.profile.core == "cortex-m4"
    verified = api.verify(tmp_path / "fw")
    assert verified.mismatch is None
    assert [verified.emulated.figures()[name] for name in COSTS] == [best[name] for name in COSTS]
    assert best["cycles_per_second"] < Study(study).records[done.trial].usage.cycles_per_second


def test_a_chip_without_the_sample_rate_is_refused(tmp_path):
    study = study_of(tmp_path / "study", [record(0, 0.9)])
    lacking = f"{study.records[0].candidate.front_end.sample_rate_hz // 1000} kHz"
    other = "8 kHz" if lacking == "16 kHz" else "16 kHz"
    text = (shipped("hardware_profiles") / "stm32l072.yaml").read_text()
    (tmp_path / "odd.yaml").write_text(text.replace("[8 kHz, 16 kHz]", f"[{other}]"))
    with pytest.raises(api.InputError, match=f"cannot sample at {lacking}"):
        api.front(study.folder, target=tmp_path / "odd.yaml")


def test_an_mlflow_run_is_exported_with_or_without_its_study(study, monkeypatch):
    with closing(sqlite3.connect(study / "mlflow.db")) as runs:
        trials = dict(runs.execute("SELECT value, run_uuid FROM tags WHERE key = 'trial'"))
    monkeypatch.chdir(study.parent)
    assert api.export(study, pick=trials["1"], out="one").trial == 1
    (study.parent / "another").mkdir()
    (study.parent / "another/study.json").write_text("of some other program")
    assert "Exported trial 2" in kwsnas("export", trials["2"], "--out", "two").stdout
    with pytest.raises(api.InputError, match=f"No trial of .* has the MLflow run {'0' * 32}"):
        api.export(study, pick="0" * 32, out="none")


def test_a_false_wake_is_cut_where_it_fires(searched, tmp_path):
    export = Export(searched / "fw")
    rate = export.graph.front_end.sample_rate_hz
    hiss = np.random.default_rng(0).integers(-9, 9, 6 * rate, np.int16)
    word = read_whole(min((DEMO_FOLDER / "yes").iterdir()), rate)
    recording = np.concatenate([hiss, word, hiss])
    FalseWakes({"one": recording}).write_clips(export.spotter(), 1, tmp_path, rate)
    [cut] = (read_whole(path, rate) for path in tmp_path.rglob("*.wav"))
    assert len(cut) == rate
    assert np.square(cut, dtype=float).sum() > 0.8 * np.square(word, dtype=float).sum()


def test_retraining_keeps_the_splits_and_learns_from_false_wakes(searched, tmp_path):
    old = Export(searched / "fw")
    rate, words = old.graph.front_end.sample_rate_hz, tmp_path / "words"
    for path in DEMO_FOLDER.glob("*/*"):  # under other names, each speaker hashes anew
        (words / path.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(path, words / path.parent.name / f"renamed-{path.name}")
    for number, path in enumerate(sorted((DEMO_FOLDER / "no").iterdir())[:30]):
        write_wav(words / f"no/new{number}/1.wav", read_whole(path, 16_000) // 2, 16_000)
    # A sound that it takes for a keyword, and that training never makes: "yes" with a whistle.
    for number, path in enumerate(sorted((DEMO_FOLDER / "yes").iterdir())[:40]):
        pcm = read_whole(path, rate) / 2
        whistle = 0.5 * pcm.std() * np.sin(2 * np.pi * 3300 / rate * np.arange(len(pcm)))
        write_wav(tmp_path / "wakes" / f"{number}.wav", (pcm + whistle).astype(np.int16), rate)

    given = ["--data", words, "--false-wakes", tmp_path / "wakes", "--out", tmp_path / "again"]
    printed = kwsnas("train", "--from", old.folder, *given).stdout

    new = Study(tmp_path / "again")
    assert new.settings.target == old.manifest.target
    assert new.records[0].candidate == old.manifest.record.candidate
    assert [source.name for source in new.settings.data.sources] == ["words", "false wakes"]
    assert not any("false wakes" in note for note in new.settings.data.notes)
    files = scan([], None).clips
    for split in Provenance.model_fields:
        then, now = (
            data.provenance.files_in(files, split)
            for data in (old.manifest.data, new.settings.data)
        )
        assert now == then != []
    [row] = (line for line in printed.splitlines() if "false wakes, trained on" in line)
    assert row.endswith("better"), printed
    assert "false wakes, held out" in printed
    assert "newly recorded keywords" in printed


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (["--from", "FW"], "Give --data"),
        (["--from", "FW", "--data", DEMO_FOLDER, "--keywords", "yes"], "--from keeps those"),
        (["causal-48", "--from", "FW"], "not both"),
        (["causal-48", "--target", "stm32l072", "--false-wakes", "."], "needs --from"),
        (["causal-48"], "Give --target"),
        ([], "Give a CANDIDATE"),
        (["--from", "FW", "--speech", "old", "--speech=new"], "--speech may be given only once"),
        (["causal-48", "--keywords", "yes", "--keywords", "no"], "with commas"),
    ],
)
def test_train_names_what_it_lacks(searched, tmp_path, given, message):
    given = [searched / "fw" if each == "FW" else each for each in given]
    assert message in kwsnas("train", *given, "--out", tmp_path / "study", status=2).stderr
    assert not any(tmp_path.iterdir())
