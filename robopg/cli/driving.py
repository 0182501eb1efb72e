"""drive."""

import re
import sys
from collections.abc import Container
from contextlib import closing, nullcontext, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

from robopg.cli.output import ArmName, Json, Seed, say, show
from robopg.cli.reporting import Insecure, LogFormat, Metrics, Tls, reporting
from robopg.errors import InputError, RobopgError
from robopg.events import event

JOBS_ADDRESS = "127.0.0.1:50052"


def drive(
    arm: ArmName,
    port: Annotated[str, Option(metavar="PATH", help="The serial port, or a SocketCAN interface such as can0.")],
    server: Annotated[list[str] | None, Option(metavar="ADDR", help="A policy server. Repeat it to fail over.")] = None,
    policy: Annotated[
        str | None, Option(metavar="FILE", help="A policy to run here; with --server, the name of one of its own.")
    ] = None,
    episodes: Annotated[int | None, Option(help="By default one for each --goal, or else one.")] = None,
    goals: Annotated[
        list[str] | None, Option("--goal", metavar="X,Y,Z", help="In metres. May be repeated. By default, random.")
    ] = None,
    wait: Annotated[bool, Option("--wait", help="Hold, and take goals over gRPC until told to park.")] = False,
    listen: Annotated[str, Option(metavar="ADDR", help="Where to take goals with --wait, and inputs.")] = JOBS_ADDRESS,
    log: Annotated[Path | None, Option(metavar="DIR", help="Record an MCAP file in this folder.")] = None,
    speed: Annotated[float, Option(help="The share of the speed limits to use; 0.25 for a first run.")] = 1.0,
    dry_run: Annotated[bool, Option("--dry-run", help="Show what would be sent, with torque left off.")] = False,
    excite: Annotated[bool, Option("--excite", help="With no policy, record a motion for robopg fit.")] = False,
    seconds: Annotated[float | None, Option(help="How long --excite moves the arm; 120 by default.")] = None,
    seed: Seed = 0,
    yes: Annotated[bool, Option("--yes", help="Do not ask before torque goes on.")] = False,
    tls: Tls = None,
    insecure: Insecure = False,
    metrics: Metrics = None,
    log_format: LogFormat = "text",
    as_json: Json = False,
) -> None:
    """Drive an arm: torque on, home, the episodes, park. Ctrl-C or a fault leaves it holding."""
    from robopg.cli.live import watching
    from robopg.drive import Driver

    if seconds is not None and not excite:
        raise InputError("--seconds is for --excite. A drive with a policy takes --episodes.")
    with reporting(log_format, left_out=("state", "episode")):  # `watching` shows those
        points = [parse_goal(text) for text in goals or ()]
        driver = Driver(
            arm,
            port,
            server=server,
            policy=policy,
            log=log,
            speed=speed,
            dry_run=dry_run,
            excite=(120 if seconds is None else seconds) if excite else None,
            listen=listen if wait else None,
            feeds=listen,
            tls=tls,
            insecure=insecure,
            metrics=metrics,
        )
        with closing(driver):
            driver.plan(0 if wait and episodes is None and not points else episodes, points, seed)
            if not (yes or dry_run):
                _confirm(f"{driver.arm.name} on {port} is about to move. Is it clear, with its emergency stop at hand?")
            if driver.address:
                event("listening", f"Listening on {driver.address}", address=driver.address, tls=tls is not None)
            if address := driver.metrics_address:
                event("monitoring", f"Metrics on http://{address}/metrics", address=address)
            with watching(driver, setpoints=dry_run) if log_format == "text" or dry_run else nullcontext():
                summary = driver.run(wait=wait)
        show(asdict(summary), as_json)
        if summary.fault:
            powered = not (summary.parked or dry_run)
            advice = " Torque was not switched off: support the arm before cutting power." if powered else ""
            raise RobopgError(summary.fault + advice)


def parse_goal(text: str) -> list[float]:
    return parse_numbers(text, "A goal is x,y,z in metres, and for a pose also w,x,y,z", sizes=(3, 7))


def parse_numbers(text: str, form: str, sizes: Container[int] = range(1, 257)) -> list[float]:
    with suppress(ValueError):
        if len(numbers := [*map(float, re.split(r"\s*[,;]\s*|\s+", text.strip(" ()[]")))]) in sizes:
            return numbers
    raise InputError(f"{form}, with decimal points, as in 0.3,-0.1,0; got {text!r:.200}.")


def _confirm(question: str) -> None:
    if not sys.stdin.isatty():
        raise InputError("There is no terminal to ask whether the arm is clear. If it is, pass --yes.")
    say(f"{question} [y/N]")
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise RobopgError("Not confirmed, so torque did not go on.")
