"""Batches, and what a network is asked to make of them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from kwsnas.data.streams import SLOTS
from kwsnas.features.pool import Pool
from kwsnas.graph.graph import Graph
from kwsnas.train.hardware import tensor
from kwsnas.train.spelling import alignment_loss, keyword_logs, range_loss
from kwsnas.train.teaching import Teaching
from kwsnas.train.variations import Variations

_STREAMS_A_BATCH = 12
_MINED_A_BATCH = 1
_PASSES_BEFORE_MINING = 3
_MOST_MINED_REPEATS = 8

_EARLIEST_SECONDS = 0.1
"""Before a word's end. A high score sooner than this earns nothing."""
_LINGERING_SECONDS = 0.6
"""Into the next slot. Until then a word's score may stay high."""
_SILENCE_WEIGHT = 0.3
_ALIGNMENT_WEIGHT = 0.1
_RANGE_WEIGHT = 0.1
_NEVER = -30.0

Loss = Callable[[Tensor], Tensor]
Rows = NDArray[np.int64]


class Lessons(ABC):
    """Goes through the pool again and again, and returns to the talk that fooled the network.

    That mining is capped, in each batch and for each stream: speech without a transcript may
    hold the keyword itself, which would fool a good network for ever.
    """

    def __init__(
        self,
        graph: Graph,
        pool: Pool,
        random: np.random.Generator,
        teaching: Teaching | None = None,
        variety: float = 0,
        latest_ms: float = math.inf,
    ) -> None:
        self.graph, self.pool, self.random, self._teaching = graph, pool, random, teaching
        self._features = tensor(pool.features)
        self._variations = Variations(self._features, graph.front_end, variety, random)
        self.keywords, self._latest_ms = graph.labels - 2, latest_ms
        self.rate_hz = graph.front_end.sample_rate_hz
        self._false_scores = np.zeros(len(pool.features))
        self._repeats = np.zeros(len(pool.features), np.int64)

    @staticmethod
    def kind_for(graph: Graph) -> type["StreamLessons | WindowLessons"]:
        return WindowLessons if graph.replay else StreamLessons

    def __iter__(self) -> Iterator[tuple[Tensor, Loss]]:
        """Input codes, and a function from the network's logits to their loss. Endless."""
        count, passes = len(self.pool.features), 0
        while True:
            # Early on, most of what fools the network is merely new to it.
            mined = _MINED_A_BATCH if passes >= _PASSES_BEFORE_MINING else 0
            batches = max(count // (_STREAMS_A_BATCH - mined), 1)
            for rows in np.array_split(self.random.permutation(count), batches):
                rows = np.concatenate([rows, self._hard_negatives(mined)])
                yield self._lesson(rows, self._variations.of(rows))
            passes += 1

    @abstractmethod
    def _lesson(self, rows: Rows, codes: Tensor) -> tuple[Tensor, Loss]: ...

    def _answer_loss(self, rows: Rows, answers: Tensor, truth: NDArray[np.int64]) -> Tensor:
        """`answers` are [streams, slots, keywords and then no keyword], as logits."""
        right = answers.log_softmax(dim=-1).gather(-1, tensor(truth)[..., None])[..., 0]
        false_scores = (1 - right.exp().numpy(force=True)) * self.pool.is_talk[rows]
        self._false_scores[rows] = false_scores.max(axis=1)
        if not self._teaching:
            return -right.mean()
        # The teacher heard each word whole, and a window may not have.
        is_whole = truth == self.pool.labels[rows].clip(max=self.keywords)
        return self._teaching.blended(-right, answers, rows, is_whole).mean()

    def _hard_negatives(self, count: int) -> Rows:
        weights = np.where(self._repeats < _MOST_MINED_REPEATS, self._false_scores, 0) + 1e-6
        rows = self.random.choice(len(weights), count, p=weights / weights.sum())
        self._repeats[rows] += 1
        return rows


class StreamLessons(Lessons):
    """Judges a slot as the detector will: by each keyword's highest score within it."""

    def answers(self, rows: Rows, network: Callable[[Tensor], Tensor]) -> Tensor:
        """[streams, slots, keywords and then no keyword], as logits."""
        codes, read = self._reading(rows, self._features[tensor(rows)], skipped=0)
        return read(network(codes))[0]

    def _lesson(self, rows: Rows, codes: Tensor) -> tuple[Tensor, Loss]:
        labels = self.pool.labels[rows]
        codes, read = self._reading(rows, codes, int(self.random.integers(self.graph.step_hops)))
        silent = tensor(labels == self.keywords + 1)

        def loss(logits: Tensor) -> Tensor:
            answers, quietest, logs = read(logits)
            hushed = functional.binary_cross_entropy_with_logits(quietest, 0.01 + 0.98 * silent)
            truth = labels.clip(max=self.keywords)
            total = self._answer_loss(rows, answers, truth) + _SILENCE_WEIGHT * hushed
            if spelling := self.graph.spelling:
                aligned = alignment_loss(spelling, logs, labels)
                return total + _ALIGNMENT_WEIGHT * aligned + _RANGE_WEIGHT * range_loss(logits)
            return total

        return codes, loss

    def _reading(
        self, rows: Rows, codes: Tensor, skipped: int
    ) -> tuple[Tensor, Callable[[Tensor], tuple[Tensor, Tensor, Tensor]]]:
        """Whole steps of codes; from their logits, each slot's answers, least silence and logs."""
        graph, labels = self.graph, self.pool.labels[rows]
        steps = (codes.shape[1] - graph.step_hops + 1) // graph.step_hops
        first = graph.sample_of_step(0) + skipped * graph.front_end.hop_samples
        samples = first + graph.step_samples * np.arange(steps)
        in_slot = self._steps_by_slot(samples)

        times, slot_starts = samples[in_slot], self.pool.slot_samples * np.arange(SLOTS)[:, None]
        earliest = (graph.look_ahead_ms / 1000 - _EARLIEST_SECONDS) * self.rate_hz
        early = times < self.pool.word_ends[rows, :, None] + earliest
        lingering = (times < slot_starts + _LINGERING_SECONDS * self.rate_hz) & (slot_starts > 0)
        early[..., -1] = lingering[..., -1] = False
        latest = max(self._latest_ms / 1000 * self.rate_hz, earliest + graph.step_samples)
        late = times > self.pool.word_ends[rows, :, None] + latest
        late &= (~early & ~late).any(axis=-1, keepdims=True)
        own = labels[..., None, None] == np.arange(self.keywords)
        ignored = (early | late)[..., None] & own
        ignored |= lingering[..., None] & np.roll(own, 1, axis=1)

        def read(logits: Tensor) -> tuple[Tensor, Tensor, Tensor]:
            scores = logs = _smoothed_logs(logits, graph.smoothing_steps)[:, tensor(in_slot)]
            if graph.spelling:  # a slot stands in for the decoder's window
                scores = torch.cat([keyword_logs(graph.spelling, logs), logs[..., -1:]], dim=-1)
            odds = _log_odds(scores)
            peaks = odds[..., : self.keywords].masked_fill(tensor(ignored), _NEVER)
            quietest = odds[..., -1].masked_fill(tensor(lingering), -_NEVER).amin(dim=2)
            # No keyword is one more answer, with even odds.
            return functional.pad(peaks.amax(dim=2), (0, 1)), quietest, logs

        return codes[:, skipped : skipped + steps * graph.step_hops], read

    def _steps_by_slot(self, samples: NDArray[np.int64]) -> NDArray[np.int64]:
        """[slots, steps in a slot]. A slot with a step fewer repeats its first."""
        bounds = np.searchsorted(samples, self.pool.slot_samples * np.arange(SLOTS + 1), "right")
        steps = bounds[1:, None] + np.arange(-np.diff(bounds).max(), 0)
        return np.maximum(steps, bounds[:-1, None]).clip(max=len(samples) - 1)


class WindowLessons(Lessons):
    """One window a slot, since all of them would cost many times as much."""

    def _lesson(self, rows: Rows, codes: Tensor) -> tuple[Tensor, Loss]:
        assert self.graph.replay
        pool, random = self.pool, self.random
        labels, starts, ends = pool.labels[rows], pool.word_starts[rows], pool.word_ends[rows]
        after = ends + random.uniform(-0.05, 0.4, ends.shape) * self.rate_hz
        within = starts + random.uniform(0.1, 0.4, ends.shape) * (ends - starts)
        # A window that holds only the start of a word must not yet name it.
        partial = (random.random(ends.shape) < 0.15) & (labels < self.keywords)
        last = np.where(partial, within, after).astype(np.int64) // self.graph.front_end.hop_samples
        frames = (last[..., None] + np.arange(-self.graph.replay.count, 0)).clip(
            0, codes.shape[1] - 1
        )
        windows = codes[tensor(np.arange(len(rows))[:, None, None]), tensor(frames)]
        truth = np.where(partial, self.keywords, labels.clip(max=self.keywords))
        silent = tensor(labels == self.keywords + 1)

        def loss(logits: Tensor) -> Tensor:
            logits = logits.view(*labels.shape, -1)
            neither = logits[..., self.keywords :].logsumexp(dim=-1, keepdim=True)
            answers = torch.cat([logits[..., : self.keywords], neither], dim=-1)
            quiet = _log_odds(logits.log_softmax(dim=-1))[..., -1]
            hushed = functional.binary_cross_entropy_with_logits(quiet, 0.01 + 0.98 * silent)
            return self._answer_loss(rows, answers, truth) + _SILENCE_WEIGHT * hushed

        return windows.flatten(0, 1), loss


def _smoothed_logs(logits: Tensor, smoothing_steps: int) -> Tensor:
    """Of each label's score, smoothed as on the device."""
    logs = logits.log_softmax(dim=-1)
    if smoothing_steps > 1:
        recent = functional.pad(logs, (0, 0, smoothing_steps - 1, 0), value=_NEVER)
        logs = recent.unfold(1, smoothing_steps, 1).logsumexp(dim=-1) - math.log(smoothing_steps)
    return logs


def _log_odds(logs: Tensor) -> Tensor:
    return logs - (1e-5 - logs.expm1()).log()
