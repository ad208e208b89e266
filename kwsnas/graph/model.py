"""A Model is a Graph with its integers: all that an export computes with."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kwsnas.graph import detector, frontend_reference
from kwsnas.graph.detector import Detector, Event, Scores
from kwsnas.graph.gate import Gate, delay_hops
from kwsnas.graph.graph import Graph
from kwsnas.graph.network_reference import network_reference
from kwsnas.graph.operator import Codes, Parameters

_LATEST_EVENT_MS = 300  # after its word


@dataclass(frozen=True)
class Trace:
    """Everything that the reference computes for one stream."""

    features: Codes
    layers: list[Codes]
    """Each layer's frames, in the order in which they are computed."""
    step_scores: Scores
    step_samples: NDArray[np.int64]
    """For each step that is computed, how many samples had come."""
    events: list[Event]
    grid: NDArray[np.int64]
    """The samples of `Graph.sample_of_step`. Without a gate, these are the steps' own."""

    @property
    def scores(self) -> Scores:
        """The latest at each point of the grid."""
        return self.scores_after(self.grid)

    def scores_after(self, samples: ArrayLike) -> Scores:
        """What `kws_scores` gives after each of these counts of samples."""
        return np.pad(self.step_scores, ((1, 0), (0, 0)))[self._steps_within(samples)]

    def logits_after(self, samples: ArrayLike) -> Codes:
        return np.pad(self.layers[-1][:, 0], ((1, 0), (0, 0)))[self._steps_within(samples)]

    def _steps_within(self, samples: ArrayLike) -> NDArray[np.int64]:
        return np.searchsorted(self.step_samples, np.asarray(samples), side="right")


@dataclass(frozen=True)
class Model:
    graph: Graph
    parameters: tuple[Parameters, ...]
    labels: tuple[str, ...]
    detector: Detector

    @property
    def gate(self) -> Gate | None:
        """It shuts only once the network holds nothing but background and the detector is ready.

        What then follows the skipped frames joins on as it would have without a gate.
        """
        graph, front_end = self.graph, self.graph.front_end
        if not graph.energy_gate:
            return None
        settled = graph.settling_hops
        warmed_up = graph.first_step_hops + self.detector.warm_up_steps * graph.step_hops
        held_off = (self.detector.hold_off_steps + 1) * graph.step_hops
        held_off += math.ceil(_LATEST_EVENT_MS / front_end.hop_ms)
        hang_over = max(settled, held_off) + delay_hops(front_end)
        return Gate(front_end, max(settled, warmed_up), hang_over)

    def reference(self, pcm: NDArray[np.int16]) -> Trace:
        """Defines what the C must compute, from a reset."""
        graph, front_end, gate = self.graph, self.graph.front_end, self.gate
        frames = np.flatnonzero(gate.passes(pcm)) if gate else np.arange(front_end.frames(len(pcm)))
        features = frontend_reference.features(front_end, pcm, frames)
        layers = network_reference(graph, self.parameters, features)
        scores = detector.scores(layers[-1][:, 0], graph.smoothing_steps)
        if graph.spelling:
            scores = graph.spelling.decoded(scores)
        due = front_end.window_samples + graph.delay_samples + frames * front_end.hop_samples
        samples = due[graph.first_step_hops - 1 :: graph.step_hops]
        events = [
            Event(label, int(scores[step, label]), int(samples[step]))
            for step, label in detector.firings(scores, self.detector)
        ]
        grid = np.arange(graph.sample_of_step(0), len(pcm) + 1, graph.step_samples)
        return Trace(features, layers, scores, samples, events, grid)
