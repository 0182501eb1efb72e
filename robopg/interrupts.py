"""Ctrl-C and its kin as something to look at between steps, rather than an exception in the middle of one."""

import signal
import threading
from collections.abc import Callable
from typing import Any, Self

_NAMES = ("SIGINT", "SIGTERM", "SIGHUP")


class Interrupts:
    """While open, notes the signals that ask a program to end. Off the main thread it does nothing."""

    def __init__(self, then: Callable[[str], object] = lambda _: None) -> None:
        """`then` is called with the signal's name."""
        self._then = then
        self.received: str | None = None
        self._before: dict[int, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for number in signal.Signals:
                # A hang-up that is ignored is `nohup` at work.
                if number.name in _NAMES and (number.name, signal.getsignal(number)) != ("SIGHUP", signal.SIG_IGN):
                    self._before[number] = signal.signal(number, self._note)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._before.items():
            signal.signal(number, handler)

    def _note(self, number: int, _: object) -> None:
        self.received = signal.Signals(number).name
        self._then(self.received)


def as_ctrl_c(name: str) -> None:
    """For `Interrupts`: makes every such signal unwind the stack, as Ctrl-C does."""
    raise KeyboardInterrupt(name)
