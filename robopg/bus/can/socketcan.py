"""SocketCAN: a CAN interface of the Linux kernel, such as can0."""

import errno
import socket
import struct
from collections import deque
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from itertools import islice
from pathlib import Path

from robopg.bus.can.link import Frame
from robopg.bus.interface import BusError
from robopg.errors import InputError

_CLASSIC, _FD = struct.Struct("=IBB2x8s"), struct.Struct("=IBB2x64s")
"""`can_frame` and `canfd_frame`: id, length, flags and data. Only their size tells them apart."""
_SWITCH_RATE, _IS_FD = 0x01, 0x04
_MOST_AT_ONCE = 1024
_ADVICE = {
    errno.EAFNOSUPPORT: "this system has no SocketCAN. Use an SLCAN adapter's serial port.",
    errno.ENODEV: "there is no such CAN interface. `ip link show type can` lists them.",
    errno.EADDRINUSE: "another robopg is using it.",
}


def encode_frame(frame: Frame) -> bytes:
    layout, flags = (_FD, _SWITCH_RATE | _IS_FD) if frame.fd else (_CLASSIC, 0)
    return layout.pack(frame.id, len(frame.data), flags, frame.data)


def decode_frame(packet: bytes) -> Frame | None:
    """None for all but data frames of 8 bytes with an 11-bit id. Extended, remote and error frames set higher bits."""
    if len(packet) not in (_CLASSIC.size, _FD.size):
        return None
    id, length, _, data = _CLASSIC.unpack_from(packet)
    return Frame(id, data, len(packet) == _FD.size) if id <= 0x7FF and length == 8 else None


def names_an_interface(name: str) -> bool:
    return (
        "/" not in name and not Path(name).exists() and ("can" in name or name in dict(socket.if_nameindex()).values())
    )


class CanSocket:
    """A `Port` on which each read or write is one frame. It closes the sockets that it is given."""

    def __init__(self, name: str, frames: socket.socket, lock: socket.socket) -> None:
        self.name, self._socket, self._lock = name, frames, lock
        self._unsent: deque[bytes] = deque()
        frames.setblocking(False)

    @property
    def full(self) -> bool:
        """Whether frames still wait for room in the interface's queue, which by default holds only ten."""
        self._flush()
        return bool(self._unsent)

    def read(self) -> bytes:
        self._flush()
        try:
            return self._socket.recv(_FD.size + 1)
        except BlockingIOError:
            return b""
        except OSError as error:
            raise self._failed(error) from error

    def write(self, data: bytes) -> None:
        self._unsent.append(data)
        self._flush()

    def set_baud(self, baud: int) -> None:
        raise BusError(f"The bit rate of {self.name} is set with `ip link`.")

    def close(self) -> None:
        with suppress(BusError):
            self._flush()
        self._socket.close()
        self._lock.close()

    def _flush(self) -> None:
        try:
            while self._unsent:
                self._socket.send(self._unsent[0])
                self._unsent.popleft()
        except OSError as error:
            if error.errno not in (errno.EAGAIN, errno.ENOBUFS):
                self._unsent.clear()
                raise self._failed(error) from error

    def _failed(self, error: OSError) -> BusError:
        if error.errno == errno.ENETDOWN:
            return BusError(
                f"{self.name} is down. Run: sudo ip link set {self.name} up type can bitrate 1000000 "
                "dbitrate 5000000 fd on (for classic CAN, stop before dbitrate)."
            )
        return BusError(f"{self.name} is gone: {error.strerror}. Check the adapter's cable.")


def open_can_socket(name: str) -> CanSocket:
    with ExitStack() as on_failure:
        try:
            # The kernel lets any number of programs share an interface. An abstract name is a lock that dies with us.
            lock = on_failure.enter_context(socket.socket(socket.AF_UNIX))
            lock.bind(f"\0robopg/{name}")
            frames = on_failure.enter_context(socket.socket(socket.AF_CAN, socket.SOCK_RAW, socket.CAN_RAW))
            frames.setsockopt(socket.SOL_CAN_RAW, socket.CAN_RAW_FD_FRAMES, 1)
            frames.bind((name,))
        except (OSError, AttributeError) as error:  # Python has no AF_CAN away from Linux
            cause = _ADVICE.get(getattr(error, "errno", errno.EAFNOSUPPORT), f"{error}.")
            raise InputError(f"Cannot open {name}: {cause}") from error
        on_failure.pop_all()
    return CanSocket(name, frames, lock)


class SocketCan:
    """A `CanLink`. Each batch goes out whole or not at all: while an earlier one waits, new ones are dropped."""

    def __init__(self, port: CanSocket) -> None:
        self.name, self._port = port.name, port

    def start(self) -> None:
        """The system has set the bit rates, which takes privileges."""

    def send(self, frames: Iterable[Frame]) -> None:
        if not self._port.full:
            for frame in frames:
                self._port.write(encode_frame(frame))

    def receive(self) -> list[Frame]:
        return [
            frame for packet in islice(iter(self._port.read, b""), _MOST_AT_ONCE) if (frame := decode_frame(packet))
        ]

    def close(self) -> None:
        self._port.close()
