import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kwsnas.graph.recurrence import GATE_ZERO, Gru, Lstm, sigmoid, tanh_of_half

Q11, Q15 = 2**11, 2**15
EVERY_TOTAL = np.arange(-4 * GATE_ZERO, 4 * GATE_ZERO)
HIGHEST = GATE_ZERO - 1


def test_the_table_gives_sigmoid_and_tanh():
    real = EVERY_TOTAL / Q11
    assert np.abs(sigmoid(EVERY_TOTAL) / Q15 - 1 / (1 + np.exp(-real))).max() < 4e-4
    assert np.abs(tanh_of_half(EVERY_TOTAL) / Q15 - np.tanh(real / 2)).max() < 8e-4
    assert (np.diff(sigmoid(EVERY_TOTAL)) >= 0).all()


def held(cell, state, gates, frames):
    """After so many frames of the same gates."""
    for _ in range(frames):
        state = cell.advanced(state, gates, gates)
    return state


@pytest.mark.parametrize("kind", [Lstm, Gru])
@pytest.mark.parametrize("leak_bits", [1, 5, 7])
def test_a_state_that_is_told_to_stay_still_decays_to_exactly_zero(kind, leak_bits):
    cell = kind(leak_bits=leak_bits)
    state = np.tile([-32746, -1, 1, 77, 32746], (kind.states, 1))
    gates = np.zeros((kind.gates, 5), np.int64)
    gates[0] = HIGHEST
    assert held(cell, state, gates, 1)[-1, -1] > 32746 * (1 - 1.1 / cell.reach)
    assert not held(cell, state, gates, 11 * cell.reach).any()


@pytest.mark.parametrize("kind", [Lstm, Gru])
@given(seed=st.integers(0, 1000))
def test_the_past_leaves_no_trace_in_an_output_code(kind, seed):
    random, cell = np.random.default_rng(seed), kind(leak_bits=4)
    states = [np.full((kind.states, 64), each) for each in (-32746, 32746)]
    for _ in range(12 * cell.reach):
        gates = random.choice([-GATE_ZERO, -900, 0, 1200, HIGHEST], (2, kind.gates, 64))
        gates[:, 0] = HIGHEST
        states = [cell.advanced(state, *gates) for state in states]
        assert np.abs(states).max() < Q15
    assert np.abs(states[0][0] - states[1][0]).max() < 256
