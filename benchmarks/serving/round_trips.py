"""From a joint state to a safe command, for one arm. The clock runs from arrays to arrays, over both ends' encoding."""

import sys
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from statistics import median
from typing import Any, NamedTuple

import numpy as np

from benchmarks.results import Row, interleaved
from benchmarks.serving import clients, echo, mlserver_peer, servers, websocket
from benchmarks.serving.cases import DEFAULT, Case
from benchmarks.serving.clients import Ask
from robopg.control.step import ControlStep
from robopg.errors import RobopgError

OURS, PEER, UNARY, ECHO, WEBSOCKET = "robopg", "MLServer", "MLServer, unary", "grpcio echo", "websocket"
GRPCIO, NETWORK = "grpcio client", "bare network"
PERCENTILES = {"median": 50, "99th percentile": 99}


class Entrant(NamedTuple):
    connect: Callable[[], AbstractContextManager[Ask]]
    questions: Sequence[Any]
    is_right: Callable[[int, Any], bool]
    """Given a question's index and its answer."""


class Pace(NamedTuple):
    name: str
    period: float
    runs: int
    requests: int
    targets: dict[str, float]
    """Beside MLServer."""
    echo_target: float | None


PACES = (
    Pace("back to back", 0.0, 5, 1500, {"median": 3.0}, None),
    # What it costs to wake from 10 ms of sleep drifts from second to second, so here the turns are short and many.
    Pace("100 Hz", 0.01, 15, 100, {"median": 2.0, "99th percentile": 1.0}, 1 / 1.25),
    Pace("500 Hz", 0.002, 5, 600, {"median": 2.0, "99th percentile": 1.0}, 1 / 1.25),
)
_PACED = (DEFAULT, GRPCIO)

Entrants = dict[tuple[str, str], Entrant]
"""By variant and server."""


def measure(cases: Mapping[str, Case], quick: bool) -> dict[str, Row]:
    rows: dict[str, Row] = {}
    with ExitStack() as stack:
        entrants = _start(cases, stack)
        for pace in PACES:
            print(pace.name, file=sys.stderr)
            figures: dict[tuple[str, str, str], list[float]] = defaultdict(list)
            taking_part = [(variant, name) for variant, name in entrants if not pace.period or variant in _PACED]
            taking_part = [(variant, name) for variant, name in taking_part if not pace.period or name != UNARY]
            runs, requests = (2, pace.runs * pace.requests // 50) if quick else (pace.runs, pace.requests)
            for variant, name in interleaved(taking_part, runs):
                times = timed(name, entrants[variant, name], pace.period, requests)
                for figure, percentile in PERCENTILES.items():
                    figures[variant, name, figure].append(float(np.percentile(times, percentile)) * 1e6)
            rows |= _rows(pace, figures)
    return rows


def _start(cases: Mapping[str, Case], stack: ExitStack) -> Entrants:
    peer = stack.enter_context(mlserver_peer.serving([case.policy for case in cases.values()]))
    addresses = {name: stack.enter_context(servers.ours(case.policy)).address for name, case in cases.items()}
    entrants: Entrants = {}
    for variant, case in cases.items():
        ours, theirs = servers.our_control(addresses[variant], case.policy), mlserver_peer.control(peer, case.policy)
        for name, endpoint in {OURS: ours, PEER: theirs}.items():
            entrants[variant, name] = deciding(case, partial(clients.stream, endpoint))
            if variant == DEFAULT:
                entrants[GRPCIO, name] = deciding(case, partial(clients.grpcio_stream, endpoint))

    case, address = cases[DEFAULT], addresses[DEFAULT]
    unary = mlserver_peer.control(peer, case.policy)._replace(path=mlserver_peer.UNARY)
    entrants[DEFAULT, UNARY] = deciding(case, partial(clients.unary, unary))
    socket_address = stack.enter_context(servers.reference("websocket", case.policy.path))
    entrants[DEFAULT, WEBSOCKET] = deciding(case, partial(websocket.client, socket_address))
    request = servers.our_control(address, case.policy).encode(case.states[0])
    entrants[DEFAULT, ECHO] = _echoing(stack.enter_context(servers.reference("echo")), request)
    entrants[NETWORK, OURS] = _inferring(case, servers.our_network(address, case.policy))
    entrants[NETWORK, PEER] = _inferring(case, mlserver_peer.network(peer, case.policy))
    return entrants


def deciding(case: Case, connect: Callable[[], AbstractContextManager[Ask]]) -> Entrant:
    return Entrant(connect, case.states, lambda index, answer: _close(answer.path, case.decisions[index].path))


def _inferring(case: Case, endpoint: servers.Endpoint) -> Entrant:
    step = ControlStep(case.policy.contract.arm_section()[0])
    observations, actions = [step.observe(state) for state in case.states], [each.action for each in case.decisions]
    return Entrant(partial(clients.stream, endpoint), observations, lambda index, got: _close(got, actions[index]))


def _echoing(address: str, request: bytes) -> Entrant:
    """The transport alone: grpcio at both ends, and one request's bytes there and back with no encoding."""
    endpoint = servers.Endpoint(address, echo.PATH, bytes, bytes)
    return Entrant(partial(clients.grpcio_stream, endpoint), [request] * 100, lambda _, answer: answer == request)


def _close(got: Any, wanted: Any) -> bool:
    return np.allclose(got, wanted, rtol=0, atol=1e-3)


def timed(name: str, entrant: Entrant, period: float, count: int) -> list[float]:
    times = []
    with entrant.connect() as ask:
        # This shows that the server does the whole job, and warms it up.
        if not all(entrant.is_right(index, ask(question)) for index, question in enumerate(entrant.questions)):
            raise RobopgError(f"{name} gave a wrong answer.")
        for index in range(count):
            question, start = entrant.questions[index % len(entrant.questions)], time.perf_counter()
            ask(question)
            times.append(time.perf_counter() - start)
            if times[-1] < period:
                time.sleep(period - times[-1])
    return times


def _rows(pace: Pace, figures: Mapping[tuple[str, str, str], list[float]]) -> dict[str, Row]:
    rows = {}
    for figure in PERCENTILES:
        # MLServer gets whichever client is the faster for it.
        best = min((figures[variant, PEER, figure] for variant in _PACED), key=median)
        rows[f"{pace.name}, {figure}"] = Row(figures[DEFAULT, OURS, figure], best, PEER, "µs", pace.targets.get(figure))
    for (variant, name, figure), peer in sorted(figures.items()):
        if figure == "median" and name != OURS and (variant, name) != (DEFAULT, PEER):
            label, target = (
                f"beside {name}" if variant == DEFAULT else variant,
                pace.echo_target if name == ECHO else None,
            )
            rows[f"{pace.name}, median, {label}"] = Row(figures[variant, OURS, figure], peer, name, "µs", target)
    return rows
