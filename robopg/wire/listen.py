"""Claiming an address.

gRPC reports a failed bind as a page of log with no usable cause, and replaces a Unix socket that is in use.
So each address is first tried with a plain socket.
"""

import errno
import fcntl
import os
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from robopg.errors import InputError
from robopg.wire.address import Address, TcpAddress, UnixAddress


@contextmanager
def claimed(address: Address) -> Iterator[Address]:
    """`address` as gRPC should bind it, once it is known to be free."""
    with ExitStack() as held:
        try:
            if isinstance(address, UnixAddress):
                _claim_path(address.path, held)
            else:
                address = _resolved(address)
        except (OSError, UnicodeError) as error:
            raise InputError(f"Cannot listen on {address}: {_cause(error)}.") from error
        yield address


def _resolved(address: TcpAddress) -> TcpAddress:
    """One numeric host: given a name with several, gRPC is content to bind any of them."""
    ipv6 = address.host.startswith("[")
    with socket.socket(socket.AF_INET6 if ipv6 else socket.AF_INET) as trial:
        trial.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        trial.bind((address.host.strip("[]"), address.port))
        host = trial.getsockname()[0]
    return TcpAddress(f"[{host}]" if ipv6 else host, address.port)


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
    with socket.socket(socket.AF_UNIX) as trial:
        trial.bind(str(path))
    path.unlink()


def _cause(error: Exception) -> str:
    code = getattr(error, "errno", None)
    if code in (errno.EADDRINUSE, errno.EWOULDBLOCK):
        return "it is already in use. Stop the other server, or choose another address with --listen"
    if code == errno.EADDRNOTAVAIL:
        return "that is not an address of this computer"
    return getattr(error, "strerror", None) or str(error)
