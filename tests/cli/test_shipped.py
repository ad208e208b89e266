import json
import re

import pytest
from jsonschema import Draft7Validator

from kwsnas.errors import InputError
from kwsnas.space.candidate import Candidate
from kwsnas.space.search_space import SearchSpace
from kwsnas.space.shipped import copy_shipped, shipped_file, shipped_files
from kwsnas.spec import files, kinds
from kwsnas.spec.profile import load_profile
from tests.commands import contents, kwsnas, kwsnas_json

READ = {
    "profile": load_profile,
    "space": lambda name: SearchSpace.load(name).tree,
    "design": Candidate.load,
}


def schema_named_in(path):
    [name] = re.findall(r"\A# yaml-language-server: \$schema=(\S+)\n", path.read_text("utf-8"))
    return path.parent / name


@pytest.mark.parametrize("kind", READ)
def test_every_copy_reads_as_its_original_and_passes_the_schema_that_it_names(kind, tmp_path):
    for each in shipped_files(kind):
        copy = copy_shipped(kind, each.name, tmp_path)
        assert READ[kind](str(copy)) == READ[kind](each.name)
        assert each.description.endswith(".")
    [schema] = tmp_path.glob("*.json")
    assert schema_named_in(copy) == schema
    Draft7Validator(json.loads(schema.read_bytes())).validate(files.read_yaml(copy))


def test_a_copy_replaces_nothing(tmp_path):
    (tmp_path / "mine.yaml").write_text("my work")
    (tmp_path / "link.yaml").symlink_to(tmp_path / "elsewhere.yaml")
    (tmp_path / "kwsnas-profile.schema.json").write_text("{}")
    before = contents(tmp_path)
    for name, problem in {"mine.yaml": "exists", "link.yaml": "exists", "rp2040": "end in"}.items():
        with pytest.raises(InputError, match=problem):
            copy_shipped("profile", "rp2040", tmp_path / name)
    assert contents(tmp_path) == before
    copy = copy_shipped("profile", "rp2040", tmp_path / "new.yml")
    assert contents(tmp_path).items() > before.items()
    assert json.loads(schema_named_in(copy).read_bytes())["title"] == "kwsnas hardware profile"


def test_the_lists():
    table = kwsnas("targets").stdout
    assert re.search(r"stm32l072 +cortex-m0plus +32 MHz +20 KiB +192 KiB +yes +225 mAh", table)
    assert all(name in table for name in kinds.names("profile"))
    listed = {(each["kind"], each["name"]): each for each in kwsnas_json("spaces")}
    assert list(listed) == [(k, name) for k in ("space", "design") for name in kinds.names(k)]
    assert listed["space", "crossover"]["families"] == ["temporal", "lstm", "gru"]
    assert listed["design", "crossover"]["families"] == ["lstm"]


def test_a_name_of_both_a_space_and_a_design():
    space = kwsnas("spaces", "earbud")
    assert space.stdout.splitlines() == shipped_file("space", "earbud").text.splitlines()
    assert "add --design" in space.stderr
    assert kwsnas_json("spaces", "earbud", "--design")["content"]["classes"] == 3


def test_copies_give_the_same_estimate(tmp_path):
    board, design = tmp_path / "my boards" / "plaque é.yaml", tmp_path / "causal-48.yaml"
    assert str(board) in kwsnas("targets", "Coin-Cell", "--out", board).stdout
    assert kwsnas_json("spaces", "causal-48", "--out", tmp_path)["path"] == str(design)
    copied = kwsnas_json("estimate", design, "--target", board)
    assert copied == kwsnas_json("estimate", "causal-48", "--target", "coin-cell")
    assert kwsnas("targets", "--schema").stdout == schema_named_in(board).read_text()


def test_a_users_own_space_is_checked(tmp_path):
    copy = copy_shipped("space", "demo", tmp_path)
    copy.write_text(copy.read_text().replace("[null, 12]", "[null, 12, 30]"))
    assert f"{copy}: front_end.mfcc: 30 is never tried" in kwsnas("spaces", copy).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["targets", "stm32l72", "--out", "a.yaml"], "Did you mean 'stm32l072'?"),
        (["spaces", "causal48"], "Did you mean 'causal-48'?"),
        (["spaces", "--out", "a.yaml"], "Give its NAME"),
    ],
)
def test_bad_input(arguments, message, tmp_path):
    assert message in kwsnas(*arguments, status=2, cwd=tmp_path).stderr
    assert contents(tmp_path) == {}
