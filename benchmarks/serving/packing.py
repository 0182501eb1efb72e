"""A state and a decision as one block of bytes each: MLServer pays for every tensor, and for every element of one."""

import numpy as np

from robopg.control.spec import GOAL
from robopg.control.state import ArmState, Command
from robopg.control.step import Decision


def pack_state(state: ArmState) -> bytes:
    """A row of `PackedStates`, which the control step takes as it is."""
    goal = state.inputs[GOAL]
    parts = [state.position, state.velocity, *state.command, state.age, goal.value, goal.age]
    return np.concatenate(parts, axis=None).tobytes()


def pack_decision(decision: Decision) -> bytes:
    return np.concatenate([decision.action, decision.limits, *decision.path], axis=None, dtype=np.float64).tobytes()


def unpack_decision(data: bytes, joints: int) -> Decision:
    rows = np.frombuffer(data).reshape(-1, joints)
    path = Command(*rows[2:].reshape(3, 1, -1, joints))
    return Decision(rows[:1].astype(np.float32), path, rows[1:2].astype(np.uint16))
