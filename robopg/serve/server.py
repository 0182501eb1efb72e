"""The policy server: load, listen, answer, drain."""

import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from robopg.arm import ArmSource, load_arm
from robopg.errors import InputError
from robopg.events import event
from robopg.policy import Device
from robopg.serve.admin import admin_service
from robopg.serve.batching import Batcher
from robopg.serve.curator import Curator
from robopg.serve.service import policy_service
from robopg.serve.shelf import Shelf
from robopg.serve.streams import Streams
from robopg.serve.tally import Tally
from robopg.serve.vetting import vetted
from robopg.serve.vitals import Vitals
from robopg.serve.watchers import Watchers
from robopg.wire.address import parse_address
from robopg.wire.credentials import credentials_for
from robopg.wire.hosting import host
from robopg.wire.rpc.roles import Role
from robopg.wire.rpc.site import Site

DEFAULT_ADDRESS = "127.0.0.1:50051"
MAX_STREAMS = 128
_SPARE_CONNECTIONS = 128


def serve(
    policy_or_dir: str | Path,
    listen: str = DEFAULT_ADDRESS,
    device: Device = "cpu",
    *,
    seed: int | None = None,
    arm: ArmSource | None = None,
    tls: str | Path | None = None,
    insecure: bool = False,
    metrics: str | None = None,
    max_streams: int = MAX_STREAMS,
    ready: Callable[[str], None] | None = None,
    stop: threading.Event | None = None,
    hurry: threading.Event | None = None,
) -> None:
    """Serve a policy file, or a folder of them as it changes, until Ctrl-C, or until `stop` is set and it has drained.

    `listen` is HOST:PORT, a port on loopback, or unix:PATH. Port 0 takes a free one. Off loopback it needs `tls`, the
    folder of a server's certificate, or else `insecure`. `metrics` is an address for Prometheus and for probes.
    `ready` is called with the bound address, once requests are accepted.
    `seed` repeats a stochastic policy's draws, for the requests that bring no seed of their own.
    `arm` tightens the limits of every policy. `hurry` cuts a drain short.
    """
    if max_streams < 1:
        raise InputError(f"max_streams is 1 or more, not {max_streams}.")
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        address = parse_address(listen)
        shelf = Shelf(partial(vetted, device=device, seed=seed, arm=None if arm is None else load_arm(arm)))
        curator = Curator(Path(policy_or_dir), shelf)
        credentials = credentials_for(tls, insecure)
        context = credentials.listening_as(Role.SERVER) if credentials else None
        # A driver has two connections: one for its stream, and one that watches for new versions.
        site = Site(context, insecure, 2 * max_streams + _SPARE_CONNECTIONS)
        catalogue, tally = curator.catalogue, None if metrics is None else Tally()
        streams, batcher = Streams(catalogue, site, max_streams), Batcher(site, tally)
        site.busy = lambda: batcher.busy() and not (hurry and hurry.is_set())
        services = {
            **policy_service(catalogue, batcher, streams, Watchers(catalogue, site, 2 * max_streams)),
            **admin_service(curator, streams, site),
        }
        if metrics is not None and tally:
            from robopg.wire.monitoring import monitoring

            site.each_beat.append(lambda: tally.keep_only(catalogue.in_memory))
            metrics = stack.enter_context(
                monitoring(Vitals(site, catalogue, shelf, streams, tally, credentials), metrics)
            )

        def begin(bound: str) -> None:
            event("listening", f"Listening on {bound}", address=bound, tls=bool(credentials))
            if metrics:
                event("monitoring", f"Metrics on http://{metrics}/metrics", address=metrics)
            done = threading.Event()
            watcher = threading.Thread(target=curator.watch, args=[done], name="curator", daemon=True)
            watcher.start()
            stack.callback(watcher.join, 1.0)  # no longer: it may be waiting for a disk that has gone
            stack.callback(done.set)
            if ready:
                ready(bound)

        host(services, address, begin, stop or threading.Event(), site)
