"""A serial port that never makes a tick wait."""

import errno
import os
import select
import termios
from contextlib import suppress

import serial

from robopg.arm import Arm
from robopg.bus.interface import BusError
from robopg.errors import InputError

_ADVICE = {
    errno.ENOENT: "there is no such port. Plug the adapter in, or start `robopg emulate`.",
    errno.EACCES: "permission denied. Add yourself to the group that owns it, often `dialout`.",
    errno.EAGAIN: "another program is using it.",
    errno.EBUSY: "another program is using it.",
}


class SerialPort:
    """Each write goes out whole or not at all: while the output buffer is full, new ones are dropped."""

    def __init__(self, name: str, baud: int) -> None:
        self.name, self._unsent = name, b""
        try:
            self._serial = serial.Serial(name, baud, timeout=0, exclusive=True)  # this also flushes stale input
        except (OSError, ValueError) as error:
            cause = _ADVICE.get(getattr(error, "errno", 0), f"it is not a serial port that takes {baud} baud.")
            raise InputError(f"Cannot open {name}: {cause}") from error
        with suppress(ValueError, NotImplementedError):  # only adapters with a latency timer have this mode
            self._serial.set_low_latency_mode(True)

    def read(self) -> bytes:
        try:
            return self._serial.read(1 << 14)
        except OSError as error:
            raise self._gone() from error

    def write(self, data: bytes) -> None:
        if self._unsent:
            self._push(self._unsent)
        if not self._unsent:
            self._push(data)

    def set_baud(self, baud: int) -> None:
        try:
            self._serial.baudrate = baud
        except (OSError, ValueError, termios.error) as error:
            raise BusError(f"{self.name} does not take {baud} baud.") from error

    def close(self) -> None:
        # An adapter would join half a line to whatever the next program sends.
        if self._unsent and select.select([], [self._serial], [], 0.2)[1]:
            with suppress(BusError):
                self._push(self._unsent)
        self._unsent = b""
        self._serial.close()

    def _push(self, data: bytes) -> None:
        try:
            # Not pyserial's write, which spins on a full buffer even with a timeout of zero.
            self._unsent = data[os.write(self._serial.fileno(), data) :]
        except BlockingIOError:
            pass
        except OSError as error:
            raise self._gone() from error

    def _gone(self) -> BusError:
        return BusError(f"{self.name} is gone. Check the adapter's USB cable.")


def open_serial(arm: Arm, name: str) -> SerialPort:
    assert arm.bus
    return SerialPort(name, arm.bus.baud)
