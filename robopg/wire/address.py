"""Where a server is, as a user writes it."""

import ipaddress
import re
import socket
import sys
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
        connected.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        if sys.platform == "linux":  # an idle connection to a computer that has lost power ends in 11 s, not hours
            for option, value in {socket.TCP_KEEPIDLE: 5, socket.TCP_KEEPINTVL: 2, socket.TCP_KEEPCNT: 3}.items():
                connected.setsockopt(socket.IPPROTO_TCP, option, value)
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


def is_loopback(host: str) -> bool:
    """Of a numeric address, as a socket gives it."""
    number = ipaddress.ip_address(host)
    return bool((getattr(number, "ipv4_mapped", None) or number).is_loopback)


def parse_address(text: str) -> Address:
    """A port with no host is on loopback."""
    if text.startswith("unix:"):
        if (path := text.removeprefix("unix:").removeprefix("//")) and path.isprintable():
            return UnixAddress(Path(path))
    elif (match := _HOST_AND_PORT.fullmatch(text)) and int(match["port"]) < 2**16:
        return TcpAddress(match["host"] or "127.0.0.1", int(match["port"]))
    raise InputError(f"{text!r:.80} is not an address: use HOST:PORT, PORT or unix:PATH, with a port up to 65535.")
