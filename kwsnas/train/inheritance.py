"""First weights for a network, taken from a trained one of another shape."""

from itertools import pairwise

import numpy as np
import torch

from kwsnas.graph.attention import Attention
from kwsnas.graph.frontend import FrontEnd
from kwsnas.graph.frontend_tables import band_centres
from kwsnas.graph.graph import Graph
from kwsnas.graph.operator import Parameters
from kwsnas.train.network import Network

_NEWCOMERS_SIZE = 0.2
_TIME_AXIS = 1


def inherited(floats: Parameters, donor: Graph, graph: Graph, seed: int) -> Parameters:
    """Layers of the same name keep their first channels and their latest taps.

    Whatever is new begins faint, so that the network starts near where the donor ended.
    """
    unlike = _unlike(donor, graph)
    floats = {name: each for name, each in floats.items() if name.partition(".")[0] not in unlike}
    reads_bands = graph.features.positions == 1 and not (
        donor.front_end.mfcc or graph.front_end.mfcc
    )
    if reads_bands and (first := f"{graph.layers[0].name}.weight") in floats:
        floats = {**floats, first: floats[first] @ _band_map(donor.front_end, graph.front_end)}
    torch.manual_seed(seed)
    own = dict(Network(graph).floats())
    for name, values in own.items():
        if name.endswith("weight"):
            values *= _NEWCOMERS_SIZE
        if name in floats and values.ndim:
            sizes = enumerate(np.minimum(values.shape, floats[name].shape))
            shared = tuple(slice(-n, None) if axis == _TIME_AXIS else slice(n) for axis, n in sizes)
            values[shared] = floats[name][shared]
    return own


def _unlike(donor: Graph, graph: Graph) -> set[str]:
    """Layers whose inputs or outputs stand for other things in the two."""
    names = set()
    if (first := donor.layers[0].name) != graph.layers[0].name:
        names |= {first, graph.layers[0].name}
    if _outputs(donor) != _outputs(graph):
        names.add(graph.layers[-1].name)
    return names | {name for name, _ in _heads(donor) ^ _heads(graph)}


def _outputs(graph: Graph) -> object:
    return graph.spelling and (graph.spelling.units, graph.spelling.keywords)


def _heads(graph: Graph) -> set[tuple[str, int]]:
    """The layers that make queries, keys and values, each with the size of those."""
    return {
        (before.name, layer.operator.head_size(layer.source))
        for before, layer in pairwise(graph.layers)
        if isinstance(layer.operator, Attention)
    }


def _band_map(old: FrontEnd, new: FrontEnd) -> np.ndarray:
    """[old bands, new bands]: each old one, as read from the nearest new ones."""
    wanted, given = (band_centres(each.sample_rate_hz, each.bands) for each in (old, new))
    return np.array([np.interp(wanted, given, one) for one in np.eye(new.bands)], np.float32).T
