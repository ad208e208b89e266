"""Which kernels each core may use for the sums of a layer."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial

from kwsnas.graph.graph import Layer
from kwsnas.kernels import attention, channelwise, dense, recurrence, sparse
from kwsnas.kernels.call import Call, Kernel
from kwsnas.spec.cores import Core, InstructionSet


def _for_wide_layers(kernel: Kernel, layer: Layer) -> tuple[Call, ...] | None:
    return kernel(layer) if layer.is_wide else None


def _sparse(dsp: bool) -> tuple[Kernel, ...]:
    return partial(sparse.input_blocks, dsp=dsp), partial(sparse.output_blocks4, dsp=dsp)


_DEPTHWISE, _DEPTHWISE_DSP = (
    partial(channelwise.depthwise, function=name) for name in ("kws_depthwise", "kws_depthwise_dsp")
)
_DSP = (dense.dense_dsp, dense.dense4_dsp, _DEPTHWISE_DSP)
_VECTOR = (dense.dense_vector, channelwise.depthwise_vector)
_VECTOR_OR_WIDE: tuple[Kernel, ...] = (
    *_VECTOR,
    *(partial(_for_wide_layers, kernel) for kernel in _DSP),
)
_TUNED: Mapping[InstructionSet, tuple[Kernel, ...]] = {
    InstructionSet.ARMV6M: (dense.dense, dense.dense4, _DEPTHWISE, *_sparse(dsp=False)),
    InstructionSet.DSP: (*_DSP, dense.dense_pairs, dense.dense_tiles, *_sparse(dsp=True)),
    InstructionSet.HELIUM: (*_VECTOR_OR_WIDE, *_sparse(dsp=True)),
    InstructionSet.NEON: (*_VECTOR_OR_WIDE, *_sparse(dsp=False)),
}
# The C of these chooses its own instructions.
_FOR_ALL = (
    sparse.output_blocks,
    sparse.singles,
    dense.dense_wide,
    channelwise.depthwise_mixed,
    channelwise.total,
    channelwise.spread,
    attention.norm,
    attention.attend,
    recurrence.recall,
    recurrence.cell,
)
KERNELS: Mapping[Core, tuple[Kernel, ...]] = {
    core: (*_TUNED[core.instruction_set], *_FOR_ALL) for core in Core
}


def options(layer: Layer, kernels: Iterable[Kernel]) -> Iterator[tuple[Call, ...]]:
    for kernel in kernels:
        # Wide rescaling rounds before the biases could make up for an offset in the codes.
        if (calls := kernel(layer)) and not (layer.is_wide and calls[-1].code_offset):
            yield calls
