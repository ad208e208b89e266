"""The size of a call's tables, and how often it reads them."""

from kwsnas.kernels.call import Call, Table
from kwsnas.kernels.layout import WORD, words

# The spotter's state follows the tables, and starts with a 64-bit count.
SRAM_ALIGNMENT = 8


def table_bytes(call: Call) -> int:
    """Each table is padded to whole words."""
    return WORD * sum([words(each.size) for each in call.fields.values() if type(each) is Table])


def passes(call: Call) -> float:
    """Kernels read their tables once for each position, or for each tile of positions."""
    return call.work.get("tiles" if call.function == "kws_dense_tiles" else "positions", 1)
