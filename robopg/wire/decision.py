"""One arm's decision as a reply, and back."""

import math

import numpy as np

from robopg.control.state import Command
from robopg.control.step import Decision
from robopg.wire.generated import policy_pb2 as messages
from robopg.wire.state import command_message


def decision_message(decision: Decision, sequence: int, digest: str, expiry: float) -> messages.ActReply:
    """`decision` is a batch of one. An action that is not finite is left out."""
    action = decision.action[0].tolist()
    return messages.ActReply(
        sequence=sequence,
        digest=digest,
        action=action if all(map(math.isfinite, action)) else None,
        path=command_message(decision.path),
        target=command_message(decision.path.end()),
        expiry=expiry,
        limits=decision.limits[0].tolist(),
    )


def decision_arrays(reply: messages.ActReply) -> Decision:
    """A batch of one. A missing action becomes NaN."""
    joints, path = len(reply.limits), reply.path
    return Decision(
        np.array([reply.action[:] or [np.nan] * joints], np.float32),
        Command(*np.array([path.position[:], path.velocity[:], path.acceleration[:]]).reshape(3, 1, -1, joints)),
        np.array([reply.limits[:]], np.uint16),
    )
