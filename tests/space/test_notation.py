import pytest

from kwsnas.errors import InputError
from kwsnas.space.candidate import Candidate
from kwsnas.space.search_space import SearchSpace
from kwsnas.spec.profile import load_profile

DESIGN = """
front_end:
  sample_rate_hz: 16000
  window_ms: 25
  hop_ms: 12.5
  bands: 20
  mfcc: 10
network: {family: gru, reach_ms: 1200, blocks: [{channels: 8}]}
ctc: {spellings: {no: no, "10": "50%"}, alphabet: "on"}
layers: {input: {share: 0.55}}
energy_gate: true
"""


@pytest.fixture
def edited(tmp_path):
    def save(old="", new=""):
        assert old in DESIGN
        (tmp_path / "mine.yaml").write_text(DESIGN.replace(old, new), encoding="utf-8")
        return str(tmp_path / "mine.yaml")

    return save


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("16000", "16 kHz"),
        ("16000", "16k"),
        ("16000", "16,000"),
        ("12.5", "12,5 ms"),
        ("1200", "1.2s"),
        ("0.55", "55%"),
        ("channels: 8", "channels: '8'"),
        ("channels: 8", "channels: 8.0"),
        ("true", "Yes"),
    ],
)
def test_a_value_means_the_same_however_it_is_written(edited, old, new):
    plain = Candidate.load(edited())
    assert Candidate.load(edited(old, new)) == plain
    assert Candidate.model_validate(SearchSpace.load(edited(old, new)).draw(pytest.fail)) == plain


def test_text_stays_text(edited):
    ctc = Candidate.load(edited()).ctc
    assert (ctc.spellings.root, ctc.alphabet) == ({"no": "no", "10": "50%"}, "on")


def test_a_sampler_sees_numbers_and_a_study_keeps_what_was_written(edited):
    space, seen = SearchSpace.load(edited("16000", "[8k, 16 kHz]")), []
    space.draw(lambda _, options: seen.extend(options) or 0)
    assert seen == space.rates_hz == [8000, 16000]
    assert space.tree["front_end"]["sample_rate_hz"] == ["8k", "16 kHz"]


@pytest.mark.parametrize("kind", [Candidate, SearchSpace])
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("16000", "16 ms", "front_end.sample_rate_hz: '16 ms' is not a sample rate"),
        ("1200", "1.2 kHz", "network.reach_ms: '1.2 kHz' is not a short time"),
        ("0.55", "55 mW", "layers.input.share: '55 mW' is not a number"),
        ("channels: 8", "channels: 800%", r"network.blocks\[0\].channels: should be a whole"),
        ("mfcc: 10", "mfcc: true", "front_end.mfcc: should be a number, not true"),
        ("mfcc: 10", "mfcc: None", "front_end.mfcc: should be a number or null"),
        ("true", "ture", "energy_gate: should be true or false"),
    ],
)
def test_a_wrong_dimension_is_refused(edited, kind, old, new, message):
    with pytest.raises(InputError, match=f"mine.yaml: {message}"):
        kind.load(edited(old, new))


def test_a_file_or_name_of_another_kind_is_called_what_it_is(edited):
    for load, given, message in [
        (Candidate.load, "default", "'default' is a search space, for --space"),
        (SearchSpace.load, "causal-48", "'causal-48' is a design, for `estimate`"),
        (SearchSpace.load, "rp2040", "'rp2040' is a hardware profile, for --target"),
        (load_profile, edited("25", "[25, 30]"), "is a design or a search space, not a hardware"),
        (Candidate.load, edited("25", "[25, 30]"), "window_ms is a list of choices"),
    ]:
        with pytest.raises(InputError, match=message):
            load(given)
