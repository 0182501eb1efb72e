"""From a model's output to ours.

Our action is the environment's in the arm's order, and the channel holds its scale and offset. So an action of zero,
which is what `action@1` starts as, is zero to both.
"""

from collections.abc import Sequence

import numpy as np

from robopg.adopting.file import Action, Numbers, Range
from robopg.arm import Arm
from robopg.arrays import Floats
from robopg.control.channels import JointPositionChannel
from robopg.errors import InputError
from robopg.settings import suggestion


def each(numbers: Numbers, count: int, name: str) -> Floats:
    if len(numbers) not in (1, count):
        raise InputError(f"{name} has {len(numbers)} values; it needs one, or {count}.")
    return np.resize(np.array(numbers, float), count)


def ends(span: Range | None, count: int, name: str) -> Floats:
    """(2, count). With no range, they are infinite."""
    low, high = (each(end, count, name) for end in span or ((-np.inf,), (np.inf,)))
    if (low >= high).any():
        raise InputError(f"{name} is [low, high], with low below high.")
    return np.array([low, high])


def indices(names: Sequence[str], arm: Arm, setting: str) -> list[int]:
    known = list(arm.joints)
    for name in names:
        if name not in known:
            raise InputError(f"{setting} has {name!r}; {arm.name} has {', '.join(known)}.{suggestion(name, known)}")
    return [known.index(name) for name in names]


class ActionMap:
    def __init__(self, action: Action, arm: Arm) -> None:
        self.origin, self.gripper, count = action.origin, action.gripper, len(arm.joints)
        self.moved = indices(action.joints or list(arm.joints), arm, "action.joints")
        if len(set(self.moved)) < len(self.moved):
            raise InputError("action.joints names a joint twice.")
        self.held = [joint for joint in range(count) if joint not in self.moved]
        self.size = len(self.moved) + bool(self.gripper)
        self.scale, self.offset = (
            each(getattr(action, it), len(self.moved), f"action.{it}") for it in ("scale", "offset")
        )
        self.clip = ends(action.clip, self.size, "action.clip")
        self.stretch = ends(action.stretch, self.size, "action.stretch") if action.stretch else None
        self.targets = list(self.moved)
        """For each of the model's actions, which of ours it is."""
        self.zero, self.span = np.zeros(self.size), np.ones(self.size)
        """The environment's action is zero + span · ours."""
        if gripper := self.gripper:
            if not -self.size <= gripper.column < self.size:
                raise InputError(f"action.gripper.column is from 0 to {self.size - 1}.")
            self.targets.insert(column := gripper.column % self.size, count)
            self.zero[column], self.span[column] = gripper.closed, gripper.open - gripper.closed
        self.of_joints = np.array(self.targets) < count
        self.picks = np.eye(count + bool(gripper))[self.targets]
        stepped = self.origin != "zero"
        scale, offset = np.full(count, float(stepped)), arm.column("home") * (not stepped)
        scale[self.moved], offset[self.moved] = self.scale, self.offset
        self.channel = JointPositionChannel(origin=self.origin, scale=scale.tolist(), offset=offset.tolist())

    def ours(self, theirs: Floats) -> Floats:
        return (theirs - self.zero) / self.span @ self.picks

    def theirs(self, ours: Floats) -> Floats:
        return self.zero + self.span * ours[..., self.targets]
