import random

import numpy as np
import pytest

from benchmarks.designs import random_model
from kwsnas.errors import InputError
from kwsnas.search.fitting import Fitter
from kwsnas.search.starts import nearest
from kwsnas.space.candidate import Candidate
from kwsnas.space.ctc import Ctc
from kwsnas.space.search_space import SearchSpace
from tests.study.samples import settings

DESIGN = """
front_end: {sample_rate_hz: 8000, window_ms: 32, hop_ms: 20, bands: 16}
network: {family: gru, convolutions: [{channels: 8, stride: STRIDE}], blocks: [{channels: 8}]}
ctc: CTC
"""


@pytest.fixture
def saved(tmp_path):
    def save(ctc, stride=2):
        text = DESIGN.replace("CTC", ctc).replace("STRIDE", str(stride))
        (tmp_path / "design.yaml").write_text(text, encoding="utf-8")
        return str(tmp_path / "design.yaml")

    return save


def spelled(path, *keywords):
    return Candidate.load(path).for_data((*keywords, "unknown", "silence"))


def test_keywords_are_spelled_by_their_letters_or_as_given(saved):
    path = saved("{spellings: {小云小云: 小 云\u3000小 云, Hey Joe: hey joe, no: n oh, 42: 4 2}}")
    candidate = spelled(path, "42", "Ça-va", "hey_joe", "no", "小云小云")
    assert [*candidate.ctc.spellings.root.values()][:4] == ["4 2", "ç a v a", "hey joe", "n oh"]
    small, cloud, *again = candidate.graph.spelling.keywords[-1]
    assert again == [small, cloud]
    assert (candidate.graph.labels, candidate.graph.output.channels) == (7, 13)


def test_a_trained_design_round_trips_and_serves_other_keywords(saved, tmp_path):
    trained = spelled(saved("true"), "yes", "no")
    (path := tmp_path / "trained.yaml").write_text(trained.to_yaml(), encoding="utf-8")
    assert Candidate.load(str(path)) == trained
    assert spelled(str(path), "no", "yes").graph != trained.graph
    assert spelled(str(path), "up").ctc.spellings.root == {"up": "u p"}


def test_an_alphabet_gives_every_letter_an_output(saved):
    path = saved("{alphabet: abcdefghijklmnopqrstuvwxyz'}")
    assert spelled(path, "yes").graph.output.channels == 29


@pytest.mark.parametrize(
    ("ctc", "keywords", "message"),
    [
        ("{spellings: {helo: he lo}}", ["hello"], "'helo' is not a keyword. Did you mean 'hello'"),
        ("true", ["light", "light on"], "'light on' would also fire 'light'"),
        ("{window_ms: 200}", ["computer"], "takes 8 steps of 40 ms, and its window holds 5"),
        ("true", ["ab" * 40], "64 in a keyword"),
        ("{spellings: {up: ' '}}", ["up"], "spellings.up"),
    ],
)
def test_what_cannot_be_spelled_is_named(saved, ctc, keywords, message):
    with pytest.raises(InputError, match=message):
        spelled(saved(ctc), *keywords)


def test_no_other_fault_passes_for_a_limit_of_spelling(saved, monkeypatch):
    design = Candidate.load(saved("true"))
    monkeypatch.setattr(Ctc, "spelling", lambda *_: int("a fault"))
    with pytest.raises(ValueError, match="a fault") as caught:
        design.for_data(("fault", "unknown", "silence"))
    assert not isinstance(caught.value, InputError)


def test_a_search_skips_strides_too_long_for_the_spelling_and_says_so_if_all_are(saved):
    def fitter(strides):
        space = SearchSpace.load(saved("true", strides))
        return Fitter(space, settings().target, ("hey computer listen", "unknown", "silence"))

    assert fitter([2, 4]).any_fit(random.Random(0)).candidate.graph.step_ms == 40
    with pytest.raises(InputError, match="takes 17 steps of 60 ms"):
        fitter([3, 4]).any_fit(random.Random(0))


def test_a_space_that_may_do_without_a_head_skips_one_that_cannot_tell_its_keywords_apart(saved):
    labels = ("on", "one", "unknown", "silence")
    fitter = Fitter(SearchSpace.load(saved("[true, false]")), settings().target, labels)
    assert not any(fitter.any_fit(random.Random(seed)).candidate.ctc for seed in range(4))
    [reason] = fitter.unspellable()
    assert "'one' would also fire 'on'" in reason
    mistyped = SearchSpace.load(saved("[false, {spellings: {onn: o nn}}]"))
    with pytest.raises(InputError, match="'onn' is not a keyword"):
        Fitter(mistyped, settings().target, labels).unspellable()


def test_a_spelling_written_as_a_list_is_not_taken_for_a_choice(saved):
    with pytest.raises(InputError, match="stop should be units with spaces"):
        SearchSpace.load(saved("{spellings: {stop: [s, t, o, p]}}"))


def test_an_energy_gate_stays_open_until_every_attempt_has_ended(saved):
    graph = spelled(saved("{window_ms: 3000}\nenergy_gate: true"), "go").graph
    gate = random_model(graph, np.random.default_rng(0)).gate
    assert gate.hang_over_hops > graph.reach_hops + 3000 / 20


@pytest.mark.parametrize("name", ["ctc-48", "gru-48", "lstm-48"])
def test_a_known_design_finds_its_own_head_and_family_in_a_space(name):
    design = Candidate.load(name)
    fitter = Fitter(SearchSpace.load("families"), settings().target, ("go", "unknown", "silence"))
    found = nearest(fitter, design).candidate
    assert bool(found.ctc) == bool(design.ctc)
    assert design.ctc or found.network == design.network
