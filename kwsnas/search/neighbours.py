"""Small changes to a point of the space."""

import random
from collections.abc import Mapping

_MOST_CHANGES = 3
_VARIANTS_SHARE = 1 / 3
_COMPRESSION = ("quantization", "sparsity", "layers", "distillation")


def changes(option_counts: Mapping[str, int], chance: random.Random) -> dict[str, int]:
    """New indices, either for a few choices of the design or for its compression alone.

    The second makes a variant, which starts from the weights that its network already has.
    """
    compression = [name for name in option_counts if name.startswith(_COMPRESSION)]
    others = [name for name in option_counts if name not in compression]
    if not compression or (others and chance.random() > _VARIANTS_SHARE):
        changed = chance.sample(others, min(len(others), _MOST_CHANGES))
        return {name: chance.randrange(option_counts[name]) for name in changed}
    # One layer alone saves little, so the same choice is made in all of them, or in about half.
    kind = chance.choice(sorted({name.rpartition(".")[2] for name in compression}))
    alike = [name for name in compression if name.rpartition(".")[2] == kind]
    changed = chance.sample(alike, chance.choice([len(alike), -(-len(alike) // 2)]))
    place = chance.random()
    return {name: int(place * option_counts[name]) for name in changed}
