"""An arm file as a MuJoCo model."""

import mujoco
import numpy as np

from robopg.arm import Arm
from robopg.arm.dynamics import GRAVITY
from robopg.errors import InputError


def build_model(arm: Arm, timestep: float) -> mujoco.MjModel:
    return compiled(arm_spec(arm, timestep))


def compiled(spec: mujoco.MjSpec) -> mujoco.MjModel:
    try:
        return spec.compile()
    except ValueError as error:
        raise InputError(f"{spec.modelname}: MuJoCo cannot build this arm: {error}") from error


def arm_spec(arm: Arm, timestep: float) -> mujoco.MjSpec:
    """Each joint has a servo, τ = ctrl − kp·q − kd·q̇ up to its torque limit, and a stop at each end of its range.

    So ctrl = kp·q* + kd·v* + τ* gives the real law, with its damping integrated implicitly. −kp and −kd are columns 1
    and 2 of `actuator_biasprm`. Body i + 1 is link i, and the site `tool` is the tool point.
    """
    spec = mujoco.MjSpec()
    spec.modelname = arm.name
    spec.compiler.degree = False
    spec.option.timestep = timestep
    spec.option.gravity = [0, 0, -GRAVITY]
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT | mujoco.mjtDisableBit.mjDSBL_ISLAND
    body = spec.worldbody
    for (name, joint), kp, kd, *inertial in zip(arm.joints.items(), *arm.gains(), *arm.inertials(), strict=True):
        link, limits, drivetrain = joint.link, joint.limits, joint.drivetrain
        body = body.add_body(name=name, pos=link.position, quat=link.orientation, explicitinertial=True)
        body.mass, body.ipos, body.fullinertia = inertial
        body.add_joint(
            name=name,
            axis=link.axis,
            range=[limits.lower, limits.upper],
            armature=drivetrain.armature,
            damping=drivetrain.damping,
            frictionloss=drivetrain.friction,
            solimp_friction=[1 - arm.creep, 1 - arm.creep / 2, 0.001, 0.5, 2],
        )
        servo = spec.add_actuator(name=name, target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        servo.biastype = mujoco.mjtBias.mjBIAS_AFFINE
        servo.biasprm[1:3] = -kp, -kd
        servo.forcerange = np.array([-limits.torque, limits.torque])
    body.add_site(name="tool", pos=arm.tool)
    return spec
