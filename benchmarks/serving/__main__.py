"""Time the round trip from a joint state to a safe command: ours, MLServer's, and a bare grpcio echo.

Each server is a process of its own on loopback, and the client of each is a blocking grpcio call in this one.
The clock runs from arrays to arrays, so it includes both ends' encoding.
"""

import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np

from benchmarks.results import Row, interleaved, main
from benchmarks.serving import entrants, mlserver_peer
from robopg.control.reach import GOAL
from robopg.control.state import ArmState, Command, Input
from robopg.control.step import ControlStep, Decision
from robopg.errors import RobopgError
from robopg.policy import Policy


class Pace(NamedTuple):
    name: str
    period: float
    requests: int
    targets: dict[str, float]
    """Beside MLServer."""
    echo_target: float | None


PACES = (
    Pace("back to back", 0.0, 2000, {"median": 3.0}, None),
    Pace("100 Hz", 0.01, 400, {"median": 2.0, "99th percentile": 1.0}, 1 / 1.25),
    Pace("500 Hz", 0.002, 1000, {"median": 2.0, "99th percentile": 1.0}, 1 / 1.25),
)
PERCENTILES = {"median": 50, "99th percentile": 99}
OURS, ECHO = "robopg", "grpcio echo"


def measure(quick: bool) -> dict[str, Row]:
    runs, shortening = (2, 10) if quick else (5, 1)
    figures: dict[tuple[str, str, str], list[float]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder, ExitStack() as servers:
        policy = _policy(Path(folder))
        states, decisions = _reaching(policy)
        peers = servers.enter_context(mlserver_peer.calls(policy))
        deciders = {OURS: servers.enter_context(entrants.ours(policy)), **peers}
        for name, decide in deciders.items():
            _check(name, decide, states, decisions)
        calls: dict[str, Callable[[ArmState], object]] = {**deciders}
        calls[ECHO] = servers.enter_context(entrants.echo(policy, states[0]))
        for pace in PACES:
            print(pace.name, file=sys.stderr)
            for name in interleaved(list(calls), runs):
                times = _round_trips(calls[name], states, pace.period, pace.requests // shortening)
                for figure, percentile in PERCENTILES.items():
                    figures[pace.name, figure, name].append(float(np.percentile(times, percentile)) * 1e6)

    rows = {}
    for pace in PACES:
        for figure in PERCENTILES:
            of = {name: figures[pace.name, figure, name] for name in calls}
            _, best = min((median(of[name]), name) for name in peers)
            rows[f"{pace.name}, {figure}"] = Row(of[OURS], of[best], best, "µs", pace.targets.get(figure))
        ours, echo = (figures[pace.name, "median", name] for name in (OURS, ECHO))
        rows[f"{pace.name}, median, beside an echo"] = Row(ours, echo, ECHO, "µs", pace.echo_target)
    return rows


def _policy(folder: Path) -> Policy:
    """The default network, barely trained, which costs as much as a good one. torch stays out of this process."""
    code = "import sys; from robopg.learn import train; train(arm='openarm', steps=2000, out=sys.argv[1])"
    subprocess.run([sys.executable, "-c", code, folder / "run"], check=True, stdout=sys.stderr)
    return Policy(folder / "run")


def _reaching(policy: Policy) -> tuple[list[ArmState], list[Decision]]:
    """One episode's states, on an arm that follows its commands exactly, and the right answer to each."""
    spec, task = policy.contract.arm_section()
    step, command = ControlStep(spec), Command.at_rest(spec.arm.column("home")[None])
    inputs = {GOAL: Input(np.mean([task.box.low, task.box.high], axis=0)[None], np.zeros(1))}
    states, decisions = [], []
    for _ in range(round(task.duration / spec.period)):
        states.append(ArmState(command.position, command.velocity, np.array([spec.arm.tick]), command, inputs))
        decisions.append(step.decide(states[-1], policy))
        command = decisions[-1].path.end()
    return states, decisions


def _check(name: str, decide: entrants.Decide, states: list[ArmState], decisions: list[Decision]) -> None:
    """Show that a server does the whole job. This also warms it up."""
    for state, expected in zip(states, decisions, strict=True):
        if not np.allclose(decide(state).path, expected.path, rtol=0, atol=1e-3):
            raise RobopgError(f"{name} did not give the control step's path.")


def _round_trips(call: Callable[[ArmState], object], states: list[ArmState], period: float, count: int) -> list[float]:
    times = []
    for index in range(count):
        start = time.perf_counter()
        call(states[index % len(states)])
        times.append(time.perf_counter() - start)
        if times[-1] < period:
            time.sleep(period - times[-1])
    return times


if __name__ == "__main__":
    main(measure, __doc__)
