import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kwsnas.errors import JobError
from kwsnas.graph.graph import Layer
from kwsnas.graph.operator import Frame, Taps
from kwsnas.graph.operators import Convolution
from kwsnas.graph.scaling import fits_32_bits, integer_parameters
from kwsnas.space.candidate import Candidate


def test_the_reference_ds_cnn_has_the_published_size():
    graph = Candidate.load("reference-ds-cnn").graph
    assert (graph.replay.count, graph.features.positions) == (49, 10)
    assert graph.multiplies_per_step == 2_656_768


def test_causal_taps_end_on_the_newest_input():
    patches = Taps.causal(3, stride=2, dilation=2).gather(np.arange(1, 8, dtype=np.uint8), 0, 0)
    assert patches.tolist() == [[0, 0, 2], [0, 2, 4], [2, 4, 6]]


@given(st.integers(1, 12), st.integers(1, 4), st.integers(1, 50))
def test_same_padding_divides_the_length_by_the_stride(count, stride, length):
    assert Taps.same(count, stride, length).outputs(length) == -(-length // stride)


@given(st.integers(1, 600), st.floats(-1, 1), st.sampled_from([0, 128]))
def test_integers_follow_real_arithmetic_to_a_code(inputs, log_gain, zero):
    random = np.random.default_rng(inputs)
    layer = Layer("mix", Convolution(channels=4, relu=False), Frame(1, inputs, zero))
    weights = random.integers(-127, 128, (4, 1, 1, inputs)).astype(np.int8)
    gains = random.uniform(0.5, 1, 4) * 10**log_gain / (100 * inputs**0.5)
    offsets = random.uniform(-50, 50, 4)
    parameters = integer_parameters(layer, {"weights": weights}, gains, offsets)
    codes = random.integers(0, 256, (50, 1, inputs)).astype(np.uint8)
    real = (codes[:, 0].astype(float) - zero) @ weights[:, 0, 0].T * gains + offsets + 128
    found = layer.operator.reference(codes, layer.source, parameters)[:, 0]
    assert np.abs(found - real.clip(0, 255)).max() < 1
    assert fits_32_bits(layer, parameters)


@pytest.mark.parametrize(("bias", "fits"), [(0, True), (1, False)])
def test_the_overflow_proof_is_tight(bias, fits):
    layer = Layer("mix", Convolution(channels=1), Frame(1, 2, 0), 0, Frame(1, 2, 0))
    parameters = {
        "weights": np.array([[[[127, -5]]]], np.int8),
        "multipliers": np.array([60_000]),
        "biases": np.array([2**31 - 1 - 255 * (127 * 60_000 + 7) + bias]),
        "skip_multiplier": np.array([7]),
    }
    assert fits_32_bits(layer, parameters) == fits


def test_a_gain_beyond_32_bits_is_refused():
    layer = Layer("mix", Convolution(channels=1), Frame(1, 512, 0))
    with pytest.raises(JobError, match="mix cannot be scaled"):
        integer_parameters(
            layer, {"weights": np.full((1, 1, 1, 512), 127, np.int8)}, np.array([1e3]), np.zeros(1)
        )
