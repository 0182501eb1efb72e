"""Where a server is, as a user writes it."""

import re
import socket
from pathlib import Path
from typing import NamedTuple

from robopg.errors import InputError

_HOST_AND_PORT = re.compile(r"(?:(?P<host>[\w.-]*|\[[0-9a-f:.]+\]):)?(?P<port>\d{1,5})", re.ASCII | re.IGNORECASE)


class TcpAddress(NamedTuple):
    host: str
    """An IPv6 host is in brackets."""
    port: int

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"

    def connect(self, timeout: float) -> socket.socket:
        connected = socket.create_connection((self.host.strip("[]"), self.port), timeout)
        connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connected


class UnixAddress(NamedTuple):
    path: Path

    def __str__(self) -> str:
        return f"unix:{self.path}"

    def connect(self, timeout: float) -> socket.socket:
        with socket.socket(socket.AF_UNIX) as attempt:
            attempt.settimeout(timeout)
            attempt.connect(str(self.path))
            return attempt.dup()


Address = TcpAddress | UnixAddress


def parse_address(text: str) -> Address:
    """A port with no host is on loopback."""
    if text.startswith("unix:"):
        if (path := text.removeprefix("unix:").removeprefix("//")) and path.isprintable():
            return UnixAddress(Path(path))
    elif (match := _HOST_AND_PORT.fullmatch(text)) and int(match["port"]) < 2**16:
        return TcpAddress(match["host"] or "127.0.0.1", int(match["port"]))
    raise InputError(f"{text!r:.80} is not an address: use HOST:PORT, PORT or unix:PATH, with a port up to 65535.")
