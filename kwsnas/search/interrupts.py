"""Keeps Ctrl-C and SIGTERM dependable while Ray starts and stops."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def held_back() -> Iterator[None]:
    """For a short block that must finish. A signal takes effect after it."""
    with _noted(lambda: None):
        yield


@contextmanager
def never_lost() -> Iterator[None]:
    """A signal ends the block, and takes effect even if the block swallows the exception."""

    def interrupt() -> None:
        raise KeyboardInterrupt

    with _noted(interrupt):
        yield


@contextmanager
def _noted(react: Callable[[], None]) -> Iterator[None]:
    """Also puts back any handler that the block replaces, as Ray does for SIGTERM."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    received: list[int] = []

    def note(number: int, _: FrameType | None) -> None:
        received.append(number)
        react()

    before = {number: signal.getsignal(number) for number in _SIGNALS}
    try:
        for number, handler in before.items():
            if handler is not signal.SIG_IGN:
                signal.signal(number, note)
        yield
    except SystemExit:  # what Ray's handlers make of SIGTERM
        received.append(signal.SIGTERM)
        raise
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])
