"""A state and a decision as one block of bytes each: MLServer pays for every tensor, and for every element of one."""

import numpy as np

from robopg.control.reach import GOAL
from robopg.control.state import ArmState, Command, Input
from robopg.control.step import Decision


def pack_state(state: ArmState) -> bytes:
    goal = state.inputs[GOAL]
    parts = [state.age, goal.age, goal.value, state.position, state.velocity, *state.command]
    return np.concatenate(parts, axis=None).tobytes()


def unpack_state(data: bytes) -> ArmState:
    values = np.frombuffer(data)
    position, velocity, *command = values[5:].reshape(5, 1, -1)
    return ArmState(position, velocity, values[:1], Command(*command), {GOAL: Input(values[None, 2:5], values[1:2])})


def pack_decision(decision: Decision) -> bytes:
    return np.concatenate([decision.action, decision.limits, *decision.path], axis=None, dtype=np.float64).tobytes()


def unpack_decision(data: bytes, joints: int) -> Decision:
    rows = np.frombuffer(data).reshape(-1, joints)
    path = Command(*rows[2:].reshape(3, 1, -1, joints))
    return Decision(rows[:1].astype(np.float32), path, rows[1:2].astype(np.uint16))
