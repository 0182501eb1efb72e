"""What a model, or a servo's preset, says of a joint's drive. Zero stands for nothing."""

from typing import NamedTuple

import mujoco
import numpy as np


class Drive(NamedTuple):
    torque: float = 0.0
    rated_speed: float = 0.0
    kp: float = 0.0
    kd: float = 0.0
    armature: float = 0.0
    damping: float = 0.0
    friction: float = 0.0


def stated_drive(model: mujoco.MjModel, joint: int, speed: float) -> Drive:
    """A joint may have several actuators, such as one for position and one for velocity. They act through a gear."""
    driving = (model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT) & (model.actuator_trnid[:, 0] == joint)
    torques, kp, kd = [], 0.0, 0.0
    for actuator in map(model.actuator, np.flatnonzero(driving).tolist()):
        gear, forces = abs(actuator.gear.item(0)), [_cap(actuator.forcelimited, actuator.forcerange)]
        if actuator.biastype == mujoco.mjtBias.mjBIAS_AFFINE:
            kp, kd = kp - actuator.biasprm[1] * gear**2, kd - actuator.biasprm[2] * gear**2
        elif actuator.biastype == mujoco.mjtBias.mjBIAS_NONE:
            forces.append(_cap(actuator.ctrllimited, actuator.ctrlrange * actuator.gainprm[0]))
        torques.append(gear * min(forces))
    torque = min(max(torques, default=np.inf), _cap(model.jnt_actfrclimited[joint], model.jnt_actfrcrange[joint]))
    drivetrain = (getattr(model.joint(joint), name).item(0) for name in ("armature", "damping", "frictionloss"))
    return Drive(torque if torque < np.inf else 0.0, speed, max(kp, 0.0), max(kd, 0.0), *drivetrain)


def _cap(limited: object, ends: np.ndarray) -> float:
    return float(np.abs(ends).min()) if limited else np.inf
