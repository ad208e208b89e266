"""What boards do to audio by mistake. Each gives the samples that the spotter would get."""

import numpy as np

BLOCK = 320


def _frames(*channels):
    return np.stack(channels, axis=1).reshape(-1)


def _slots(pcm, bits=24):
    """Left-justified in 32 bits, with noise below the 16 that count."""
    below = np.random.default_rng(0).integers(2 ** (bits - 16), size=len(pcm)) << (32 - bits)
    return (pcm.astype(np.int32) << 16 | below).astype("<i4")


def _blocks(pcm):
    return pcm[: len(pcm) // BLOCK * BLOCK].reshape(-1, BLOCK).copy()


def _to_peak(pcm, peak):
    return pcm * (peak / np.abs(pcm.astype(int)).max())


def _overdriven(pcm, times):
    """So that the loudest tenth of it passes full scale that many times."""
    return pcm * (times * 32768 / np.quantile(np.abs(pcm.astype(int)), 0.9))


def _hiss(pcm, rms):
    return np.random.default_rng(1).normal(0, rms, len(pcm)).round().astype(np.int16)


def _repeated(pcm):
    blocks = _blocks(pcm)
    blocks[2::10] = blocks[:-2:10]
    return blocks.reshape(-1)


def _zeroed(pcm):
    blocks = _blocks(pcm)
    blocks[2::5] = 0
    return blocks.reshape(-1)


def _halves_mixed_up(pcm):
    return (
        _blocks(pcm[: len(pcm) // (2 * BLOCK) * 2 * BLOCK]).reshape(-1, 2, BLOCK)[:, ::-1].ravel()
    )


def _stereo(pcm):
    return _frames(pcm, (0.9 * pcm).astype(np.int16) + _hiss(pcm, 1))


def _three_bytes(pcm):
    packed = _slots(pcm).view(np.uint8).reshape(-1, 4)[:, 1:].tobytes()
    return np.frombuffer(packed, "<i2", len(packed) // 2)


# By name: the kinds of fault that it must be found as, and the mishap.
MISHAPS = {
    "no clock": (["silent"], np.zeros_like),
    "line high": (["stuck"], lambda pcm: np.full_like(pcm, -1)),
    "idle PDM": (["stuck"], lambda pcm: np.full_like(pcm, 0x5555)),
    "too quiet": (["too_quiet"], lambda pcm: _to_peak(pcm, 20).round().astype(np.int16)),
    "clipped": (["clipped"], lambda pcm: _overdriven(pcm, 2).clip(-32768, 32767).astype(np.int16)),
    "clipped early": (
        ["clipped"],
        lambda pcm: (_overdriven(pcm, 2).clip(-32768, 32767) / 4).astype(np.int16),
    ),
    "wrapped": (["wrapped"], lambda pcm: _overdriven(pcm, 1).astype(int).astype(np.int16)),
    "offset": (["dc_offset"], lambda pcm: (_to_peak(pcm, 20000) - 4000).astype(np.int16)),
    "big-endian": (["swapped_bytes"], lambda pcm: pcm.byteswap()),
    "a byte late": (["swapped_bytes"], lambda pcm: pcm.view(np.uint8)[1:-1].view("<i2")),
    "unsigned": (["unsigned"], lambda pcm: pcm ^ -32768),
    "12-bit ADC": (
        ["unsigned"],
        lambda pcm: (_to_peak(pcm, 1500) + 2000).astype(np.int16) + _hiss(pcm, 1),
    ),
    "12 bits, signed": (
        ["sign_not_extended"],
        lambda pcm: (_to_peak(pcm, 1500).astype(np.int16) + _hiss(pcm, 1)) & 0xFFF,
    ),
    "24 bits in 32": (["wide_slots"], lambda pcm: _slots(pcm).view("<i2")),
    "18 bits in 32": (["wide_slots"], lambda pcm: _slots(pcm, 18).view("<i2")),
    "high half first": (["wide_slots"], lambda pcm: _slots(pcm).view("<i2")[1:]),
    "right-justified": (["wide_slots"], lambda pcm: (_slots(pcm) >> 8).view("<i2")),
    "16 bits as int32": (["wide_slots"], lambda pcm: pcm.astype("<i4").view("<i2")),
    "three bytes": (["packed_24_bits"], _three_bytes),
    "low halves": (["noise"], lambda pcm: _slots(pcm).view("<i2")[::2]),
    "dead channel": (["dead_channel"], lambda pcm: _frames(np.zeros_like(pcm), pcm)),
    "doubled": (["doubled_channel"], lambda pcm: pcm.repeat(2)),
    "doubled, from the second": (["doubled_channel"], lambda pcm: pcm.repeat(2)[1:]),
    "two microphones": (["stereo"], _stereo),
    "floating channel": (["stereo"], lambda pcm: _frames(pcm, _hiss(pcm, 0.5))),
    "dead 32-bit channel": (
        ["dead_channel", "wide_slots"],
        lambda pcm: _frames(_slots(pcm), np.zeros(len(pcm), "<i4")).view("<i2"),
    ),
    "doubled 32-bit channel": (
        ["doubled_channel", "wide_slots"],
        lambda pcm: _slots(pcm).repeat(2).view("<i2"),
    ),
    "stale half": (["repeated_blocks"], _repeated),
    "DMA stopped": (
        ["repeated_blocks"],
        lambda pcm: np.resize(pcm[8000 : 8000 + 2 * BLOCK], len(pcm)),
    ),
    "zeroed blocks": (["dropped_blocks"], _zeroed),
    "every other block": (["dropped_blocks"], lambda pcm: _blocks(pcm)[::2].reshape(-1)),
    "halves mixed up": (["dropped_blocks"], _halves_mixed_up),
    "dies": (
        ["stops"],
        lambda pcm: np.concatenate([pcm[: np.abs(pcm).argmax()], np.zeros(20000, np.int16)]),
    ),
}
