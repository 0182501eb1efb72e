"""serve, status, rollback and certs."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from robopg.cli.output import Json, show
from robopg.cli.reporting import Insecure, LogFormat, Metrics, Tls, reporting

_ADDRESS = "127.0.0.1:50051"
Server = Annotated[str, Option(metavar="ADDR")]


def serve(
    policy: Annotated[Path, Argument(metavar="POLICY_OR_DIR", help="A policy file, or a folder of them.")],
    listen: Annotated[str, Option(metavar="ADDR", help="HOST:PORT, PORT or unix:PATH.")] = _ADDRESS,
    device: Annotated[Literal["cpu", "cuda"], Option(help="cuda needs onnxruntime-gpu.")] = "cpu",
    seed: Annotated[int | None, Option(min=0, help="Repeats a stochastic policy's draws.")] = None,
    arm: Annotated[str | None, Option("--arm", metavar="ARM", help="Keep every client to this arm's limits.")] = None,
    max_streams: Annotated[int, Option(min=1, metavar="N", help="Arms beyond this are refused.")] = 128,
    tls: Tls = None,
    insecure: Insecure = False,
    metrics: Metrics = None,
    log_format: LogFormat = "text",
) -> None:
    """Serve actions over gRPC. Ctrl-C or SIGTERM drains, and a second one stops at once."""
    import threading

    from robopg.interpreter import responsive_interpreter
    from robopg.interrupts import Interrupts
    from robopg.serve import serve

    stop, hurry = threading.Event(), threading.Event()
    with (
        reporting(log_format),
        responsive_interpreter(),
        Interrupts(lambda _: (hurry if stop.is_set() else stop).set()),
    ):
        serve(
            policy,
            listen,
            device,
            seed=seed,
            arm=arm,
            tls=tls,
            insecure=insecure,
            metrics=metrics,
            max_streams=max_streams,
            stop=stop,
            hurry=hurry,
        )


def status(server: Server = _ADDRESS, tls: Tls = None, as_json: Json = False) -> None:
    """Show a server's policies and versions, and who is connected."""
    from robopg.wire.client import Client

    with Client(server, tls=tls) as client:
        found = client.status()
    result = found._asdict()
    if as_json:
        result |= {name: [each._asdict() for each in result[name]] for name in ("policies", "clients")}
    else:
        result["policies"] = [
            f"{it.name} {it.version}, {it.state}. {it.problem or f'{it.digest[:12]}, streams: {it.streams}'}"
            for it in found.policies
        ]
        result["clients"] = [
            f"{it.address} {it.name}".rstrip()
            + (f" on {it.policy} {it.version}" if it.policy else "")
            + f", {it.requests:,} requests in {it.seconds_connected:,} s"
            for it in found.clients
        ]
    show(result, as_json)


def rollback(
    name: Annotated[str, Argument(metavar="NAME", help="A policy's name.")],
    to: Annotated[str | None, Option(metavar="VERSION", help="By default, the one before the current one.")] = None,
    server: Server = _ADDRESS,
    tls: Tls = None,
    as_json: Json = False,
) -> None:
    """Make an earlier version of a policy the current one. Each arm takes it when its episode ends."""
    from robopg.wire.client import Client

    with Client(server, tls=tls) as client:
        now = client.rollback(name, to)
    show({"name": now.name, "version": now.version, "digest": now.digest}, as_json)


def certs(
    out: Annotated[Path, Option(metavar="DIR", help="Gets the authority, and a folder for each certificate.")],
    hosts: Annotated[
        list[str] | None,
        Option("--host", metavar="NAME", help="How clients reach the server; by default, this computer. Repeatable."),
    ] = None,
    name: Annotated[str | None, Option(help="Add just this certificate, to the authority that is there.")] = None,
    role: Annotated[
        Literal["server", "driver", "operator", "admin"] | None, Option(help="Of the added one; by default driver.")
    ] = None,
    days: Annotated[int, Option(help="Until it expires.")] = 730,
    as_json: Json = False,
) -> None:
    """Make an authority, and certificates for a server, a driver and an admin."""
    from robopg.wire.certificates import make_certificates

    named = [host for text in hosts or () for host in text.replace(",", " ").split()]
    show({"folders": make_certificates(out, named, name=name, role=role, days=days)}, as_json)
