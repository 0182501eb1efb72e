"""A MuJoCo model to look at: the arm's capsules, its surroundings, the part and the goal. Nothing here is simulated."""

from typing import Any

import mujoco
import numpy as np

from robopg.arm.geometry import Capsule
from robopg.arm.kinematics import chain_of
from robopg.arrays import Floats
from robopg.control.spec import GOAL, recalled
from robopg.control.task import length
from robopg.control.terms import POINT
from robopg.simulate.model import arm_spec, compiled
from robopg.simulate.scene import add_scene, box_shape, capsule_shape, finger_ratio, has_fingers
from robopg.simulate.takes import Take, Takes

FIXED, MOVING, MARKS, _HIDDEN = 0, 1, 2, 5
"""Groups of geoms."""
FIELD = np.radians(32)
"""Of view, from bottom to top."""
_LINKS = (0.93, 0.94, 0.96, 1), (0.2, 0.48, 0.74, 1)
_DARK, _GREY, _FLOOR = (0.24, 0.27, 0.32, 1), (0.62, 0.66, 0.71, 1), (0.89, 0.9, 0.92, 1)
_SCENE = {"table": (0.87, 0.78, 0.64, 1), "hand": _DARK, "part": (0.93, 0.42, 0.1, 1)}
_GOAL = (0.0, 0.72, 0.45, 0.6)
_ELEVATION, _ASIDE = np.radians(24), np.radians(28)


class Stage:
    """The camera is at `eye`, and looks at `middle` along the last of its `axes`: right, up and ahead."""

    def __init__(self, takes: Takes) -> None:
        envs, self.takes = takes.envs, takes.episodes
        self.task, self.tick, self._kinematics = envs.task, envs.arm.tick, envs.control.kinematics
        arm = self._arm = envs.arm
        grips = envs.control.spec.gripper == "action" and has_fingers(arm) and bool(envs.arms.handling)
        self._span = finger_ratio(arm) * (arm.gripper.open - arm.gripper.closed) if grips and arm.gripper else 0.0
        self._size = float(length(chain_of(arm)[1:, :POINT]).sum() + length(np.array(arm.tool)))
        spec = arm_spec(arm, arm.tick)
        if arm.table:
            add_scene(spec, arm, grips)
        for geom in spec.geoms:
            kind = geom.name.split()[0]
            geom.rgba, geom.group = _SCENE.get(kind, _FLOOR), {"table": FIXED, "ground": _HIDDEN}.get(kind, MOVING)
        self._add_arm(spec, grips)
        self._add_room(spec)
        seen = {recalled(name)[0] for term in envs.control.spec.observation for name in (term.input, term.other)}
        self._add_marks(spec, self.task.judged or GOAL in seen)
        self.model = compiled(spec)
        self.data = mujoco.MjData(self.model)
        self._aim(inwards=bool(envs.arms.handling))

    def pose(self, take: Take, tick: int) -> None:
        qpos, joints = self.data.qpos, take.position.shape[1]
        qpos[:joints], qpos[joints:] = take.position[tick], self._span * take.opening[tick]
        qpos[len(qpos) - take.part.shape[1] :] = take.part[tick]
        self.data.mocap_pos[0] = take.goal[tick, :POINT]
        if self.task.turn_tolerance:
            self.data.mocap_quat[0] = take.goal[tick, POINT:]
        mujoco.mj_kinematics(self.model, self.data)

    def caption(self, take: Take, tick: int) -> str:
        subject = take.part[tick] if self.task.subject == "part" else self._kinematics.tool(take.position[tick])
        words = [f"{(tick + 1) * self.tick:.1f} s"]
        words += [f"{1000 * self.task.distance(subject, take.goal[tick]):.0f} mm from the goal"] * self.task.judged
        return ", ".join(words) + f": {take.verdict}" * (tick == len(take.position) - 1)

    def _add_arm(self, spec: mujoco.MjSpec, grips: bool) -> None:
        """A link with no capsules is a rod to the next. A hand takes the place of the last link's generous ones."""
        arm, hand = self._arm, self._arm.hand if self._arm.table else None
        ends = [*(joint.link.position for joint in arm.joints.values()), arm.tool][1:]
        for index, ((name, joint), end) in enumerate(zip(arm.joints.items(), ends, strict=True)):
            capsules, colour = joint.link.capsules, _LINKS[index % 2]
            if hand and index == len(ends) - 1:
                first = hand.closed[0]
                capsules, colour = (Capsule(start=(0, 0, 0), end=first.start, radius=0.6 * first.radius),), _DARK
            for capsule in capsules or [Capsule(start=(0, 0, 0), end=end, radius=self._size / 30)]:
                _add(spec.body(name), MOVING, colour, **capsule_shape(capsule))
        last = spec.body(list(arm.joints)[-1])
        for index, finger in enumerate(hand.fingers if hand else ()):
            for pad in finger.capsules:
                strut = Capsule(start=finger.position, end=np.add(pad.start, pad.end) / 2, radius=pad.radius)
                _add(last.bodies[index] if grips else last, MOVING, _DARK, **capsule_shape(strut))

    def _add_room(self, spec: mujoco.MjSpec) -> None:
        space, world = self._arm.workspace, spec.worldbody
        for capsule in space.base:
            _add(world, FIXED, _GREY, **capsule_shape(capsule))
        for index, box in enumerate(space.keep_out.values()):
            _add(world, FIXED, _GREY, name=f"keep-out {index}", **box_shape(box))
        if space.floor is not None:
            _add(world, FIXED, _FLOOR, type=mujoco.mjtGeom.mjGEOM_PLANE, pos=[0, 0, space.floor], size=[0, 0, 1])
        world.add_light(type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL, dir=[-0.2, 0.2, -1], diffuse=[0.4] * 3)
        spec.visual.global_.fovy, spec.visual.headlight.ambient = np.degrees(FIELD), [0.3] * 3

    def _add_marks(self, spec: mujoco.MjSpec, has_goal: bool) -> None:
        goal, last = spec.worldbody.add_body(mocap=True), spec.body(list(self._arm.joints)[-1])
        radius = max(self.task.tolerance, self._size / 35)
        _add(goal, MARKS if has_goal else _HIDDEN, _GOAL, size=[radius, 0, 0])
        if self.task.subject == "tool":
            _add(last, MARKS, _SCENE["part"], pos=self._arm.tool, size=[radius / 2, 0, 0])
        for axis in np.eye(3) if self.task.turn_tolerance else ():
            for body, origin, alpha in (goal, np.zeros(3), 0.6), (last, np.array(self._arm.tool), 1):
                rod = Capsule(start=origin, end=origin + 4 * radius * axis, radius=radius / 6)
                _add(body, MARKS, (*0.8 * axis, alpha), **capsule_shape(rod))

    def _aim(self, inwards: bool) -> None:
        """From beyond the goals and a little aside, with all that moves in sight. Keep-outs in the way are left out.

        From outside, the links show best. At a table, the view is from `inwards`, so that the hand hides less.
        """
        model, data, places = self.model, self.data, []
        moving = np.isin(model.geom_group, (MOVING, MARKS))
        for take in self.takes:
            for tick in np.linspace(0, len(take.position) - 1, 20, dtype=int):
                self.pose(take, tick)
                places.append(data.geom_xpos[moving])
        points, radii = np.vstack(places), np.tile(model.geom_rbound[moving], len(places))
        x, y, _ = np.add(self._arm.goal_box.low, self._arm.goal_box.high) / 2
        around = np.arctan2(y, x) + (_ASIDE if (y > 0) != inwards else -_ASIDE)
        ahead = -np.r_[np.cos(_ELEVATION) * np.array([np.cos(around), np.sin(around)]), np.sin(_ELEVATION)]
        right = np.array([-np.sin(around), np.cos(around), 0])
        self.axes: Floats = np.array([right, np.cross(right, ahead), ahead])
        local = points @ self.axes.T
        middle = ((local + radii[:, None]).max(axis=0) + (local - radii[:, None]).min(axis=0)) / 2
        local -= middle
        away = (1.17 * (np.abs(local[:, :2]).max(axis=1) + radii) / np.tan(FIELD / 2) - local[:, 2]).max()
        self.middle: Floats = middle @ self.axes
        self.eye: Floats = self.middle - away * ahead
        rays = points[:: max(1, len(points) // 200)] - self.eye
        for geom in (index for index in range(model.ngeom) if model.geom(index).name.startswith("keep-out")):
            box = data.geom_xpos[geom], data.geom_xmat[geom], model.geom_size[geom]
            hits = [mujoco.mju_rayGeom(*box, self.eye, ray, mujoco.mjtGeom.mjGEOM_BOX) for ray in rays]
            if np.mean([0 <= hit < 1 for hit in hits]) > 0.1:
                model.geom_group[geom] = _HIDDEN


def _add(body: mujoco.MjsBody, group: int, colour: tuple[float, ...], **shape: Any) -> None:
    body.add_geom(group=group, rgba=colour, contype=0, conaffinity=0, **shape)
