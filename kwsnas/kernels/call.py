"""One use of a C kernel. The cost model and the code generator read this same description."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from kwsnas.graph.graph import Layer
from kwsnas.graph.operator import Parameters
from kwsnas.kernels.layout import WORD, words


@dataclass(frozen=True)
class Table:
    """A constant array whose size is known before training, and its values after."""

    dtype: type[np.integer[Any]]
    count: int
    values: Callable[[Parameters], NDArray[Any]]

    @property
    def size(self) -> int:
        return self.count * np.dtype(self.dtype).itemsize


@dataclass(frozen=True)
class Trained:
    """A single value that comes from the parameter of this name."""

    name: str
    size: int


@dataclass(frozen=True)
class Call:
    function: str
    source: str
    """The file in firmware/runtime."""
    struct: str
    fields: Mapping[str, int | Table | Trained]
    """Of the structure that describes the layer; a plain number is a uint16_t."""
    work: Mapping[str, float]
    """The counts in which the call's cycles are linear."""
    writes_words: int
    code_offset: int = 0
    """Its sums are of the codes less this, and the biases must make up for it."""
    reads_from: int = 0
    """The word of its input at which it starts."""
    is_further_part: bool = False
    """It reads what the call before it read, and writes on from where that one stopped."""
    arguments: tuple[Literal["input", "output", "skip", "state"], ...] = ("input", "output")
    """After its description."""
    state_words: int = 0
    """That last from frame to frame, and begin as zeros. With 0, "state" is the latest call's."""

    def flash_bytes(self, pointer_bytes: int) -> int:
        """The description and its tables; the code is shared between calls."""
        struct = tables = 0
        for field in self.fields.values():
            if isinstance(field, Table):
                struct += pointer_bytes
                tables += WORD * words(field.size)
            else:
                struct += field.size if isinstance(field, Trained) else 2
        return -(-struct // pointer_bytes) * pointer_bytes + tables


Kernel = Callable[[Layer], tuple[Call, ...] | None]
"""The calls that turn a layer's window into its sums, or None where the kernel does not apply."""


def function_name(operation: str, layer: Layer) -> str:
    """Weights and codes are bytes, unless the name says otherwise."""
    code_bits, weight_bits = layer.bits
    weights = "" if weight_bits in (0, 8) else weight_bits
    return f"kws_{operation}{weights}{'_wide' if code_bits == 16 else ''}"
