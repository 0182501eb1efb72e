"""The gains and limits of a draft's joints: those that are stated, and cautious ones for the rest."""

import math
from typing import Any, NamedTuple

import numpy as np

from robopg.arm import Arm
from robopg.arm.dynamics import Dynamics
from robopg.arm.kinematics import reach_of
from robopg.arrays import Floats
from robopg.bus.registers.table import STEP
from robopg.errors import InputError
from robopg.importing.draft import Draft, numbers, rough
from robopg.importing.poses import anywhere, droop
from robopg.importing.servos import Preset, chosen_presets
from robopg.importing.skeleton import Skeleton
from robopg.importing.stated import Drive, stated_drive
from robopg.importing.wiring import add_bus

_FREQUENCY = 25.0
"""Of a servo whose gains are assumed, with the arm stretched out, rad/s."""
_UNKNOWN_WEIGHT = 0.15
"""The share of its weight that feed-forward may miss."""
_SPEED, _ACCELERATION = 1.0, 6.0
_ENCODER = {"step": 0.0004, "speed_step": 0.01, "noise": 0.0002, "speed_noise": 0.01}


class _Load(NamedTuple):
    """The worst that a joint meets, over its arm's poses."""

    weight: float
    inertia: float


def add_drives(draft: Draft, skeleton: Skeleton, model_names: list[str], jaw: int | None) -> None:
    """`jaw` is the joint of the model that works the gripper."""
    model, arm = skeleton.model, draft.arm()
    question = "Which Dynamixel or Feetech servos has it? Name one model, or one for each joint, or say none."
    count, gripper = len(arm.joints), jaw is not None
    presets, _ = draft.answer("servo", question, "none", lambda text: chosen_presets(text, count, gripper))
    speed, slow = draft.answer("speed", "How fast may a joint be moved, rad/s?", f"{_SPEED:g}", _speed)
    poses, dynamics = anywhere(arm, 500), Dynamics(arm)
    weights, still = dynamics.gravity(poses), np.zeros_like(poses)
    weightless = not model.opt.gravity.any()
    for index, (name, joint) in enumerate(zip(arm.joints, skeleton.joints, strict=True)):
        pushed = dynamics.torque(poses, still, still + np.eye(count)[index]) - weights
        load = _Load(np.abs(weights[:, index]).max(), pushed[:, index].max())
        drive = stated_drive(model, joint, skeleton.source.speeds.get(model_names[index], 0.0))
        if presets:
            drive = presets[index].drive
        elif weightless and 0 < drive.torque < 1.5 * _needed(drive, load):
            draft.notes.append(f"The model has no gravity, and its {drive.torque:g} N·m are too little for {name}.")
            drive = drive._replace(torque=0.0)
        preset = presets[index] if presets else None
        _add_limits(draft, name, _add_servo(draft, name, drive, load, preset), load, speed, slow, preset)
    if presets:
        add_bus(draft, presets, model.jnt_range[jaw] if gripper else None)
    _add_clearance(draft, draft.arm(), poses, 1 if presets else _UNKNOWN_WEIGHT)


def _speed(text: str) -> float:
    (speed,) = numbers(text, 1)
    if not 0.05 <= speed <= 10:
        raise InputError(f"a joint's speed is from 0.05 to 10 rad/s, not {speed:g}.")
    return speed


def _needed(drive: Drive, load: _Load) -> float:
    """To carry the arm and swing it, N·m."""
    return load.weight + _ACCELERATION * (load.inertia + drive.armature) + _SPEED * drive.damping + 2 * drive.friction


def _add_servo(draft: Draft, name: str, drive: Drive, load: _Load, preset: Preset | None) -> Drive:
    """Returns the drive with its gaps filled."""
    key = ("joints", name)
    torque = drive.torque or rough(max(2.5 * _needed(drive, load), 0.5))
    draft.set((*key, "limits", "torque"), torque, None if drive.torque else "enough to carry and swing the arm")
    armature = drive.armature or rough((0.01 if preset else 0.002) * torque)
    friction = drive.friction or rough((0.03 if preset else 0.005) * torque)
    guessed = " and ".join(part for part in ("armature", "friction") if not getattr(drive, part))
    drivetrain = {"armature": armature, "damping": drive.damping, "friction": friction}
    draft.set((*key, "drivetrain"), drivetrain, guessed and f"{guessed}, typical for that torque")

    inertia, stray = load.inertia + armature, _UNKNOWN_WEIGHT * load.weight + 2 * friction
    firm = preset or drive.kp > stray / 0.1
    kp = drive.kp if firm else rough(max(inertia * _FREQUENCY**2, stray / 0.015, 10 * drive.damping))
    why = "the model's is too soft to hold the arm" if drive.kp else "firm enough to hold the arm"
    draft.set((*key, "kp"), kp, None if firm else why)
    kd = drive.kd if firm and drive.kd else rough(1.6 * math.sqrt(kp * inertia))
    draft.set((*key, "kd"), kd, None if kd == drive.kd else "damped so that it hardly overshoots")
    if preset:
        draft.set(key, {"free_speed": drive.rated_speed, "deadband": preset.deadband})
    encoder = _ENCODER | ({"step": round(STEP, 6), "speed_step": preset.speed_step} if preset else {})
    draft.set((*key, "encoder"), encoder, "its noise" if preset else "a typical encoder of 14 bits")
    return drive._replace(torque=torque, kp=kp, kd=kd, armature=armature, friction=friction)


def _add_limits(
    draft: Draft, name: str, drive: Drive, load: _Load, wish: float, slow: bool, preset: Preset | None
) -> None:
    key = ("joints", name, "limits")
    own = draft.values["joints"][name]["limits"]
    speed = min(wish, rough(0.6 * drive.rated_speed) or wish)
    acceleration = rough(
        min(max(0.3 * drive.torque / (load.inertia + drive.armature), 2 * speed), _ACCELERATION * speed)
    )
    # With no feed-forward, a joint sags by its whole load, and trails by kd / kp seconds.
    sag = ((1 if preset else _UNKNOWN_WEIGHT) * load.weight + 2 * drive.friction) / drive.kp
    trail = speed * (0.04 + ((drive.kd + drive.damping) / drive.kp if preset else 0))
    left = 1 - speed / drive.rated_speed if preset else 1
    tracking = rough(0.025 + 1.5 * sag)
    limits: dict[str, tuple[Any, str | None]] = {
        "margin": (rough(min(tracking + 0.03, (own["upper"] - own["lower"]) / 4)), "a little over the tracking error"),
        "speed": (speed, "slow" if slow else None),
        "acceleration": (acceleration, "gentle"),
        "jerk": (rough(30 * acceleration), "gentle"),
        "lead": (rough(tracking + trail + speed**2 / acceleration), "room to brake from that speed"),
        "tracking": (tracking, "over the sag that those gains allow"),
        "rated_speed": (drive.rated_speed or 2 * speed, None if drive.rated_speed else "twice `speed`"),
        "effort": (rough(min(0.7, 0.95 * left) * drive.torque), "it leaves the servo some torque to correct with"),
    }
    for setting, (value, reason) in limits.items():
        draft.set((*key, setting), value, reason)


def _add_clearance(draft: Draft, arm: Arm, poses: Floats, unmet: float) -> None:
    """`unmet` is the share of the arm's weight that bends the servos."""
    least, sag = min(0.03, 0.04 * reach_of(arm)), unmet * droop(arm, poses)
    softest = 1.05 * arm.randomisation.mass[1] / arm.randomisation.gains[0] if unmet == 1 else 0
    clearance, between_links = (rough(max(least, times * sag)) for times in (max(softest, 1.25), 1.25))
    draft.set(("workspace", "clearance"), clearance, "over the tool's sag")
    if between_links < clearance:
        draft.set(("workspace", "self_clearance"), between_links, "a folded arm sags less")
    draft.set(("workspace", "tool_speed"), 1.0, "a walking pace")
