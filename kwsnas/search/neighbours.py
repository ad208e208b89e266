"""Small changes to a point of the space."""

import random
import re
from collections.abc import Mapping, Sequence
from typing import Any

from kwsnas.search.fitting import Draw, is_ordered

_FRONT_END = "front_end"
_COMPRESSION = ("quantization", "sparsity", "layers", "distillation")
_MOST_MOVES = 3
_ALIKE_SHARE = 0.5


def neighbour(draw: Draw, other: Mapping[str, int], chance: random.Random) -> dict[str, int]:
    """New indices for the network, the front end or the compression alone.

    So most neighbours find their features in the cache, or their network already trained.
    """
    compression = [name for name in draw.options if name.startswith(_COMPRESSION)]
    front_end = [name for name in draw.options if name.startswith(_FRONT_END)]
    network = [name for name in draw.options if name not in compression + front_end]
    groups = [each for each in (network, network, network, front_end, compression) if each]
    names, indices = chance.choice(groups or [[]]), dict(draw.indices)
    if names is front_end and chance.random() < 0.5:
        return indices | {name: other[name] for name in other if name.startswith(_FRONT_END)}
    for name in chance.sample(names, min(len(names), chance.randint(1, _MOST_MOVES))):
        # One layer alone changes little, so often all that have the choice make it alike.
        alike = [each for each in names if _choice(each) == _choice(name)]
        step, place = chance.choice([-1, 1]), chance.random()
        for each in alike if chance.random() < _ALIKE_SHARE else [name]:
            indices[each] = _moved(draw.indices[each], draw.options[each], step, place)
    return _with_spare_blocks(indices)


def _choice(name: str) -> str:
    return name.rpartition(".")[2]


def _moved(index: int, options: Sequence[Any], step: int, place: float) -> int:
    if is_ordered(options) and len(options) > 2:
        return min(max(index + step, 0), len(options) - 1)
    return int(place * len(options))


def _with_spare_blocks(indices: dict[str, int]) -> dict[str, int]:
    """Should the network have grown deeper, its new block is like the one before, at stride 1."""
    spare = {
        re.sub(r"(?<=\.blocks\.)\d+", lambda number: str(int(number[0]) + 1), name): index
        for name, index in indices.items()
        if not name.endswith("stride")
    }
    return spare | indices
