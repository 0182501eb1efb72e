"""Holding one servo's table against the arm file."""

import math
from typing import NamedTuple

from robopg.arm import Arm
from robopg.bus.axis import Axis
from robopg.bus.interface import BusError
from robopg.bus.registers.family import Family, Model
from robopg.bus.registers.table import CENTRE, STEP, TURN

_GRIPPER_MARGIN = 0.05
_LEAST_GAIN = 5
"""Below this, rounding would change the stiffness by more than a tenth."""
_COUNTED = range(-256 * TURN + 1, 256 * TURN)


class Fit(NamedTuple):
    """How a servo serves its axis. Positions are the servo's own, in steps."""

    model: Model
    gain: int
    cap: int
    goals: range
    """Those that it takes."""
    reach: range
    """Where it may be when torque goes on."""
    turns: int | None
    """The whole turns to take off a goal. None if the servo counts turns: then it is where it stands that tells."""


def fit(family: Family, arm: Arm, axis: Axis, memory: bytearray) -> Fit:
    """Or a `BusError` that says what to change."""
    assert arm.bus
    table, motor, model = family.table, axis.motor, family.models[axis.motor.model]

    def refusal(problem: str) -> BusError:
        return BusError(f"{axis.label} {problem}")

    if (number := table.model.get(memory)) != model.number:
        found = family.model_name(number) or f"number {number}"
        raise refusal(f"is model {found}, not {motor.model}. Correct its model or its id in the arm file.")
    if (mode := table.mode.get(memory)) not in family.position_modes:
        modes = " or ".join(f"{code} ({name})" for code, name in family.position_modes.items())
        raise refusal(f"is in operating mode {mode}. Set it to {modes} with {family.tool}.")
    if (homing := table.homing_offset.get(memory)) != motor.homing_offset:
        raise refusal(f"has a homing offset of {homing}, not {motor.homing_offset}. Run robopg calibrate.")
    if (hottest := table.max_temperature.get(memory)) <= arm.bus.max_temperature:
        raise refusal(f"cuts its torque at {hottest} °C. Set bus.max_temperature below that, so the arm stops first.")

    stall = model.stall_torque * motor.gear
    stiffness = stall * motor.gear * family.duty_per_gain
    if not _LEAST_GAIN <= (gain := round(axis.kp / stiffness)) <= family.most_gain:
        low, high = _LEAST_GAIN * stiffness, family.most_gain * stiffness
        raise refusal(f"can give a kp of {low:.3g} to {high:.4g}, not {axis.kp:g}. Change kp in the arm file.")
    most = table.max_duty.get(memory)
    if axis.torque > (strongest := stall * most / family.full_duty) * 1.001:
        raise refusal(
            f"gives at most {strongest:.3g} N·m, with its stored limit at {most} of {family.full_duty}. "
            f"Lower its torque in the arm file from {axis.torque:g}."
        )
    # A cap is never the stored limit itself, so that reading that back tells of a restart.
    cap = min(math.floor(axis.torque / stall * family.full_duty), most - 1)
    fastest = model.free_speed / motor.gear * cap / family.full_duty
    if axis.name in arm.joints and axis.speed > fastest:
        raise refusal(
            f"turns at most {fastest:.3g} rad/s, as its torque limit caps its voltage. "
            f"Lower its speed in the arm file from {axis.speed:g}, or raise its torque."
        )
    if problem := family.misfit(arm, axis, cap, memory):
        raise refusal(problem)

    if (turn := family.turn(memory)) is None:
        return Fit(model, gain, cap, _COUNTED, _COUNTED, None)
    margin = arm.joints[axis.name].limits.margin if axis.name in arm.joints else _GRIPPER_MARGIN
    low, high, slack = table.min_position.get(memory), table.max_position.get(memory), int(margin * motor.gear / STEP)
    goals = range(max(low, turn.start), min(high + 1, turn.stop))
    reach = range(max(low - slack, turn.start), min(high + 1 + slack, turn.stop))
    first, last = sorted(round(axis.to_motor(end) / STEP) + CENTRE for end in (axis.lower, axis.upper))
    turns = ((first + last) // 2 - turn.start) // TURN
    first, last = first - turns * TURN, last - turns * TURN
    if first not in reach or last not in reach:
        wraps = first not in turn or last not in turn
        remedy = family.unwrapping((first + last) // 2, memory) if wraps else "widen its position limits"
        raise refusal(
            f"takes positions {goals.start} to {goals.stop - 1}, but its range in the arm file needs {first} to "
            f"{last}. Calibrate it; if this remains, {remedy} with {family.tool}."
        )
    return Fit(model, gain, cap, goals, reach, turns)
