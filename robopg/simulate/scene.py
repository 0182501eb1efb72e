"""The table, the part and the hand, added to an arm's MuJoCo model. Training and the emulator share it."""

import math
from itertools import product
from typing import Any

import mujoco
import numpy as np

from robopg.arm import Arm
from robopg.arm.geometry import Box, Capsule
from robopg.arm.scene import Hand
from robopg.arm.wiring import Gripper
from robopg.arrays import Floats

_SHAPE = mujoco.mjtGeom
FINGER_INERTIA, FINGER_DAMPING = 0.002, 0.02
"""As the gripper's motor feels them."""
FORCE_TIME = 0.05
"""A force on the hand is the mean over this long, s. An impact's peak says more of the time step than of the arm."""
_NET_FORCE = [1 << int(mujoco.mjtConDataField.mjCONDATA_FORCE), 3, 1]
_CONTACT = [0.01, 1.0]


def box_shape(box: Box) -> dict[str, Any]:
    return {"type": _SHAPE.mjGEOM_BOX, "pos": np.add(box.low, box.high) / 2, "size": np.subtract(box.high, box.low) / 2}


def capsule_shape(capsule: Capsule) -> dict[str, Any]:
    size = [capsule.radius, 0, 0]
    if np.allclose(capsule.start, capsule.end, rtol=0, atol=1e-5):
        return {"type": _SHAPE.mjGEOM_SPHERE, "pos": capsule.start, "size": size}
    return {"type": _SHAPE.mjGEOM_CAPSULE, "fromto": [*capsule.start, *capsule.end], "size": size}


def has_fingers(arm: Arm) -> bool:
    return bool(arm.table and arm.gripper and arm.hand and arm.hand.fingers)


def finger_ratio(arm: Arm) -> float:
    """How far a finger's joint moves as the gripper's motor turns by a radian."""
    hand, gripper = arm.hand, arm.gripper
    return hand.travel / (gripper.open - gripper.closed) if hand and hand.travel and gripper else 1.0


def add_scene(spec: mujoco.MjSpec, arm: Arm, fingers: bool) -> None:
    """After the arm's joints come the fingers', if they are to move, and last the part's free one.

    The gripper is one more servo, whose position is its motor's angle from closed. The one sensor is the net force on
    the hand. Only the hand, the part and the table touch: the envelope keeps all else apart.
    """
    if not arm.table:
        return
    option, link = spec.option, spec.body(list(arm.joints)[-1])
    option.disableflags &= ~int(mujoco.mjtDisableBit.mjDSBL_CONTACT)
    option.cone, option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, 10  # or a grasped part creeps out
    count = iter(range(1000))

    def add(body: mujoco.MjsBody, owner: str, **shape: Any) -> str:
        body.add_geom(name=(name := f"{owner} {next(count)}"), contype=0, conaffinity=0, **shape)
        return name

    def touch(first: list[str], second: list[str], friction: float, name: str = "") -> None:
        for a, b in product(first, second):
            pair = spec.add_pair(geomname1=a, geomname2=b, condim=3, solref=_CONTACT)
            pair.friction[:2], pair.name = friction, name

    table, hand = [add(spec.worldbody, "table", **box_shape(arm.table.box))], []
    if arm.hand:
        owned = [(link, arm.hand.capsules)]
        bodies = [link] * len(arm.hand.fingers)
        if fingers and bodies and arm.gripper:
            bodies = _add_fingers(spec, link, arm, arm.hand, arm.gripper)
        owned += zip(bodies, (finger.capsules for finger in arm.hand.fingers), strict=True)
        hand = [add(body, "hand", **capsule_shape(capsule)) for body, capsules in owned for capsule in capsules]
        touch(hand, table, arm.part.friction if arm.part else arm.hand.friction / 2)
    spec.add_sensor(
        type=mujoco.mjtSensor.mjSENS_CONTACT, objtype=mujoco.mjtObj.mjOBJ_XBODY, objname=link.name, intprm=_NET_FORCE
    )
    if part := arm.part:
        body, half = spec.worldbody.add_body(), np.divide(part.size, 2)
        body.pos = [*np.add(arm.goal_box.low, arm.goal_box.high)[:2] / 2, arm.table.top + half[2]]
        body.add_freejoint()
        size = {"box": half, "cylinder": [half[0], half[2], 0], "sphere": [half[0], 0, 0]}[part.shape]
        own = [add(body, "part", type=getattr(_SHAPE, f"mjGEOM_{part.shape.upper()}"), size=size, mass=part.mass)]
        ground = [
            0,
            0,
            min(arm.table.box.low[2], arm.table.top if arm.workspace.floor is None else arm.workspace.floor),
        ]
        touch(own, table, part.friction, name="part on table")
        touch(own, [add(spec.worldbody, "ground", type=_SHAPE.mjGEOM_PLANE, pos=ground, size=[0, 0, 1])], 1.0)
        touch(own, hand, arm.hand.friction if arm.hand else 0.0)


def _add_fingers(
    spec: mujoco.MjSpec, link: mujoco.MjsBody, arm: Arm, hand: Hand, gripper: Gripper
) -> list[mujoco.MjsBody]:
    """They weigh next to nothing, since the last link counts them."""
    ratio, bodies = finger_ratio(arm), list[mujoco.MjsBody]()
    share = 1 / (len(hand.fingers) * ratio**2)
    names = [f"finger {index} of {link.name}" for index in range(len(hand.fingers))]
    for name, finger in zip(names, hand.fingers, strict=True):
        body = link.add_body(explicitinertial=True, mass=1e-4, ipos=arm.tool, inertia=[1e-8] * 3)
        body.add_joint(
            name=name,
            type=mujoco.mjtJoint.mjJNT_SLIDE if hand.travel else mujoco.mjtJoint.mjJNT_HINGE,
            pos=finger.position,
            axis=finger.axis,
            armature=FINGER_INERTIA * share,
            damping=FINGER_DAMPING * share,
        )
        if bodies:
            spec.add_equality(type=mujoco.mjtEq.mjEQ_JOINT, name1=name, name2=names[0], solref=_CONTACT).data[:2] = 0, 1
        bodies.append(body)
    spec.joint(names[0]).range = sorted((0, ratio * (gripper.open - gripper.closed)))
    spec.joint(names[0]).solref_limit = _CONTACT
    servo = spec.add_actuator(target=names[0], trntype=mujoco.mjtTrn.mjTRN_JOINT)
    servo.gear[0], servo.biastype = 1 / ratio, mujoco.mjtBias.mjBIAS_AFFINE
    servo.biasprm[1:3] = -gripper.kp, -gripper.kd
    servo.forcerange = np.array([-gripper.torque, gripper.torque])
    return bodies


def clear_of_the_tool(arm: Arm) -> float:
    """A part is put down at least this far to the side of the tool, m."""
    return 0.045 + (math.hypot(*arm.part.size[:2]) / 2 if arm.part else 0)


def lying(spots: Floats, rng: np.random.Generator) -> Floats:
    """Poses of a part at `spots`, each turned anyhow about the vertical: (count, 7)."""
    half = rng.uniform(0, np.pi, len(spots))
    return np.column_stack([spots, np.cos(half), 0 * half, 0 * half, np.sin(half)])
