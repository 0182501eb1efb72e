"""serve."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from robopg.cli.output import say


def serve(
    policy: Annotated[Path, Argument(metavar="POLICY_OR_DIR", help="A policy file, or a folder of them.")],
    listen: Annotated[str, Option(metavar="ADDR", help="HOST:PORT, PORT or unix:PATH.")] = "127.0.0.1:50051",
    device: Annotated[Literal["cpu", "cuda"], Option(help="cuda needs onnxruntime-gpu.")] = "cpu",
    seed: Annotated[int | None, Option(min=0, help="Repeats a stochastic policy's draws.")] = None,
) -> None:
    """Serve actions over gRPC, until Ctrl-C."""
    import threading

    from robopg.interrupts import Interrupts
    from robopg.serve import serve

    stop = threading.Event()
    with Interrupts(lambda _: stop.set()):
        serve(policy, listen, device, seed=seed, ready=lambda address: say(f"Listening on {address}"), stop=stop)
