"""Checking a stream of commanded positions against an arm file, by finite differences and MuJoCo alone."""

from collections import Counter

import numpy as np
from mujoco.batch import Batch

from robopg.arm import Arm
from robopg.arrays import Floats
from robopg.emulate.contact_rules import shaped_model

_ROUNDING = 1e-6


def audit(arm: Arm, positions: Floats) -> Counter[str]:
    """How often each limit was broken. `positions` is (arms, ticks, joints); its first three ticks are only history."""
    velocity, acceleration, jerk = (np.diff(positions, n, axis=1)[:, 3 - n :] / arm.tick**n for n in (1, 2, 3))
    position, broken = positions[:, 3:], Counter[str]()
    broken["not finite"] = int((~np.isfinite(position)).sum())
    lowest, highest = arm.column("limits.lowest_command"), arm.column("limits.highest_command")
    broken["position"] = int(((position < lowest) | (position > highest)).sum())
    for name, values in (("speed", velocity), ("acceleration", acceleration), ("jerk", jerk)):
        broken[name] = int((np.abs(values) > arm.column(f"limits.{name}") * (1 + _ROUNDING)).sum())

    position, velocity, acceleration = (
        part.reshape(-1, len(arm.joints)) for part in (position, velocity, acceleration)
    )
    space = arm.workspace
    model = shaped_model(arm, share=1 - 2 * _ROUNDING / space.clearance)
    model.dof_armature[:] = arm.estimates("armature").mean(axis=0)
    model.dof_frictionloss[:], model.jnt_limited[:] = 0, False  # nothing here needs them, and they take the time
    batch = Batch(model, len(position), 1)
    batch.bind("qpos")[:], batch.bind("qvel")[:] = position, velocity
    tool, bias, inertia, touching = (batch.bind(name) for name in ("site_xpos", "qfrc_bias", "M", "sensordata"))
    batch.forward()
    tool = tool[:, 0]
    broken["clearance"] = int(np.count_nonzero(touching))
    if space.box:
        inside = np.minimum(tool - space.box.low, space.box.high - tool)
        broken["workspace"] = int((inside < space.clearance - _ROUNDING).sum())
    motion = np.einsum("nij,nj->ni", batch.jac(len(arm.joints), tool)[0], velocity)
    broken["tool speed"] = int((np.linalg.norm(motion, axis=1) > space.tool_speed + _ROUNDING).sum())

    rows, columns = np.tril_indices(len(arm.joints))  # how MuJoCo packs the mass matrix of a chain
    mass = np.zeros((len(position), len(arm.joints), len(arm.joints)))
    mass[:, rows, columns] = mass[:, columns, rows] = inertia
    torque = np.einsum("nij,nj->ni", mass, acceleration) + bias + arm.estimates("damping").mean(axis=0) * velocity
    broken["torque"] = int((np.abs(torque) > arm.column("limits.effort") + 1e-4).sum())
    return +broken
