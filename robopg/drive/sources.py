"""Where actions come from: a server, or a policy in this process."""

import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple, Protocol

from robopg.control.state import ArmState
from robopg.control.step import ControlStep
from robopg.errors import InputError, RobopgError
from robopg.events import printable
from robopg.policy import Contract, Policy
from robopg.wire.address import parse_address
from robopg.wire.client import Client, Description
from robopg.wire.credentials import trust
from robopg.wire.replicas import Replicas
from robopg.wire.rpc.roles import Role
from robopg.wire.stream import Answer

MOST_SERVERS = 8
_FIRST_TRY = 0.3


class ActionSource(Protocol):
    """Neither call waits. The driver trusts no action: each goes through its own envelope."""

    @property
    def problem(self) -> str | None:
        """The last thing that went wrong."""

    def send(self, sequence: int, state: ArmState) -> None: ...

    def poll(self, sequence: int) -> Answer | None:
        """The answer to that very request, if it has come."""


class LocalPolicy:
    """Answers at once: the network takes microseconds."""

    problem: str | None = None

    def __init__(self, policy: Policy) -> None:
        self._policy, self._step = policy, ControlStep(policy.contract.arm_section()[0])
        self._answers: dict[int, Answer] = {}

    def send(self, sequence: int, state: ArmState) -> None:
        asked = time.perf_counter()
        action = self._policy(self._step.observe(state))[0]
        self._answers = {sequence: Answer(action, time.perf_counter() - asked)}

    def poll(self, sequence: int) -> Answer | None:
        return self._answers.get(sequence)


class Source(NamedTuple):
    actions: ActionSource
    contract: Contract
    digest: str
    name: str = ""
    version: str = ""
    limits: frozenset[str] = frozenset()
    """The servers' arm files, as JSON."""


def source_of(actions: ActionSource, described: Description, limits: frozenset[str]) -> Source:
    return Source(actions, described.contract, described.digest, described.name, described.version, limits)


def open_source(
    server: str | Sequence[str] | None, policy: str | Path | None, stack: ExitStack, tls: str | Path | None = None
) -> Source:
    """With a server, `policy` picks one of its policies by name."""
    if servers := [server] if isinstance(server, str) else list(server or ()):
        if len(servers) > MOST_SERVERS:
            raise InputError(f"A driver takes up to {MOST_SERVERS} servers, not {len(servers)}.")
        arms = dict.fromkeys(map(parse_address, servers), "")
        found = _described(servers, str(policy or ""), tls)
        arms |= {parse_address(each): it.arm.model_dump_json() for each, it in found.items() if it.arm}
        first = next(iter(found.values()))
        replicas = Replicas(
            arms, trust(tls, Role.SERVER), str(policy or first.name), first.digest, first.contract.action_size
        )
        return source_of(stack.enter_context(closing(replicas)), first, replicas.limits)
    if policy is None:
        raise InputError("Say where actions come from: a server's address, or a policy file.")
    loaded = Policy(policy)
    return Source(LocalPolicy(loaded), loaded.contract, loaded.digest, printable(loaded.path.stem))


def _described(servers: Sequence[str], policy: str, tls: str | Path | None) -> dict[str, Description]:
    """By those that answer. Of several, each gets a short try, and only if none answers a long one."""
    found, errors = dict[str, Description](), dict[str, RobopgError]()
    for timeout in (_FIRST_TRY, None) if len(servers) > 1 else (None,):
        for server in servers:
            with Client(server, policy, tls=tls) as client:
                try:
                    found[server] = client.describe(_FIRST_TRY if found else timeout)
                except RobopgError as error:
                    errors[server] = error
        if found:
            return found
    raise type(errors[servers[0]])(" ".join(map(str, errors.values())))
