"""The decoder of a CTC head: from the scores of units, such as letters, to those of keywords."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from kwsnas.graph.detector import SCORE_MAX, Scores


@dataclass(frozen=True)
class Spelling:
    """The network scores the units, then `unknown` and `silence`. Those two are the blank."""

    units: int
    keywords: tuple[tuple[int, ...], ...]
    unit_threshold: int
    """Below this score, a unit moves no attempt on."""
    window_steps: int
    """The most from a keyword's first unit to its last."""

    @cached_property
    def paths(self) -> tuple[tuple[int, ...], ...]:
        """The keywords, with a blank between equal units: one long sound is not two."""
        paths = []
        for keyword in self.keywords:
            path = [keyword[0]]
            for last, unit in pairwise(keyword):
                path += [self.units, unit] if unit == last else [unit]
            paths.append(tuple(path))
        return tuple(paths)

    @property
    def places(self) -> int:
        """Each unit of a path holds the attempts that have come so far."""
        return sum(map(len, self.paths))

    def decoded(self, of_units: Scores) -> Scores:
        """[..., steps, units and 2] to [..., steps, labels].

        A place's score is the likelihood that the units last heard were those up to it. A wrong
        unit takes that away, and leaves the shorter attempts that it agrees with to back off to.
        """
        heard = of_units.astype(np.int64)
        silence = heard[..., -1].copy()
        heard[..., -2] += silence
        keywords = np.stack([self._followed(path, heard) for path in self.paths], axis=-1)
        unknown = (SCORE_MAX - silence - keywords.max(axis=-1)).clip(min=0)
        return np.concatenate([keywords, unknown[..., None], silence[..., None]], -1).astype(
            np.int16
        )

    def _followed(self, path: tuple[int, ...], heard: np.ndarray) -> np.ndarray:
        right, blank = heard[..., path], heard[..., self.units, None]
        # What arrives at the first place, or at a blank, already holds what would wait there.
        waiting = (blank + right * (np.arange(len(path)) > 0)) * (np.array(path) != self.units)
        right = right * (right >= self.unit_threshold)

        # Before the first place stands one from which a new attempt may always begin.
        scores, ages = np.zeros((2, *heard.shape[:-2], 1 + len(path)), np.int64)
        scores[..., 0] = SCORE_MAX
        found = np.zeros(heard.shape[:-1], np.int64)
        for step in range(heard.shape[-2]):
            ages[..., 1:] = np.minimum(ages[..., 1:] + 1, self.window_steps + 1)
            alive = scores * (ages <= self.window_steps)
            arriving = alive[..., :-1] * right[..., step, :] >> 15
            staying = alive[..., 1:] * waiting[..., step, :] >> 15
            scores[..., 1:] = np.minimum(arriving + staying, SCORE_MAX)
            ages[..., 1:] = np.where(arriving > staying, ages[..., :-1], ages[..., 1:])
            found[..., step] = scores[..., -1]
        return found
