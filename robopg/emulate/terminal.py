"""A pseudo-terminal that hosts open as a serial port."""

import os
import select
import tty
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from robopg.errors import InputError


class Terminal:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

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
        os.set_blocking(ours, False)
        device = Path(os.ttyname(hosts))
        stack.callback(_unlink, link, device)
        _link(link, device)
        yield Terminal(ours)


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
