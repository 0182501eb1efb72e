"""What a policy's actions mean. Each channel turns them into the joint speeds that the envelope is asked for."""

import math
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from pydantic import Discriminator, Field, PositiveFloat, Tag, model_validator

from robopg.arm import Arm, Box
from robopg.arm.kinematics import FRAME_SIZE, Kinematics, place
from robopg.arm.vectors import ZERO, plus, put, triple
from robopg.arrays import Floats
from robopg.control.envelope import Bounds
from robopg.control.nearness import fill_repulsion, share_left
from robopg.control.profile import MOST, SPEED
from robopg.control.state import command_of, measurement_of
from robopg.control.twist import LEVER, add_twist_step, fill_twist_jacobian, turn_to
from robopg.kernels import inner, stack
from robopg.settings import Settings

# Part of the policy file's format: a stored policy was trained on these numbers.
_RETURN = 3.0
"""How quickly the tool is brought back into its box and its orientation, 1/s."""
_HOMEWARD, _AWAY, _NEAR, _DAMPING = 0.5, 3.0, 0.03, 0.02
_TURNING = (0.5, 0.5, 0.15)
"""Where the wrist cannot do all, the tool's place counts for more than its tilt, and that for more than its heading."""
_BRAKING = 0.5
"""The share of its acceleration limit with which a joint plans to stop at a position."""
_JOINT_SPEED, _POSITION, _COMMAND_STEP, _MEASURED_STEP, _TOOL_SPEED = range(5)


class JointSpeedChannel(Settings):
    """One action for each joint: speed = scale · a·|a|, with a clipped to [−1, 1].

    The curve spends half of the action's range on the slowest quarter of the speeds, which coming to rest needs.
    """

    kind: Literal["joint_speed"] = "joint_speed"
    curve: Literal["signed_square"] = "signed_square"
    scale: tuple[PositiveFloat, ...]
    """rad/s."""

    def action_for(self, speed: Floats) -> Floats:
        """The action that asks for a speed, or for as much of it as any can."""
        return np.sign(speed) * np.sqrt(np.minimum(np.abs(speed) / self.scale, 1))


class JointPositionChannel(Settings):
    """One action for each joint, which heads for offset + scale · a, counted from zero, its command or its position."""

    kind: Literal["joint_position"] = "joint_position"
    origin: Literal["zero", "command", "measured"] = "zero"
    scale: tuple[float, ...]
    offset: tuple[float, ...]
    """Both in rad."""

    @model_validator(mode="after")
    def _alike(self) -> Self:
        if len(self.scale) != len(self.offset):
            raise ValueError("scale and offset need equally many values.")
        return self


class ToolSpeedChannel(Settings):
    """The tool's speed along x, y and z = scale · a, with a clipped to [−1, 1]. It keeps the orientation of home.

    With two actions it stays at the height of the box's middle.
    """

    kind: Literal["tool_speed"] = "tool_speed"
    scale: Annotated[tuple[PositiveFloat, ...], Field(min_length=2, max_length=3)]
    """m/s."""
    box: Box
    """The measured tool is kept in here."""


def _kind(channel: object) -> object:
    return channel.get("kind", "joint_speed") if isinstance(channel, dict) else getattr(channel, "kind", None)


Channel = Annotated[
    Annotated[JointSpeedChannel, Tag("joint_speed")]
    | Annotated[JointPositionChannel, Tag("joint_position")]
    | Annotated[ToolSpeedChannel, Tag("tool_speed")],
    Discriminator(_kind),
]


class Decoding(NamedTuple):
    """A channel, as kernels take it."""

    kind: int
    scale: Annotated[Floats, "scaled"]
    offset: Annotated[Floats, "joints"]
    """For the tool, the home pose."""
    holding: Annotated[Floats, "10"]
    """The tool's box, low and high, and its orientation."""
    period: float


def decoding_of(channel: Channel, arm: Arm, period: float) -> Decoding:
    scale, home, holding = np.array(channel.scale, float), arm.column("home"), np.zeros(10)
    if isinstance(channel, JointSpeedChannel):
        return Decoding(_JOINT_SPEED, scale, home, holding, period)
    if isinstance(channel, JointPositionChannel):
        kind = {"zero": _POSITION, "command": _COMMAND_STEP, "measured": _MEASURED_STEP}[channel.origin]
        return Decoding(kind, scale, np.array(channel.offset, float), holding, period)
    holding[:] = *channel.box.low, *channel.box.high, *Kinematics(arm).pose(home)[3:]
    if len(scale) == 2:
        holding[[2, 5]] = holding[[2, 5]].mean()
    return Decoding(_TOOL_SPEED, scale, home, holding, period)


@inner
def fill_speeds(decoding: Decoding, bounds: Bounds, state: Floats, action: Floats, speeds: Floats) -> None:
    """For one arm. An infinite action is a failure, not full speed: like NaN, it makes every speed NaN."""
    joints = len(speeds)
    measured, command = measurement_of(state, joints)[0], command_of(state, joints)[0]
    if decoding.kind == _TOOL_SPEED:
        _fill_tool_speeds(decoding, bounds, measured, command, action, speeds)
    for joint in range(0 if decoding.kind == _TOOL_SPEED else joints):
        if decoding.kind == _JOINT_SPEED:
            bounded = _clipped(np.float64(action[joint]), -1.0, 1.0)
            speeds[joint] = decoding.scale[joint] * bounded * abs(bounded)
            continue
        gap = decoding.offset[joint] + decoding.scale[joint] * action[joint]
        if decoding.kind != _COMMAND_STEP:
            gap += (measured[joint] if decoding.kind == _MEASURED_STEP else 0.0) - command[joint]
        speeds[joint] = _closing_speed(gap, _BRAKING * bounds.limits[joint, MOST], decoding)
    for index in range(len(action)):
        if not np.isfinite(action[index]):
            speeds[:] = np.nan


@inner
def _clipped(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@inner
def _closing_speed(gap: float, braking: float, decoding: Decoding) -> float:
    """A step is a speed in all but name. At a position the joint must also stop: gap = v·period + v²/(2·braking)."""
    if decoding.kind != _POSITION:
        return gap / decoding.period
    change = braking * decoding.period
    return math.copysign(math.sqrt(change * change + 2 * braking * abs(gap)) - change, gap)


@inner
def _fill_tool_speeds(
    decoding: Decoding, bounds: Bounds, measured: Floats, command: Floats, action: Floats, speeds: Floats
) -> None:
    """By damped least squares. The spare joints lean towards home, and away from what the arm is near."""
    joints, margins, holding = len(speeds), bounds.margins, decoding.holding
    frames, jacobian, twist = stack(joints, FRAME_SIZE), stack(6, joints), stack(6)
    spare, shares = stack(joints), stack(joints)
    place(margins.chain, measured, frames)
    tool = fill_twist_jacobian(frames, triple(margins.shapes.capsules[-1], 0), jacobian)
    for axis in range(3):
        asked = decoding.scale[axis] * _clipped(action[axis], -1.0, 1.0) if axis < len(decoding.scale) else 0.0
        inside = _clipped(asked, _RETURN * (holding[axis] - tool[axis]), _RETURN * (holding[3 + axis] - tool[axis]))
        fastest = decoding.scale[min(axis, len(decoding.scale) - 1)]
        twist[axis] = _clipped(inside, -fastest, fastest)
    put(twist, 3, plus(ZERO, turn_to((holding[6], holding[7], holding[8], holding[9]), frames), _RETURN * LEVER))
    for row in range(3, 6):
        twist[row] *= _TURNING[row - 3]
        for joint in range(joints):
            jacobian[row, joint] *= _TURNING[row - 3]
    fill_repulsion(margins.shapes, frames, _NEAR, spare)
    for joint in range(joints):
        speeds[joint] = spare[joint] = _AWAY * spare[joint] + _HOMEWARD * (decoding.offset[joint] - command[joint])
    add_twist_step(jacobian, twist, _DAMPING, speeds)
    for joint in range(joints):
        shares[joint] = share_left(bounds.limits[joint], command[joint], speeds[joint])
        speeds[joint] = spare[joint]
        for row in range(6):
            jacobian[row, joint] *= shares[joint]
    add_twist_step(jacobian, twist, _DAMPING, speeds)
    excess = 1.0
    for joint in range(joints):
        speeds[joint] *= shares[joint]
        excess = max(excess, abs(speeds[joint]) / bounds.limits[joint, SPEED])
    for joint in range(joints):  # all slow alike, so that the tool keeps its direction
        speeds[joint] /= excess
