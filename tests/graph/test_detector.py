import ctypes
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kwsnas.codegen.templates import firmware_file
from kwsnas.device.host import load_library
from kwsnas.graph.detector import Detector, firings, scores
from kwsnas.graph.softmax import LOGIT_STEP


@pytest.fixture(scope="module")
def library():
    names = ["kws_detector.c", "kws_detector.h", "kws_softmax.h", "kws_compiler.h"]
    return load_library({name: firmware_file(f"runtime/{name}") for name in names})


def pointer(array):
    return ctypes.c_void_p(array.ctypes.data)


@given(
    labels=st.sampled_from([3, 4, 12, 256]),
    smoothing=st.integers(1, 16),
    waits=st.tuples(st.integers(0, 5), st.integers(0, 5)),
    spread=st.sampled_from([2, 30, 256]),
    seed=st.integers(0, 999),
)
def test_the_c_follows_the_reference(library, labels, smoothing, waits, spread, seed):
    random = np.random.default_rng(seed)
    logits = random.integers(0, spread, (60, labels)).astype(np.uint8).repeat(3, axis=0)
    expected = scores(logits, smoothing)
    thresholds = np.maximum(expected[random.integers(180), :-2], 1).astype(np.uint16)
    detector = Detector(
        thresholds=thresholds.tolist(), hold_off_steps=waits[0], warm_up_steps=waits[1]
    )
    settings = struct.pack("I5H0I", 65536 // smoothing, labels, labels - 2, smoothing, *waits)
    state = np.zeros(2 + labels * smoothing, np.uint16)
    state[0] = detector.warm_up_steps
    found, fired = np.zeros_like(expected), []
    for step, row in enumerate(found):
        library.kws_score(settings, pointer(state), pointer(logits[step]), pointer(row))
        label = library.kws_decide(settings, pointer(state), pointer(row), pointer(thresholds))
        fired += [(step, label)] if label >= 0 else []
    np.testing.assert_array_equal(found, expected)
    assert fired == firings(expected, detector)


def test_scores_are_a_softmax():
    logits = np.random.default_rng(0).integers(0, 256, (200, 12)).astype(np.uint8)
    powers = np.exp(logits * LOGIT_STEP)
    softmax = powers / powers.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(scores(logits, 1) / 32768, softmax, atol=5e-4)


@pytest.mark.parametrize(
    ("first", "second", "fired"),
    [
        ([100, 100, 0, 0, 0, 0, 0], [0] * 7, [(1, 0)]),  # not while warming up
        ([0, 100, 50, 100, 100, 49, 100], [0] * 7, [(1, 0), (6, 0)]),  # once until it has fallen
        ([0, 100, 0, 0, 0, 0, 0], [0, 0, 100, 100, 100, 0, 0], [(1, 0), (4, 1)]),  # held off
        ([0, 100, 0, 0, 0, 0, 0], [0, 101, 0, 0, 0, 0, 0], [(1, 1)]),  # the best one
    ],
)
def test_the_rule_for_firing(first, second, fired):
    run = np.array([first, second, [999] * 7, [999] * 7], np.int16).T
    assert firings(run, Detector(thresholds=(100, 100), hold_off_steps=2, warm_up_steps=1)) == fired
