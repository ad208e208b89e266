import json
import re
from functools import cache
from pathlib import Path

import pytest
from jsonschema import Draft7Validator

from kwsnas.errors import InputError
from kwsnas.space.candidate import Candidate
from kwsnas.space.schemas import json_schema
from kwsnas.space.search_space import SearchSpace
from kwsnas.space.shipped import shipped_file, shipped_files
from kwsnas.spec import syntax
from kwsnas.spec.profile import load_profile

ROOT = Path(__file__).parents[2]
LOAD = {"profile": load_profile, "space": SearchSpace.load, "design": Candidate.load}


@cache
def validator(kind):
    return Draft7Validator(json.loads(json.dumps(json_schema(kind))))


def parsed(text):
    return syntax.parse(text.encode(), "text")


@pytest.mark.parametrize("kind", LOAD)
def test_every_shipped_file_passes(kind):
    Draft7Validator.check_schema(validator(kind).schema)
    for each in shipped_files(kind):
        validator(kind).validate(parsed(each.text))


def test_what_kwsnas_writes_passes_and_a_design_is_a_space():
    for each in shipped_files("design"):
        for kind in ("design", "space"):
            validator(kind).validate(parsed(Candidate.load(each.name).to_yaml()))
    for each in shipped_files("profile"):
        validator("profile").validate(load_profile(each.name).model_dump(mode="json"))


def test_every_example_in_the_manual_passes():
    checked = set()
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for text in re.findall(r"```yaml\n(.*?)```", page.read_text("utf-8"), re.DOTALL):
            for kind in ("profile", "space"):
                schema = validator(kind).schema
                # Other tools' YAML has none of the keys. An example may show only some.
                if set(parsed(text)) & schema["properties"].keys() - {"name", "sources"}:
                    Draft7Validator(schema | {"required": []}).validate(parsed(text))
                    checked.add(page.stem)
    assert checked >= {"profiles", "spaces", "compression", "ctc"}


@pytest.mark.parametrize("kind", LOAD)
def test_every_key_has_a_description(kind):
    schema = validator(kind).schema
    bare = [
        (name, key)
        for name, section in {"top": schema, **schema["definitions"]}.items()
        for key, value in section.get("properties", {}).items()
        if not value.get("description")
    ]
    assert bare == []


def test_a_description_gives_the_default_as_a_file_would():
    profile, design = validator("profile").schema, validator("design").schema
    assert profile["properties"]["on_per_day"]["description"].endswith(" Default: 24 h.")
    assert design["properties"]["energy_gate"]["description"].endswith(" Default: false.")


def edited(tmp_path, kind, name, old, new):
    text = shipped_file(kind, name).text
    assert old in text
    (tmp_path / "mine.yaml").write_text(text := text.replace(old, new, 1), encoding="utf-8")
    return str(tmp_path / "mine.yaml"), parsed(text)


PROFILE, SPACE, DESIGN = ("profile", "coin-cell"), ("space", "families"), ("design", "causal-48")


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        (PROFILE, "40 KiB", "40960"),
        (PROFILE, "run: 75 uA/MHz", "run: 0.15mA"),
        (PROFILE, "90%", "0,9"),
        (PROFILE, "0x20000000", "'0x2000_0000'"),
        (PROFILE, "0.825 uA", "0"),
        (PROFILE, "on_per_day: 12 h", "limits: {cycles: 4M, false_accepts: 1 per 10 hours}"),
        (SPACE, "[8000, 16000]", "[8k, 16 kHz]"),
        (SPACE, "[0, 0.55]", "[0, 55%]"),
        (SPACE, "high_pass: true", "high_pass: [yes, no]"),
        (SPACE, "ctc: [false, true]", "ctc: [false, {window_ms: [1 s, null], spellings: {a: a}}]"),
        (SPACE, "{weights: [int8, int4]}", "[{weights: int4}, {activations: int16}]"),
        (SPACE, "ctc: [false, true]", "layers: {stem: [{weights: int4}, {share: [0.5, null]}]}"),
        (DESIGN, "window_ms: 30", "window_ms: 30 ms"),
    ],
)
def test_schema_and_reader_both_take_what_people_write(tmp_path, file, old, new):
    path, data = edited(tmp_path, *file, old, new)
    validator(file[0]).validate(data)
    assert LOAD[file[0]](path)


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        (PROFILE, "40 KiB", "40 mA"),
        (PROFILE, "40 KiB", "40"),
        (PROFILE, "run: 75 uA/MHz", "run: 75"),
        (PROFILE, "run: 75 uA/MHz", "run: 75 uW/MHz"),
        (PROFILE, "wait_states: 2", "wait_states: 99"),
        (PROFILE, "225 mAh", "225 mA"),
        (PROFILE, "-26 dBFS", "26"),
        (PROFILE, "8%", "8"),
        (PROFILE, "0x20000000", "20000000"),
        (PROFILE, "cortex-m0plus", "cortex-m0+"),
        (PROFILE, "kind: buck", "kind: ldo"),
        (PROFILE, "kind: buck", "kind: linear"),
        (PROFILE, "  efficiency: 90%\n", ""),
        (SPACE, "[8000, 16000]", "[]"),
        (SPACE, "[8000, 16000]", "[8, 16]"),
        (SPACE, "[30, 32]", "[30, 32 Hz]"),
        (SPACE, "[lstm, gru]", "[lstm, gur]"),
        (SPACE, "[lstm, gru]", "[lstm, fsmn]"),
        (SPACE, "depth: [3, 4, 5]", "depth: [0, 4]"),
        (SPACE, "      depth: [3, 4, 5]\n", ""),
        (SPACE, "[12, 16, 24, 32]", "[12, 1600]"),
        (SPACE, "[int8, int4]", "[8, 4]"),
        (SPACE, "ctc: [false, true]", "ctc: {spellings: {up: [u, p]}}"),
        (SPACE, "ctc: [false, true]", "layers: {weights: int4}"),
        (DESIGN, "bands: 32", "bands: [20, 32]"),
        (DESIGN, "bands: 32", "bands: 32, mfcc: true"),
        (DESIGN, "channels: 48", "channels: 50%"),
        (DESIGN, "family: temporal", "family: ds_cnn"),
        (DESIGN, "classes: 10", "sparsity: {share: 50}"),
    ],
)
def test_schema_and_reader_both_refuse_a_mistake(tmp_path, file, old, new):
    path, data = edited(tmp_path, *file, old, new)
    assert not validator(file[0]).is_valid(data)
    with pytest.raises(InputError, match=r"mine\.yaml: "):
        LOAD[file[0]](path)


@pytest.mark.parametrize(
    "file",
    [PROFILE, ("profile", "stm32h743"), SPACE, ("space", "compression"), ("design", "earbud")],
)
def test_a_slip_in_any_key_is_flagged_and_gets_the_file_the_key_and_a_suggestion(tmp_path, file):
    kind, text = file[0], re.sub("#.*", "", shipped_file(*file).text)
    slipped = set()
    for key in re.finditer(r"(?:^ *|[{,-] ?)([a-z_.]+):\s", text, re.MULTILINE):
        if (right := key[1]) in slipped:
            continue
        slipped.add(right)
        wrong = right[:2] + right[1:]
        edit = text[: key.start(1)] + wrong + text[key.end(1) :]
        (path := tmp_path / "mine.yaml").write_text(edit, encoding="utf-8")
        with pytest.raises(InputError, match=f"mine.yaml: .*'{wrong}'.*Did you mean '{right}'"):
            LOAD[kind](str(path))
        # Only the network knows the names of its layers.
        assert not validator(kind).is_valid(parsed(edit)) or wrong in parsed(edit)["layers"]
    assert len(slipped) > 15
