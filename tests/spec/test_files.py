from typing import Annotated, Literal

import pytest
from pydantic import Field

from kwsnas.errors import InputError
from kwsnas.spec import files
from kwsnas.spec.model import Value


class Block(Value):
    width: int = Field(gt=0)
    residual: bool = False


class Temporal(Value):
    family: Literal["temporal"]
    blocks: tuple[Block, ...] = Field(min_length=1)


class Window(Value):
    family: Literal["window"]
    depth: int


class Span(Value):
    low: int
    high: int


Network = Annotated[Temporal | Window, Field(discriminator="family")]


class Design(Value):
    network: Network | None = None
    bands: int | Span | tuple[int, ...] = 20
    scales: Literal["per-tensor", "per-channel"] = "per-tensor"


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "design.yaml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def refusal(function, *arguments):
    with pytest.raises(InputError) as caught:
        function(*arguments)
    return str(caught.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_files_as_editors_save_them(saved, encoding, newline):
    text = "---\nrun:\t5 µA\t# measured\nrates:\n  - 8\n".replace("\n", newline)
    assert files.read_yaml(saved(text.encode(encoding))) == {"run": "5 µA", "rates": [8]}


def test_plain_words_mean_what_they_look_like(saved):
    text = "[1e3, 010, 08, no, on, 1:30, 2026-01-02, 0x0800_0000, 16_000, .5, true, null, .nan, =]"
    expected = [1e3, 10, 8, "no", "on", "1:30", "2026-01-02", 2**27, 16_000, 0.5, True, None]
    assert files.read_yaml(saved(text)) == [*expected, ".nan", "="]


def test_anchors_and_merges_work(saved):
    text = "a: &block {width: 8, kernel: 3}\nb: {<<: *block, width: 16}"
    assert files.read_yaml(saved(text))["b"] == {"width": 16, "kernel": 3}


def bomb(pattern):
    lines = [f"k{n + 1}: &k{n + 1} " + pattern % ", ".join([f"*k{n}"] * 9) for n in range(20)]
    return "\n".join(["k0: &k0 {a: 1}", *lines])


BAD_FILES = {
    "line 4: 'b' is given twice, first on line 2": "a:\n  b: 1\n  c: [b, b]\n  'b': 2",
    "line 2: it is indented with a tab": "a:\n\tb: 1",
    "from line 1": "a: [1, 2\nb: 3",
    "line 1: a no-break space": "a:\N{NO-BREAK SPACE}1\nb: 2",
    "The line reads 'b 2'": "a: 1\nb 2\nc: 3",
    "Check the indentation": "a:\n  b: 1\n c: 2",
    "Quote any text": "a: see: this",
    "line 2: run: inside { }, the comma before '5 mA' ends": "a: 1\nb: {run: 7,5 mA, c: 2}",
    "line 1: 'run:7' needs a space after its colon": "b: {run:7, c: 2}",
    "another document": "a: 1\n---\nb: 2",
    "Save it as UTF-8": "run: 5 µA".encode("cp1252"),
    "python/name": "a: !!python/name:os.getcwd",
    "cannot be read": "a: !!int many",
    "undefined alias": "a: *b",
    "contains itself": "a: &a [*a]",
    "expands to more than": bomb("[%s]"),
    "100,000 values": bomb("{<<: [%s]}"),
    "nested more than": "[" * 500,
    "too large": "# padding\n" * 30_000,
}


@pytest.mark.parametrize("problem", BAD_FILES)
def test_bad_files_are_named_with_the_cause(saved, problem):
    path = saved(BAD_FILES[problem])
    message = refusal(files.read_yaml, path)
    assert str(path) in message
    assert problem in message


def test_missing_and_empty_files(saved, tmp_path):
    assert "No such file" in refusal(files.read_yaml, tmp_path / "none.yaml")
    assert "directory" in refusal(files.read_yaml, tmp_path)
    assert refusal(files.load, Design, saved("# to do\n")).endswith("design.yaml is empty.")


def test_load_builds_nested_models(saved):
    path = saved("network: {family: temporal, blocks: [{width: 1e1, residual: yes}]}")
    assert files.load(Design, path).network.blocks == (Block(width=10, residual=True),)


MISTAKES = {
    "netwrk: {}": "unknown key 'netwrk'. Did you mean 'network'?",
    "zzz: 1": "unknown key 'zzz'. The keys here are: network, bands, scales.",
    "network: {family: temporal, blocks: [{width: 8}, {widht: 8}]}": (
        "network.blocks[1]: unknown key 'widht'. Did you mean 'width'?"
    ),
    "network: {family: window, depth: 1, blocks: []}": (
        "network: unknown key 'blocks'. The keys here are: family, depth."
    ),
    "network: {family: temporal, blocks: [{width: 0}]}": (
        "network.blocks[0].width: should be greater than 0, not 0."
    ),
    "network: {family: temporal, blocks: []}": "network.blocks: give at least 1.",
    "network: {family: temporal, blocks: 3}": (
        "network.blocks: should be a list, written [a, b], not 3."
    ),
    "network: {family: window}": "network: the key 'depth' is missing.",
    "network: {family: window, depth: }": "network.depth: it has no value.",
    "network: {family: }": "network.family: it has no value.",
    "network: {depth: 1}": "network: the key 'family' is missing.",
    "network: {famly: window}": "network: unknown key 'famly'. Did you mean 'family'?",
    "width: 8": "unknown key 'width'. 'width' belongs under network.blocks.",
    "network: {family: window, depth: 1, scales: per-tensor}": (
        "network: unknown key 'scales'. 'scales' belongs at the top level."
    ),
    "5: 3": "unknown key 5. The keys here are: network, bands, scales.",
    "network: {family: temproal}": (
        "network.family: 'temproal' is not one of 'temporal', 'window'. Did you mean 'temporal'?"
    ),
    "scales: per_channel": (
        "scales: 'per_channel' is not one of 'per-tensor' or 'per-channel'. "
        "Did you mean 'per-channel'?"
    ),
    "bands: [10, many]": "bands[1]: should be a whole number, not 'many'.",
    "bands: {low: 1, hihg: 2}": "bands: unknown key 'hihg'. Did you mean 'high'?",
    "bands: {low: 1}": "bands: the key 'high' is missing.",
    "[1, 2]": "should be `key: value` lines, not [1, 2].",
}


@pytest.mark.parametrize("text", MISTAKES)
def test_a_mistake_gets_one_sentence_with_its_key_path(saved, text):
    path = saved(text)
    assert refusal(files.load, Design, path) == f"{path}: {MISTAKES[text]}"


def test_validate_takes_any_annotation():
    kind = tuple[Network, ...]
    assert files.validate(kind, [{"family": "window", "depth": 2}], "given")[0].depth == 2
    message = refusal(files.validate, kind, [{"family": "window", "dept": 2}], "given")
    assert message == "given: [0]: unknown key 'dept'. Did you mean 'depth'?"


def test_find_prefers_a_shipped_name_then_a_path(tmp_path, monkeypatch):
    shipped = tmp_path / "shipped"
    shipped.mkdir()
    for path in (shipped / "small.yaml", shipped / "wide.yaml", tmp_path / "small.yaml"):
        path.touch()
    (tmp_path / "wide").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    assert files.find("Wide", shipped, "space") == shipped / "wide.yaml"
    assert files.find("small.yaml", shipped, "space").resolve() == tmp_path / "small.yaml"
    assert files.find("~/small.yaml", shipped, "space") == tmp_path / "small.yaml"
    assert refusal(files.find, "smal", shipped, "space") == (
        "There is no space or file named 'smal'. Did you mean 'small'? "
        "Give the path of a YAML file, or one of: small, wide."
    )
    for odd in ("", "x" * 5000, "~nobody-here/a.yaml"):
        assert "There is no space" in refusal(files.find, odd, shipped, "space")
