"""Whether the true arm touches the floor, a keep-out or itself, by MuJoCo's own collision detection.

A hand may touch its table, but not hard.
"""

from collections.abc import Iterator
from itertools import combinations

import mujoco
import numpy as np

from robopg.arm import Arm
from robopg.arm.geometry import BASE, FLOOR
from robopg.emulate.record import Sample
from robopg.simulate.model import arm_spec, compiled
from robopg.simulate.scene import box_shape, capsule_shape

_SHAPE = mujoco.mjtGeom


def shaped_model(arm: Arm, share: float = 0.0) -> mujoco.MjModel:
    """The arm and its room. The one sensor counts the pairs of shapes that are nearer than `share` of their clearance.

    A geom's name is its owner's, a space, and a number.
    """
    spec, space = arm_spec(arm, arm.tick), arm.surroundings
    spec.option.disableflags &= ~int(mujoco.mjtDisableBit.mjDSBL_CONTACT)
    shapes: list[tuple[str, int | None, str]] = []

    def add(owner: str, link: int | None, **shape: object) -> None:
        body = spec.worldbody if link is None or link < 0 else spec.body(owner)
        shapes.append((owner, link, f"{owner} {len(shapes)}"))
        body.add_geom(name=shapes[-1][2], contype=0, conaffinity=0, **shape)

    if space.floor is not None:
        add(FLOOR, None, type=_SHAPE.mjGEOM_PLANE, pos=[0, 0, space.floor], size=[0, 0, 1])
    for name, box in space.keep_out.items():
        add(name, None, **box_shape(box))
    links = {BASE: space.base} | {name: joint.link.capsules for name, joint in arm.joints.items()}
    for link, (name, capsules) in enumerate(links.items(), -1):
        for capsule in capsules:
            add(name, link, **capsule_shape(capsule))
    for (owner, inner, first), (other, outer, second) in combinations(shapes, 2):
        apart = outer is not None and outer > (-1 if inner is None else inner + 1)
        if apart and space.checks(owner, other):
            clearance = space.clearance if inner is None else space.between_links
            spec.add_pair(geomname1=first, geomname2=second, margin=share * clearance, condim=1)
    spec.add_sensor(
        type=mujoco.mjtSensor.mjSENS_CONTACT, intprm=[1 << int(mujoco.mjtConDataField.mjCONDATA_FOUND), 0, 1]
    )
    return compiled(spec)


class ContactRules:
    def __init__(self, arm: Arm) -> None:
        self._model, self._box, self._table = shaped_model(arm.touching()), arm.workspace.box, arm.table
        self._data, self._last = mujoco.MjData(self._model), len(arm.joints) - 1

    def check(self, sample: Sample) -> Iterator[tuple[int, str, str]]:
        if not any(sample.enabled):
            return  # where an arm lies with torque off is not the driver's doing
        model, data = self._model, self._data
        data.qpos[:] = sample.position[: model.nq]
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        for index in range(data.ncon):
            contact = data.contact[index]
            other, own = sorted(contact.geom)
            touched = model.geom(other).name.rpartition(" ")[0]
            yield model.geom_bodyid[own] - 1, "contact", f"its link was {-1000 * contact.dist:.0f} mm into {touched}"
        if self._table and sample.force > self._table.force:
            yield self._last, "force", f"the hand met {sample.force:.0f} N, over the table's {self._table.force:g}"
        if self._box and not self._box.contains(data.site_xpos[0]):
            yield self._last, "workspace", f"the tool was outside its box, at {np.round(sample.tool, 3).tolist()}"
