"""A pseudo-terminal that hosts open as a serial port."""

import os
import select
import termios
import tty
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from robopg.errors import InputError

_SPEEDS = {getattr(termios, name): int(name[1:]) for name in dir(termios) if name[0] == "B" and name[1:].isdigit()}
_UNSET, _SPEED = termios.B50, 5


class Terminal:
    def __init__(self, descriptor: int, hosts: int) -> None:
        self._descriptor, self._hosts = descriptor, hosts

    def baud(self, usual: int) -> int:
        """The speed that the host has set, or `usual` if it has set none. Speeds that have no name in termios cannot
        be told apart, so each counts as `usual` if that is one of them, and otherwise as 0."""
        code = termios.tcgetattr(self._hosts)[_SPEED]
        return usual if code == _UNSET else _SPEEDS.get(code, 0 if usual in _SPEEDS.values() else usual)

    def read(self, timeout: float) -> bytes:
        """Wait up to `timeout` for the host, and return all that it has sent. One read gives at most 4 KiB."""
        select.select([self._descriptor], [], [], max(timeout, 0.0))
        data = b""
        with suppress(BlockingIOError):
            for _ in range(16):
                data += os.read(self._descriptor, 4096)
        return data

    def write(self, data: bytes) -> None:
        """Like an adapter, it loses what a host that does not read has left no room for."""
        with suppress(BlockingIOError):
            os.write(self._descriptor, data)


@contextmanager
def linked_terminal(link: Path) -> Iterator[Terminal]:
    with ExitStack() as stack:
        ours, hosts = os.openpty()
        stack.callback(os.close, ours)
        # Held open here, the host's end outlives each host that closes it.
        stack.callback(os.close, hosts)
        tty.setraw(hosts)
        settings = termios.tcgetattr(hosts)
        settings[_SPEED - 1] = settings[_SPEED] = _UNSET
        termios.tcsetattr(hosts, termios.TCSANOW, settings)
        os.set_blocking(ours, False)
        device = Path(os.ttyname(hosts))
        stack.callback(_unlink, link, device)
        _link(link, device)
        yield Terminal(ours, hosts)


def _link(link: Path, device: Path) -> None:
    try:
        if link.is_symlink():
            target = link.readlink()
            # A killed emulator's link leads to a terminal that is gone, or whose number is now ours.
            if target == device or (target.parent == device.parent and not target.exists()):
                link.unlink()
        link.symlink_to(device)
    except FileExistsError:
        raise InputError(f"{link} exists, and may be another emulator's. Remove it, or choose another link.") from None
    except OSError as error:
        raise InputError(f"Cannot make the link {link}: {error.strerror}.") from error


def _unlink(link: Path, device: Path) -> None:
    with suppress(OSError):
        if link.readlink() == device:
            link.unlink()
