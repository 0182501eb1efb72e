"""Decisions as replies, and back."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from robopg.control.state import Command
from robopg.control.step import Decision
from robopg.wire.generated import policy_pb2 as messages


def decision_messages(
    decision: Decision, sequences: Sequence[int], digest: str, expiry: float
) -> Iterator[messages.ActReply]:
    """A reply for each arm. An action that is not finite is left out."""
    arms, joints = decision.limits.shape
    paths = [part.reshape(arms, -1).tolist() for part in decision.path]
    for sequence, action, limits, position, velocity, acceleration in zip(
        sequences, decision.action.tolist(), decision.limits.tolist(), *paths, strict=True
    ):
        yield messages.ActReply(
            sequence=sequence,
            digest=digest,
            action=action if all(map(math.isfinite, action)) else None,
            path={"position": position, "velocity": velocity, "acceleration": acceleration},
            target={
                "position": position[-joints:],
                "velocity": velocity[-joints:],
                "acceleration": acceleration[-joints:],
            },
            expiry=expiry,
            limits=limits,
        )


def decision_arrays(reply: messages.ActReply, action_size: int | None = None) -> Decision:
    """A batch of one. A missing action becomes NaN: by default, one for each joint."""
    joints, path = len(reply.limits), reply.path
    parts = np.array([*path.position[:], *path.velocity[:], *path.acceleration[:]]).reshape(3, 1, -1, joints)
    return Decision(
        np.array([reply.action[:] or [np.nan] * (action_size or joints)], np.float32),
        Command(parts[0], parts[1], parts[2]),
        np.array([reply.limits[:]], np.uint16),
    )
