"""Claiming an address."""

import errno
import fcntl
import os
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from robopg.errors import InputError
from robopg.wire.address import Address, TcpAddress, UnixAddress, is_loopback


@contextmanager
def listening(address: Address, anywhere: bool, flag: str = "--listen") -> Iterator[tuple[socket.socket, Address]]:
    """A listening socket, and its address with a numeric host and the port that it got. Only with `anywhere` may it
    be off loopback."""
    with ExitStack() as held:
        try:
            if isinstance(address, UnixAddress):
                _claim_path(address.path, held)
                listener = held.enter_context(socket.socket(socket.AF_UNIX))
                listener.bind(str(address.path))
                held.callback(address.path.absolute().unlink, missing_ok=True)
            else:
                ipv6 = address.host.startswith("[")
                listener = held.enter_context(socket.socket(socket.AF_INET6 if ipv6 else socket.AF_INET))
                listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                listener.bind((address.host.strip("[]"), address.port))
                host, port, *_ = listener.getsockname()
                if not (anywhere or is_loopback(host)):
                    raise InputError(
                        f"Other computers can reach {address}, so it needs --tls DIR: make that with robopg certs. "
                        "On a network that you trust with your arms, --insecure does without."
                    )
                address = TcpAddress(f"[{host}]" if ipv6 else host, port)
            listener.listen()
        except (OSError, UnicodeError) as error:
            raise InputError(f"Cannot listen on {address}: {_cause(error, flag)}.") from error
        yield listener, address


def _claim_path(path: Path, held: ExitStack) -> None:
    # The lock file stays: if it were removed, two later servers could each lock a file of that name.
    lock = held.enter_context(Path(f"{path}.lock").open("ab"))  # noqa: SIM115
    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    if path.is_socket():
        with socket.socket(socket.AF_UNIX) as probe:
            probe.setblocking(False)
            if probe.connect_ex(str(path)) != errno.ECONNREFUSED:
                raise OSError(errno.EADDRINUSE, os.strerror(errno.EADDRINUSE))
        path.unlink()  # left by a server that was killed
    elif path.exists():
        raise OSError("something that is not a socket has that name")


def _cause(error: Exception, flag: str) -> str:
    code = getattr(error, "errno", None)
    if code in (errno.EADDRINUSE, errno.EWOULDBLOCK):
        return f"it is already in use. Stop the other server, or choose another address with {flag}"
    if code == errno.EADDRNOTAVAIL:
        return "that is not an address of this computer"
    return getattr(error, "strerror", None) or str(error)
