"""Which kernels each core may use for the sums of a layer."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial

from kwsnas.graph.graph import Layer
from kwsnas.kernels.call import Call, Kernel
from kwsnas.kernels.channelwise import depthwise, total
from kwsnas.kernels.dense import dense, dense_dsp, dense_pairs, dense_tiles, dense_vector
from kwsnas.kernels.sparse import sparse
from kwsnas.spec.cores import Core, InstructionSet

_SPARSE, _SPARSE_DSP = partial(sparse, dsp=False), partial(sparse, dsp=True)
_DEPTHWISE, _DEPTHWISE_DSP, _DEPTHWISE_VECTOR = (
    partial(depthwise, function=f"kws_depthwise{kind}") for kind in ("", "_dsp", "_vector")
)
_TUNED: Mapping[InstructionSet, tuple[Kernel, ...]] = {
    InstructionSet.ARMV6M: (dense, _SPARSE, _DEPTHWISE),
    InstructionSet.DSP: (dense_dsp, dense_pairs, dense_tiles, _SPARSE_DSP, _DEPTHWISE_DSP),
    InstructionSet.HELIUM: (dense_vector, _SPARSE_DSP, _DEPTHWISE_VECTOR),
    InstructionSet.NEON: (dense_vector, _SPARSE, _DEPTHWISE_VECTOR),
}
KERNELS: Mapping[Core, tuple[Kernel, ...]] = {
    core: (*_TUNED[core.instruction_set], total) for core in Core
}


def options(layer: Layer, kernels: Iterable[Kernel]) -> Iterator[tuple[Call, ...]]:
    for kernel in kernels:
        # Wide rescaling rounds before the biases could make up for an offset in the codes.
        if (calls := kernel(layer)) and not (layer.is_wide and calls[-1].code_offset):
            yield calls
