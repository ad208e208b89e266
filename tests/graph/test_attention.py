import numpy as np
import pytest

from kwsnas.graph.attention import NORM_SUM_STEP, Attention, LayerNorm
from kwsnas.graph.operator import Frame


@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize("channels", [2, 13, 512])
def test_a_norm_is_close_to_the_real_one_and_within_its_limit(channels, bits):
    source, random = Frame.signed(1, channels, bits), np.random.default_rng(0)
    usual = random.normal(source.zero, source.highest / 8, (50, channels)).clip(0, source.highest)
    lone = np.eye(1, channels) * [[1], [23], [source.highest]]
    halves = np.arange(channels) % 2 * source.highest
    codes = np.vstack([usual, lone, source.highest - lone, halves]).astype(source.dtype)[:, None]
    sums = LayerNorm().sums(codes, source, {})
    assert np.abs(sums).max() <= LayerNorm.sum_limit
    centred = codes - codes.mean(axis=-1, keepdims=True)
    spread = centred.std(axis=-1, keepdims=True)
    is_loud = spread.ravel() > source.highest / 50
    real = centred[is_loud] / spread[is_loud]
    np.testing.assert_allclose(sums[is_loud] * NORM_SUM_STEP, real, rtol=0.01, atol=0.003)


def test_attention_fetches_the_value_whose_key_fits_and_sees_no_further_than_its_context():
    attention, source = Attention(heads=1, context=4), Frame.signed(1, 3, 8)
    parameters = {"age_biases": np.zeros((1, 4), np.int16), **attention.score_scale(source, 0.02)}
    codes = np.tile(np.array([228, 128, 128], np.uint8), (8, 1, 1))
    codes[2, 0, 1:] = 228, 178
    values = attention.sums(codes, source, parameters).ravel() / 256
    assert values.round().tolist() == [0, 0, 50, 50, 50, 50, 0, 0]
