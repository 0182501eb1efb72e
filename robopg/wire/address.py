"""Where a server is, as a user writes it."""

import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from robopg.errors import InputError

_HOST_AND_PORT = re.compile(r"(?:(?P<host>[\w.-]*|\[[0-9a-f:.]+\]):)?(?P<port>\d{1,5})", re.ASCII | re.IGNORECASE)


class TcpAddress(NamedTuple):
    host: str
    """An IPv6 host is in brackets."""
    port: int

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"

    @property
    def target(self) -> str:
        return str(self)


class UnixAddress(NamedTuple):
    path: Path

    def __str__(self) -> str:
        return f"unix:{self.path}"

    @property
    def target(self) -> str:
        """gRPC reads an address as a URI."""
        return f"unix:{quote(bytes(self.path))}"


Address = TcpAddress | UnixAddress


def parse_address(text: str) -> Address:
    """A port with no host is on loopback."""
    if text.startswith("unix:"):
        if (path := text.removeprefix("unix:").removeprefix("//")) and path.isprintable():
            return UnixAddress(Path(path))
    elif (match := _HOST_AND_PORT.fullmatch(text)) and int(match["port"]) < 2**16:
        return TcpAddress(match["host"] or "127.0.0.1", int(match["port"]))
    raise InputError(f"{text!r:.80} is not an address: use HOST:PORT, PORT or unix:PATH, with a port up to 65535.")
