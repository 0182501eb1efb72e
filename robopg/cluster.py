"""A Dask cluster to run jobs on: processes of this computer, or someone's scheduler."""

import os
import pkgutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.machinery import ModuleSpec
from tempfile import TemporaryDirectory
from unittest.mock import patch

import dask
from dask.system import CPU_COUNT
from dask.utils import parse_timedelta
from distributed import Client, LocalCluster, Security

from robopg import __version__
from robopg.errors import InputError, RobopgError
from robopg.wire.address import TcpAddress, is_loopback, parse_address

_MOST_WORKERS = 256
_NO_PAGES = {"distributed.scheduler.http.routes": (), "distributed.worker.http.routes": ()}
_OWN_GROUP = "import os\nos.setpgrp()\n"
"""So that Ctrl-C reaches the caller alone. A worker ends with the caller all the same."""


@contextmanager
def connected(address: str | None, workers: int | None = None, insecure: bool = False) -> Iterator[Client]:
    """A client of the scheduler at `address`, which has a worker, and this version of robopg throughout.

    With no address, of `workers` new processes with a thread each: by default, one for each core.
    Off loopback it takes TLS, or else `insecure`.
    """
    if workers is not None and address is not None:
        raise InputError("workers counts processes on this computer, and a cluster has its own. Give one of the two.")
    if workers is not None and not 1 <= workers <= _MOST_WORKERS:
        raise InputError(f"workers must be 1 to {_MOST_WORKERS}; got {workers}.")
    with ExitStack() as stack:
        yield (
            _local(workers or CPU_COUNT, stack) if address is None else _remote(scheduler_url(address, insecure), stack)
        )


def check_versions(client: Client) -> None:
    """Of the workers, and of the scheduler, which unpickles each job too."""
    ask = pkgutil.resolve_name, "robopg:__version__"  # a function that every Python has
    found = {f"The worker at {where}": answer for where, answer in client.run(*ask, on_error="return").items()}
    try:
        found["The scheduler"] = client.run_on_scheduler(*ask)
    except ImportError as error:
        found["The scheduler"] = error
    for who, answer in found.items():
        if answer != __version__ and not isinstance(answer, OSError):  # that one has only left
            has = f"robopg {answer}" if isinstance(answer, str) else f"no robopg ({answer})"
            raise RobopgError(f"{who} has {has}. Install robopg {__version__} there, as here, and start it again.")


def _local(workers: int, stack: ExitStack) -> Client:
    """Dask runs whatever it is sent, so throwaway TLS keys keep this computer's other users out."""
    stack.enter_context(dask.config.set(_NO_PAGES))
    stack.enter_context(patch.dict(os.environ))  # Dask sets its workers' variables in this process, for good
    # Under this name, multiprocessing does not run the caller's script again in each worker.
    stack.enter_context(patch.object(sys.modules["__main__"], "__spec__", ModuleSpec("__main__", None), create=True))
    cluster = LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        security=True,
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # it listens even with no dashboard
        memory_limit=0,
        local_directory=stack.enter_context(TemporaryDirectory(prefix="robopg-", ignore_cleanup_errors=True)),
        preload=[_OWN_GROUP],
        silence_logs="CRITICAL",
    )
    return stack.enter_context(Client(stack.enter_context(cluster), set_as_default=False))


def _remote(url: str, stack: ExitStack) -> Client:
    patience = parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
    try:
        client = stack.enter_context(Client(url, timeout=patience, security=_security(url), set_as_default=False))
    except (OSError, ImportError) as error:
        cause = str(error.__cause__ or error).rpartition(">: ")[2] or "it did not reply"
        raise RobopgError(f"No Dask scheduler answered at {url}: {cause}.") from error
    try:
        client.wait_for_workers(1, timeout=patience)
    except TimeoutError as error:
        raise RobopgError(f"No worker joined {url} in {patience:g} s. Start one with: dask worker {url}") from error
    check_versions(client)
    return client


def _security(url: str) -> Security:
    security = Security()
    try:
        has_keys = security.get_connection_args("client")["ssl_context"] is not None
    except OSError as error:
        raise InputError(f"Cannot load the files in Dask's setting distributed.comm.tls: {error}.") from error
    if url.startswith("tls:") and not has_keys:
        raise InputError(f"{url} needs Dask's settings distributed.comm.tls.ca-file, .client.cert and .client.key.")
    if url.startswith("tcp:") and security.require_encryption:
        raise InputError(f"Dask is set to require encryption, so use tls:// in place of {url}.")
    return security


def scheduler_url(address: str, insecure: bool) -> str:
    """Whoever answers in the clear could run code in this process, since Dask unpickles what it gets."""
    scheme, _, place = address.strip().rstrip("/").rpartition("://")
    try:
        parsed = parse_address(place)
    except InputError:
        parsed = None
    if not isinstance(parsed, TcpAddress) or scheme.lower() not in ("", "tcp", "tls"):
        raise InputError(f"{address!r:.80} is not a Dask scheduler's address: use tcp://HOST:PORT or tls://HOST:PORT.")
    with suppress(ValueError):  # any other name may be another computer's
        insecure = insecure or parsed.host.lower() == "localhost" or is_loopback(parsed.host.strip("[]"))
    if scheme.lower() == "tcp" and not insecure:
        raise InputError(f"tcp://{parsed} has no TLS, and Dask runs what it is sent. Use tls://, or else --insecure.")
    return f"{scheme.lower() or ('tcp' if insecure else 'tls')}://{parsed}"
