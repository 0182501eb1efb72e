"""What a policy promises and needs. Reading it takes neither torch nor ONNX Runtime."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import PositiveInt, model_validator

from robopg.arm import Arm
from robopg.arm.geometry import Workspace
from robopg.arm.kinematics import AXIS, TURN, chain_of
from robopg.arrays import Singles
from robopg.control.reach import GOAL, Reach
from robopg.control.spec import ControlSpec
from robopg.errors import InputError
from robopg.settings import Settings, merged, unstored

EXCITATION = "excitation"
"""The `algorithm` in the log of `drive --excite`, whose goal is no task's."""


class Origin(Settings):
    robopg: str
    """The release that wrote the file."""
    algorithm: str
    seed: int
    steps: int
    env: str | None = None
    """The Gymnasium id, for a policy with no arm."""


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
    format: Literal[1, 2] = 1
    """2 where there are `choices` or `noise`, or the arm is `fitted`. Every release can run the others."""
    observation_size: PositiveInt
    action_size: PositiveInt
    choices: PositiveInt | None = unstored(None)
    """For a discrete task: the action is one whole number, of this many."""
    noise: Noise | None = unstored(None)
    control: ControlSpec | None = None
    """The arm section. A policy without one is served, but never driven."""
    task: Reach | None = None
    origin: Origin

    @model_validator(mode="before")
    @classmethod
    def _format_needed(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        control = values.get("control")
        newer = (
            values.get("choices") or values.get("noise") or (isinstance(control, ControlSpec) and control.arm.fitted)
        )
        return values | {"format": 2} if newer else values

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.control is None or self.task is None:
            if self.control or self.task:
                raise ValueError("control and task come together.")
        elif (self.observation_size, self.action_size) != (self.control.observation_size, len(self.control.arm.joints)):
            raise ValueError("the sizes are not those of the observation terms and the joints.")
        elif GOAL not in self.control.inputs:
            raise ValueError(f"reach needs the input {GOAL!r}.")
        return self

    def arm_section(self) -> tuple[ControlSpec, Reach]:
        if self.control is None or self.task is None:
            raise InputError(f"This policy was trained on {self.origin.env}, not on an arm: it can only be served.")
        return self.control, self.task

    def driven_section(self) -> tuple[ControlSpec, Reach]:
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
        return within(arm, spec.arm, f"{arm.name} within the policy's limits")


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
    changes = {"joints": joints, "workspace": _tighter_workspace(arm.workspace, other.workspace)}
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
