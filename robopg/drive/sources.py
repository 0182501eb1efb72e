"""Where actions come from: a server, or a policy in this process."""

import time
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple, Protocol

from robopg.control.state import ArmState
from robopg.control.step import ControlStep
from robopg.errors import InputError
from robopg.policy import Contract, Policy
from robopg.wire.stream import Answer


class ActionSource(Protocol):
    """Neither call waits. The driver trusts no action: each goes through its own envelope."""

    problem: str | None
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


def open_source(server: str | None, policy: str | Path | None, stack: ExitStack) -> Source:
    """With a server, `policy` picks one of its policies by name."""
    if server is not None:
        from robopg.wire.client import Client

        client = stack.enter_context(Client(server, str(policy or "")))
        described = client.describe()
        return Source(client.stream(described.digest), described.contract, described.digest)
    if policy is None:
        raise InputError("Say where actions come from: a server's address, or a policy file.")
    loaded = Policy(policy)
    return Source(LocalPolicy(loaded), loaded.contract, loaded.digest)
