"""Estimates TFLite Micro's arena without running it, so that every machine writes the same."""

from typing import NamedTuple

from kwsnas.plan.memory import Buffer, lay_out
from kwsnas.tflite.flatbuffer import ALIGNMENT
from kwsnas.tflite.network import CONV_2D, DEPTHWISE_CONV_2D, Network, Operation

# Its own records, with 64-bit pointers, rounded up from what the tflite-micro package takes.
_FIXED_BYTES = 1024
_TENSOR_BYTES = 24
_OPERATION_BYTES = 208
_INPUT_OR_OUTPUT_BYTES = 96
_CHANNEL_BYTES = 8
_PLANNING_BYTES_A_TENSOR = 48

_HELIUM_CHANNELS_AT_ONCE = 124


class Arena(NamedTuple):
    reference_bytes: int
    scratch_bytes: int
    """What CMSIS-NN's kernels may ask for besides, by the sizes in their source."""
    helium_scratch_bytes: int


def estimated_arena(network: Network) -> Arena:
    filters = [each for each in network.operations if each.kind in (CONV_2D, DEPTHWISE_CONV_2D)]
    tensors = len(network.tensors)
    lasting = (
        _FIXED_BYTES
        + _TENSOR_BYTES * tensors
        + _OPERATION_BYTES * len(network.operations)
        + _INPUT_OR_OUTPUT_BYTES * 2 * len(network.inputs)
        + _CHANNEL_BYTES * sum(each.output.shape[-1] for each in filters)
    )
    # Its planner works in the memory that the activations get afterwards.
    passing = max(_activation_bytes(network), _PLANNING_BYTES_A_TENSOR * tensors)
    scratch = (max(each) for each in zip(*map(_scratch_bytes, filters), strict=True))
    return Arena(*(ALIGNMENT * _units(each) for each in (lasting + passing, *scratch)))


def _activation_bytes(network: Network) -> int:
    """It lays them out as kwsnas does. Inputs count as lasting the whole step."""
    end = len(network.operations)
    buffers = {tensor: Buffer(_units(tensor.size), 0, end) for tensor in network.inputs}
    for time, operation in enumerate(network.operations):
        last_use = end if operation.output in network.outputs else time
        buffers[operation.output] = Buffer(_units(operation.output.size), time, last_use)
        for buffer in filter(None, map(buffers.get, operation.inputs)):
            buffer.last_use = max(buffer.last_use, time)
    return ALIGNMENT * lay_out(Buffer(0, 0, 0), list(buffers.values()))


def _scratch_bytes(operation: Operation) -> tuple[int, int]:
    """Without Helium, and with it."""
    _, frames, positions, channels = operation.inputs[1].shape
    taps = frames * positions
    if operation.kind == CONV_2D:
        both = 4 * ALIGNMENT * _units(taps * channels)
        return both, both
    return 2 * taps * channels, 4 * taps * _HELIUM_CHANNELS_AT_ONCE


def _units(size: int) -> int:
    return -(-size // ALIGNMENT)
