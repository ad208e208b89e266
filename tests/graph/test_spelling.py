import ctypes
from functools import cache
from itertools import groupby, product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from kwsnas.codegen.templates import firmware_file
from kwsnas.device.host import load_library
from kwsnas.graph.detector import HALF_SCORE, SCORE_MAX
from kwsnas.graph.spelling import Spelling
from kwsnas.train.spelling import keyword_logs

SIGNS = "abc-."  # three units, other speech, and silence


def spelling_of(*keywords, threshold=SCORE_MAX // 4, window=12):
    return Spelling(3, tuple(tuple(map(SIGNS.index, each)) for each in keywords), threshold, window)


def clearly(heard):
    return (np.eye(5)[[SIGNS.index(sign) for sign in heard]] * SCORE_MAX).astype(np.int16)


@pytest.mark.parametrize(
    ("keyword", "heard", "steps"),
    [
        ("ab", ".a-b.c", [3, 4]),
        ("ab", "aabb", [2, 3]),
        ("ab", "b-a", []),
        ("ab", "a.c.b", []),
        ("ab", "a" + "." * 11 + "b.", [12]),
        ("ab", "a" + "." * 12 + "b", []),
        ("ab", "a......a........b", [16]),
        ("aa", "aaa", []),
        ("aa", "a-a", [2]),
        ("abab", "ab", []),
        ("abab", "abcab", []),
        ("abab", "abaabab", [4, 6]),
        ("abac", "ababac", [5]),
        ("c", ".ca", [1]),
    ],
)
def test_a_keyword_scores_only_where_its_units_end_in_order_and_in_time(keyword, heard, steps):
    scores = spelling_of(keyword).decoded(clearly(heard))
    assert np.flatnonzero(scores[:, 0] >= HALF_SCORE).tolist() == steps
    assert (scores[:, -1] >= HALF_SCORE).tolist() == [sign == "." for sign in heard]


@pytest.mark.parametrize(("threshold", "share"), [(0.25, 0.51), (0.35, 0)])
def test_faint_units_add_up_unless_they_are_below_the_threshold(threshold, share):
    heard = clearly("a--")
    heard[1:, 1], heard[1:, 3] = 0.3 * SCORE_MAX, 0.7 * SCORE_MAX
    scores = spelling_of("ab", threshold=threshold * SCORE_MAX).decoded(heard)
    assert scores[2, 0] / SCORE_MAX == pytest.approx(share, abs=0.001)


def unclearly(random, steps):
    logits = random.normal(0, 5, (steps, 5))
    return np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)


KEYWORDS = st.lists(st.text("abc", min_size=1, max_size=4), min_size=1, max_size=3)


@cache
def in_c():
    names = ("kws_spell.c", "kws_detector.h", "kws_compiler.h")
    return load_library({name: firmware_file(f"runtime/{name}") for name in names})


class CSpelling(ctypes.Structure):
    _fields_ = (("paths", ctypes.c_char_p), ("numbers", ctypes.c_uint16 * 4))


@given(KEYWORDS, st.integers(1, 20_000), st.integers(1, 30))
def test_the_c_decodes_as_the_reference_does(keywords, threshold, window):
    spelling = spelling_of(*keywords, threshold=threshold, window=window)
    heard = (SCORE_MAX * unclearly(np.random.default_rng(window), 300)).astype(np.int16)
    paths = bytes(number for path in spelling.paths for number in (len(path), *path))
    described = CSpelling(paths, (3, len(keywords), threshold, window))
    state = np.zeros(5 + 2 * spelling.places, np.uint16)
    scores = np.zeros((len(heard), len(keywords) + 2), np.int16)
    for state[:5], row in zip(heard, scores, strict=True):
        in_c().kws_spell(ctypes.byref(described), state.ctypes, row.ctypes)
    np.testing.assert_array_equal(scores, spelling.decoded(heard))


@given(st.integers(0, 100))
def test_training_follows_the_decoder(seed):
    spelling = spelling_of("c", "ab", "abab", "cba", threshold=1, window=1000)
    shares = unclearly(np.random.default_rng(seed), 30)
    learned = keyword_logs(spelling, torch.tensor(shares).log()).exp().numpy()
    decoded = spelling.decoded((SCORE_MAX * shares).astype(np.int16))[:, :-2] / SCORE_MAX
    np.testing.assert_allclose(decoded, learned, atol=0.003)


def test_training_too_wants_a_gap_between_equal_units():
    logs = torch.tensor(clearly("abbc.ab-bc") / SCORE_MAX).clamp(min=1e-9).log()
    learned = keyword_logs(spelling_of("abbc"), logs).exp()
    assert learned[:, 0].round().tolist() == [0] * 9 + [1]


@given(st.sampled_from(["a", "ab", "aba", "cab"]), st.integers(0, 100))
def test_a_score_is_the_likelihood_that_what_was_said_ends_in_the_keyword(keyword, seed):
    shares = unclearly(np.random.default_rng(seed), 5) ** 0.2
    shares /= shares.sum(axis=1, keepdims=True)
    likelihood = sum(
        shares[range(5), path].prod()
        for path in product(range(5), repeat=5)
        if "".join(SIGNS[x] for x, _ in groupby(x for x in path if x < 3)).endswith(keyword)
    )
    scores = spelling_of(keyword, threshold=1).decoded((SCORE_MAX * shares).astype(np.int16))
    assert scores[-1, 0] / SCORE_MAX == pytest.approx(likelihood, abs=0.001)
