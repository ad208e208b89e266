"""Cheap changes to features, so that a stream is never heard quite the same way twice."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from kwsnas.data.streams import SLOTS
from kwsnas.graph.frontend import FrontEnd
from kwsnas.train.hardware import tensor

# At a strength of 1.
_PACE_SPREAD = 0.2
_WARP_SHARE = 0.03
_COLOUR_CODES = 4

_KNOTS_A_SLOT = 4
_COLOUR_WAVES = 5
_MASKED_BANDS_SHARE = 0.25
_WIDEST_MASK = 1 / 8
_MASKED_MOMENTS = 3
_LONGEST_MASKED_MS = 80


class Variations:
    """Short runs learn best with masks alone; longer ones gain from other paces and voices."""

    def __init__(
        self, features: Tensor, front_end: FrontEnd, strength: float, random: np.random.Generator
    ) -> None:
        self._features, self._front_end = features, front_end
        self._strength, self._random = strength, random

    def of(self, rows: NDArray[np.int64]) -> Tensor:
        """[streams, frames, features], in floats."""
        codes = self._retimed(rows).float()
        blank = codes[:, ::8].mean(dim=1, keepdim=True)
        if not self._front_end.mfcc:
            codes = self._with_other_bands(codes, blank)
        self._mask_moments(codes, blank)
        return codes

    def _retimed(self, rows: NDArray[np.int64]) -> Tensor:
        _, frames, width = self._features.shape
        knots = np.linspace(0, frames - 1, SLOTS * _KNOTS_A_SLOT + 1)
        moved = knots + _PACE_SPREAD * knots[1] * self._either_way(len(rows), len(knots))
        places = np.stack([np.interp(np.arange(frames), knots, each) for each in moved])
        places = frames * rows[:, None] + places.round().clip(0, frames - 1).astype(np.int64)
        chosen = self._features.flatten(0, 1).index_select(0, tensor(places.ravel()))
        return chosen.view(len(rows), frames, width)

    def _with_other_bands(self, codes: Tensor, blank: Tensor) -> Tensor:
        """Warps and masks the bands of each slot, and colours each stream, in one product."""
        (count, frames, width), random = codes.shape, self._random
        bands, each_slot = np.arange(width), (count, SLOTS, 1)
        waves = np.pi * np.arange(_COLOUR_WAVES)[:, None] * bands / (width - 1)
        bends = self._either_way(count, SLOTS, 2) * (1, 0.5) @ np.sin(waves[1:3])
        sources = (bands + _WARP_SHARE * width * bends).clip(0, width - 1).astype(np.float32)
        colours = _COLOUR_CODES * self._either_way(count, 1, _COLOUR_WAVES) @ np.cos(waves)

        lowest = random.integers(width, size=each_slot)
        highest = lowest + random.integers(max(int(width * _WIDEST_MASK), 1), size=each_slot)
        is_masked = (bands >= lowest) & (bands <= highest)
        is_masked &= random.random(each_slot) < _MASKED_BANDS_SHARE

        distances = tensor(sources)[:, :, None] - tensor(bands)[:, None]
        mixing = (1 - distances.abs()).clamp_(min=0) * tensor(~is_masked)[:, :, None]
        offsets = tensor(colours.astype(np.float32)) + blank * tensor(is_masked)
        slots = functional.pad(codes, (0, 0, 0, -frames % SLOTS)).view(count * SLOTS, -1, width)
        mixed = torch.baddbmm(offsets.view(-1, 1, width), slots, mixing.flatten(0, 1))
        return mixed.view(count, -1, width)[:, :frames]

    def _mask_moments(self, codes: Tensor, blank: Tensor) -> None:
        count, frames, _ = codes.shape
        longest = int(_LONGEST_MASKED_MS / self._front_end.hop_ms)
        streams = np.arange(count).repeat(_MASKED_MOMENTS)
        starts, extras = self._random.integers([frames, max(longest, 1)], size=(len(streams), 2)).T
        masks, offsets = np.nonzero(np.arange(longest + 1) <= extras[:, None])
        rows = tensor(streams[masks])
        codes[rows, tensor(np.minimum(starts[masks] + offsets, frames - 1))] = blank[rows, 0]

    def _either_way(self, *shape: int) -> NDArray[np.float64]:
        return self._strength * self._random.uniform(-1, 1, shape)
