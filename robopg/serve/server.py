"""The policy server: load, listen, answer, stop."""

import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from robopg.policy import Device
from robopg.serve.catalogue import Catalogue
from robopg.serve.service import policy_service
from robopg.wire.address import parse_address
from robopg.wire.hosting import host

DEFAULT_ADDRESS = "127.0.0.1:50051"


def serve(
    policy_or_dir: str | Path,
    listen: str = DEFAULT_ADDRESS,
    device: Device = "cpu",
    *,
    seed: int | None = None,
    ready: Callable[[str], None] | None = None,
    stop: threading.Event | None = None,
) -> None:
    """Serve a policy file, or each `*.onnx` in a folder under its stem, until `stop` is set or Ctrl-C.

    `listen` is HOST:PORT, a port on loopback, or unix:PATH. Port 0 takes a free one.
    `ready` is called with the bound address, once requests are accepted.
    `seed` repeats a stochastic policy's draws, for the requests that bring no seed of their own.
    """
    with suppress(KeyboardInterrupt):
        address = parse_address(listen)
        host(policy_service(Catalogue(Path(policy_or_dir), device, seed)), address, ready, stop or threading.Event())
