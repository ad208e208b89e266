"""Hands values from one thread to a slower one, which needs only the newest."""

import threading
from typing import Generic, TypeVar

_Value = TypeVar("_Value")


class Mailbox(Generic[_Value]):
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._value: _Value | None = None
        self._is_closed = False

    def put(self, value: _Value | None, is_last: bool = False) -> None:
        with self._changed:
            if not self._is_closed:
                self._value, self._is_closed = value, is_last
                self._changed.notify()

    def put_back(self, value: _Value) -> None:
        """To be taken again, unless there is a newer one or it was the last."""
        with self._changed:
            if self._value is None:
                self.put(value)

    def close(self) -> None:
        self.put(None, is_last=True)

    def take(self) -> _Value | None:
        """None once the last has been taken."""
        with self._changed:
            self._changed.wait_for(lambda: self._value is not None or self._is_closed)
            value, self._value = self._value, None
            return value

    def rest(self, seconds: float) -> None:
        """Cut short by the last value."""
        with self._changed:
            self._changed.wait_for(lambda: self._is_closed, seconds)
