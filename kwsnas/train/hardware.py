"""What training runs on. Scoring and export never depend on it: they take the integers."""

import ctypes
import platform
from typing import Any

import torch
from numpy.typing import NDArray

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # mallopt's names for them


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def tensor(array: NDArray[Any]) -> torch.Tensor:
    return torch.as_tensor(array, device=device())


def free_bytes_by_card() -> list[int]:
    count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    try:
        return [torch.cuda.mem_get_info(card)[0] for card in range(count)]
    except RuntimeError:  # a card too full even to answer
        return []


def prepare() -> None:
    torch.set_num_threads(1)  # trials run side by side, one a core
    if platform.libc_ver()[0] == "glibc":
        # Or each step would hand its tensors' pages back to the system, and fault them in again.
        set_option = ctypes.CDLL(None).mallopt
        set_option(_TRIM_THRESHOLD, 256 * 2**20)
        set_option(_MMAP_THRESHOLD, 32 * 2**20)
