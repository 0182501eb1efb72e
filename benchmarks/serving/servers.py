"""Servers as processes on loopback, and how to ask ours."""

import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.peers import peer_environment
from robopg.arrays import Singles
from robopg.control.state import ArmState
from robopg.errors import RobopgError
from robopg.policy import Policy
from robopg.wire.credentials import trust
from robopg.wire.decision import decision_arrays
from robopg.wire.generated.policy_pb2 import ActReply, ActRequest
from robopg.wire.rpc.roles import Role
from robopg.wire.rpc.tls import Trust
from robopg.wire.service import SERVICE
from robopg.wire.state import state_fields
from robopg.workflows import processes

CONTROL = f"/{SERVICE}/Control"
MOST_MEGABYTES = 150


class Endpoint(NamedTuple):
    """A gRPC method, with the way from arrays to its request, and from its reply to arrays."""

    address: str
    path: str
    encode: Callable[[Any], bytes]
    decode: Callable[[bytes], Any]
    trust: Trust | None = None


def ours(policy: Policy, *flags: object) -> AbstractContextManager[processes.Running]:
    return processes.running("serve", policy.path, "--listen=0", *flags)


def our_control(address: str, policy: Policy, tls: Path | None = None) -> Endpoint:
    def encode(state: ArmState) -> bytes:
        return ActRequest(sequence=1, policy=policy.digest, state=state_fields(state)).SerializeToString()

    return Endpoint(
        address, CONTROL, encode, lambda reply: decision_arrays(ActReply.FromString(reply)), trust(tls, Role.SERVER)
    )


def our_network(address: str, policy: Policy) -> Endpoint:
    def encode(observation: Singles) -> bytes:
        given = {"value": observation[0].tolist()}
        return ActRequest(sequence=1, policy=policy.digest, observation=given).SerializeToString()

    return Endpoint(address, CONTROL, encode, lambda reply: np.array([ActReply.FromString(reply).action[:]], "f"))


@contextmanager
def running(command: Sequence[str | Path], **options: Any) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(command, env=peer_environment(), text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def reference(module: str, *arguments: str | Path) -> Iterator[str]:
    """Run one of this package's servers, which prints its address."""
    with running([sys.executable, "-m", f"{__package__}.{module}", *arguments], stdout=subprocess.PIPE) as process:
        if not process.stdout or not (address := process.stdout.readline().strip()):
            raise RobopgError(f"The {module} server did not start.")
        yield address
