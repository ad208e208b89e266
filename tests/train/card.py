"""A GPU's rules without a GPU: the tensors stay in memory, and are only marked as on the card."""

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map

CARD = torch.device("cpu", 1)
_MAY_MIX = {"copy_", "__set__", "_has_compatible_shallow_copy_type"}


def is_on_card(tensor):
    return hasattr(tensor.untyped_storage(), "is_on_card")


def _is_card(value):
    return isinstance(value, torch.device) and value == CARD


class PretendCard(TorchFunctionMode):
    calls_on_card = 0

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, kwargs = getattr(function, "__name__", ""), kwargs or {}
        if name in ("untyped_storage", "_parse_to"):
            return function(*args, **kwargs)
        given = tree_leaves((args, kwargs))
        tensors = [each for each in given if isinstance(each, Tensor)]
        from_card, to_card = any(map(is_on_card, tensors)), any(map(_is_card, given))
        if from_card and name == "__get__" and function.__self__.__name__ in ("device", "is_cpu"):
            return CARD if function.__self__.__name__ == "device" else False
        if from_card:
            self._check(name, tensors, kwargs)
        args, kwargs = tree_map(lambda x: "cpu" if _is_card(x) else x, (args, kwargs))
        result = function(*args, **kwargs)
        if name == "cpu" or (to_card and not from_card):
            result = result.clone()
        if to_card or (from_card and name not in ("cpu", "copy_")):
            for each in tree_leaves(result):
                if isinstance(each, Tensor):
                    each.untyped_storage().is_on_card = True
        return result

    def _check(self, name, tensors, kwargs):
        self.calls_on_card += 1
        assert name not in ("numpy", "__array__") or kwargs.get("force"), "it is on the card"
        # An index may stay behind, and so may a single number.
        behind = [x for x in tensors if x.dim() and not is_on_card(x)]
        if name in ("__getitem__", "__setitem__") and is_on_card(tensors[0]):
            behind = [x for x in behind if x.is_floating_point()]
        assert not behind or name in _MAY_MIX, f"{name} mixes the card and the CPU"
