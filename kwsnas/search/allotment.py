"""Divides a candidate's sparsity between its layers, so that the sensitive ones keep more."""

from collections.abc import Mapping

import numpy as np
import scipy

from kwsnas.cost.costs import Estimate, Target, estimate
from kwsnas.graph.graph import Graph, Layer
from kwsnas.graph.operators import Convolution
from kwsnas.space.candidate import Candidate
from kwsnas.space.compression import kept_blocks

_DEPARTURES = np.linspace(-0.3, 0.2, 11)
_MOST_SHARE = 0.95


class Allotter:
    """What it chooses has no more weights than the candidate had, and costs no more."""

    def __init__(self, candidate: Candidate, target: Target) -> None:
        self.candidate, self._target = candidate, target
        self._layers = [
            layer
            for layer in candidate.graph.layers
            if layer.name in candidate.graph.kept_blocks
            and "share" not in candidate.layers.of(layer)
        ]
        asked = candidate.sparsity.share
        shares = {round(float(np.clip(asked + each, 0, _MOST_SHARE)), 2) for each in _DEPARTURES}
        self._shares = [asked, *sorted(shares - {asked})]

    @property
    def options(self) -> dict[str, list[int]]:
        """By layer, the numbers of blocks that it might keep."""
        return {x.name: sorted({_kept(x, each) for each in self._shares}) for x in self._layers}

    def choose(self, damage: Mapping[str, Mapping[int, float]]) -> Graph:
        """The least damage in all. `candidate` then names each layer's share."""
        layers, shares = self._layers, self._shares
        estimates = [self._estimate(self._with([share] * len(layers))) for share in shares]
        # Layers add up, so one estimate a share prices every combination.
        costs = np.array(
            [[_costs(x, *each) for each in zip(shares, estimates, strict=True)] for x in layers]
        )
        harms = np.array([[damage[x.name][_kept(x, share)] for share in shares] for x in layers])
        within_the_asked = scipy.optimize.LinearConstraint(
            costs.reshape(harms.size, -1).T, ub=costs[:, 0].sum(0)
        )
        one_each = scipy.optimize.LinearConstraint(
            np.eye(len(layers)).repeat(len(shares), axis=1), 1, 1
        )
        solution = scipy.optimize.milp(
            harms.ravel() / max(harms.max(), 1e-12),
            constraints=[within_the_asked, one_each],
            integrality=1,
            bounds=scipy.optimize.Bounds(0, 1),
        )
        chosen = self._with([shares[i] for i in solution.x.reshape(harms.shape).argmax(axis=1)])
        # Another kernel's code, or the scratch, may still tip it over.
        asked, found = (each.costs.figures() for each in (estimates[0], self._estimate(chosen)))
        if all(found[name] <= asked[name] for name in asked):
            self.candidate = chosen
        return self.candidate.graph

    def _with(self, shares: list[float]) -> Candidate:
        by_name = {layer.name: share for layer, share in zip(self._layers, shares, strict=True)}
        return self.candidate.model_copy(
            update={"layers": self.candidate.layers.with_shares(by_name)}
        )

    def _estimate(self, candidate: Candidate) -> Estimate:
        return estimate(candidate.graph, self._target)


def _kept(layer: Layer, share: float) -> int:
    assert isinstance(layer.operator, Convolution)
    return kept_blocks(layer.operator, layer.source, share)


def _costs(layer: Layer, share: float, estimated: Estimate) -> tuple[float, ...]:
    [row] = (each for each in estimated.breakdown if each.part == layer.name)
    kept = layer.weights * _kept(layer, share) / _kept(layer, 0)
    return kept, row.flash_bytes, row.cycles_per_second
