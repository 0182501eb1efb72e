"""What a policy promises and needs. Reading it takes neither torch nor ONNX Runtime."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import PositiveInt, model_validator

from robopg.arm import Arm
from robopg.arm.geometry import Workspace
from robopg.arm.kinematics import AXIS, TURN, chain_of
from robopg.arrays import Singles
from robopg.control.spec import GOAL, GRIPPER, PART, POSTURE, ControlSpec
from robopg.control.task import TaskSpec
from robopg.errors import InputError
from robopg.policy.formats import format_needed
from robopg.settings import Settings, merged, unstored

EXCITATION = "excitation"
"""The `algorithm` in the log of `drive --excite`, whose goal is no task's."""
SAME_HEIGHT = 0.005
"""Of two tables, m."""


class Origin(Settings):
    robopg: str
    """The release that wrote the file."""
    algorithm: str
    seed: int
    steps: int
    env: str | None = None
    """The Gymnasium id, for a policy with no arm, or that an adopted one was checked against."""


class Noise(Settings):
    """A stochastic policy's second input. The graph itself draws nothing, so the same noise gives the same action."""

    kind: Literal["normal", "gumbel"]
    """Standard, and independent."""
    size: PositiveInt

    def draw(self, rng: np.random.Generator, rows: int) -> Singles:
        return getattr(rng, self.kind)(size=(rows, self.size)).astype(np.float32)


def checked_seed(seed: int | None) -> int | None:
    if seed is not None and not 0 <= seed < 2**64:
        raise InputError(f"A seed is from 0 to 2**64 − 1, not {seed}.")
    return seed


class Contract(Settings):
    format: Literal[1, 2, 3] = 1
    """The lowest that holds it, so that as many releases as can will run it."""
    observation_size: PositiveInt
    action_size: PositiveInt
    choices: PositiveInt | None = unstored(None)
    """For a discrete task: the action is one whole number, of this many."""
    noise: Noise | None = unstored(None)
    control: ControlSpec | None = None
    """The arm section. A policy without one is served, but never driven."""
    task: TaskSpec | None = None
    origin: Origin

    @model_validator(mode="after")
    def _marked(self) -> Self:
        object.__setattr__(self, "format", max(self.format, format_needed(self, self.control, self.task)))
        return self

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.control is None or self.task is None:
            if self.control or self.task:
                raise ValueError("control and task come together.")
        elif (self.observation_size, self.action_size) != (self.control.observation_size, self.control.action_size):
            raise ValueError("the sizes are not those of the observation terms and the action.")
        elif (sizes := self.control.layout.sizes).get(GOAL) != self.task.goal_size:
            raise ValueError(f"{self.task.name} needs the input {GOAL!r}, of {self.task.goal_size} values.")
        elif self.format > 2 and bool(self.task.goal_speed) != (GOAL in self.control.fed):
            raise ValueError("a goal that moves is an input that is fed, with a max_age, and no other goal is.")
        elif self.task.subject == "part" and not (self.control.arm.part and sizes.get(PART) in (3, 7)):
            raise ValueError(f"{self.task.name} needs a part in its arm file, and the input {PART!r}.")
        elif POSTURE in sizes and self.task.subject == "part":
            raise ValueError(f"{POSTURE} is for a goal of the tool.")
        return self

    def arm_section(self) -> tuple[ControlSpec, TaskSpec]:
        if self.control is None or self.task is None:
            raise InputError(f"This policy was trained on {self.origin.env}, not on an arm: it can only be served.")
        return self.control, self.task

    def driven_section(self) -> tuple[ControlSpec, TaskSpec]:
        """The arm section, for driving or replay. Both need a state to give the same action every time."""
        section = self.arm_section()
        if self.noise:
            raise InputError("This policy is stochastic, and would never come to rest. Export it without --stochastic.")
        return section

    def on_arm(self, arm: Arm) -> Arm:
        """`arm` as this policy may drive it: with the tighter of each pair of limits.

        Joint names, kinematics and the bus rate must match. Calibration, gains and dynamics may differ.
        """
        spec, _ = self.arm_section()
        if unlike := difference(spec.arm, arm):
            raise InputError(f"The policy was trained for {spec.arm.name} and does not fit {arm.name}: {unlike}.")
        if arm.gripper is None and (spec.gripper or GRIPPER in spec.inputs):
            raise InputError(f"The policy uses a gripper, and {arm.name} has none.")
        if unlike := _other_table(spec.arm, arm):
            raise InputError(f"The policy works at a table, and does not fit {arm.name}: {unlike}.")
        arm = arm.touching(bool(spec.arm.table and spec.arm.table.touched))
        return within(arm, spec.arm, f"{arm.name} within the policy's limits")


def _other_table(trained: Arm, arm: Arm) -> str | None:
    if not (trained.table and trained.table.touched):
        return None
    if not (arm.table and arm.hand):
        return f"that has no [table] with a [hand]. The policy was trained on {trained.name}"
    if trained.part and not arm.part:
        return f"that has no [part]. The policy was trained on {trained.name}"
    if abs(trained.table.top - arm.table.top) > SAME_HEIGHT:
        return f"it was trained with the table's top at {trained.table.top:g} m, not {arm.table.top:g} m"
    return None


def within(arm: Arm, other: Arm, source: str) -> Arm:
    """`arm` with the tighter of each pair of limits. `source` starts an error's message."""
    joints = {}
    for name, joint in arm.joints.items():
        own, its = joint.limits, other.joints[name].limits
        limits = {key: min(value, getattr(its, key)) for key, value in own}
        lowest = max(own.lowest_command, its.lowest_command)
        highest = min(own.highest_command, its.highest_command)
        limits |= {"lower": lowest - limits["margin"], "upper": highest + limits["margin"]}
        rest = min(max(joint.rest, limits["lower"]), limits["upper"])
        joints[name] = {"limits": limits, "rest": rest}
    changes: dict[str, Any] = {"joints": joints, "workspace": _tighter_workspace(arm.workspace, other.workspace)}
    if arm.table and other.table:
        changes["table"] = {key: min(getattr(arm.table, key), getattr(other.table, key)) for key in ("press", "force")}
    return Arm.parse(merged(arm.model_dump(), changes), source)


def _tighter_workspace(own: Workspace, trained: Workspace) -> dict[str, Any]:
    """The shapes and keep-outs stay the arm file's: they describe this arm and its room, not the policy."""
    changes: dict[str, Any] = {"tool_speed": min(own.tool_speed, trained.tool_speed)}
    if trained.box:
        box = own.box or trained.box
        changes["box"] = {"low": [*map(max, box.low, trained.box.low)], "high": [*map(min, box.high, trained.box.high)]}
    return changes


def difference(trained: Arm, arm: Arm) -> str | None:
    """What `trained` has that keeps its policies off `arm`."""
    if list(trained.joints) != list(arm.joints):
        return f"its joints are {', '.join(trained.joints)}, not {', '.join(arm.joints)}"
    if trained.rate != arm.rate:
        return f"its bus runs at {trained.rate:g} Hz, not {arm.rate:g} Hz"
    for name, expected, found in zip(arm.joints, chain_of(trained), chain_of(arm), strict=True):
        found[TURN:] *= np.copysign(1, expected[TURN:] @ found[TURN:])  # q and −q are one rotation
        parts = zip(
            ("position", "axis", "orientation"),
            *(np.split(row, [AXIS, TURN]) for row in (expected, found)),
            strict=True,
        )
        for part, a, b in parts:
            if not np.allclose(a, b, rtol=0, atol=1e-4):
                return f"{name} has {part} {a.round(4).tolist()}, not {b.round(4).tolist()}"
    if not np.allclose(trained.tool, arm.tool, rtol=0, atol=1e-4):
        return f"its tool is at {list(trained.tool)}, not {list(arm.tool)}"
    return None
