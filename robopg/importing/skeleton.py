"""A model's bodies, gathered into the links of one chain."""

from typing import Any

import mujoco
import numpy as np

from robopg.arrays import Floats
from robopg.errors import InputError
from robopg.importing.source import Source

NOT_THE_ARM = -1


class Skeleton:
    """The model with the arm's joints at zero, and all others held where the model starts them.

    A link's frame is at its hinge, and turned as its body is. The base frame is the model's world.
    """

    def __init__(self, source: Source, joints: list[int], leaders: dict[int, int]) -> None:
        self.source, self.joints = source, joints
        self.model = model = source.model
        if model.opt.gravity[:2].any() or model.opt.gravity[2] > 0:
            raise InputError(f"{source.path}: gravity is {model.opt.gravity.tolist()}. Turn the model so that z is up.")
        self.data = data = mujoco.MjData(model)
        address = model.jnt_qposadr
        stopped = model.jnt_limited.astype(bool) & (model.jnt_type != mujoco.mjtJoint.mjJNT_BALL)
        data.qpos[address[stopped]] = np.clip(data.qpos[address[stopped]], *model.jnt_range[stopped].T)
        for tie in np.flatnonzero(model.eq_type == mujoco.mjtEq.mjEQ_JOINT):
            if (follower := model.eq_obj1id[tie]) in leaders:
                lead = (data.qpos - model.qpos0)[address[leaders[follower]]]
                data.qpos[address[follower]] = model.qpos0[address[follower]] + np.polyval(
                    model.eq_data[tie, 4::-1], lead
                )
        data.qpos[address[joints]] = 0
        mujoco.mj_kinematics(model, data)

        bodies = model.jnt_bodyid[joints]
        self.origins: Floats = data.xanchor[joints]
        self.turns: Floats = data.xmat[bodies].reshape(-1, 3, 3)
        self.links = np.full(model.nbody, NOT_THE_ARM)
        """The link that each body moves with."""
        own = {body: link for link, body in enumerate(bodies)}
        for body in range(1, model.nbody):
            self.links[body] = own.get(body, self.links[model.body_parentid[body]])
            if self.links[body] != NOT_THE_ARM and body in source.unweighed:
                raise InputError(
                    f"{source.path}: {model.body(body).name or 'a body'} takes its mass from the mesh "
                    f"{source.unweighed[body]}, which is missing or unreadable. Supply that, or state the inertia."
                )

    def local(self, link: int, points: Floats) -> Floats:
        return (points - self.origins[link]) @ self.turns[link]

    def bodies_of(self, link: int) -> list[int]:
        return np.flatnonzero(self.links == link).tolist()

    def link(self, link: int) -> dict[str, Any]:
        """As an arm file has it, but for the capsules."""
        turn, orientation = self.turns[link], np.empty(4)
        mujoco.mju_mat2Quat(orientation, (self.turns[link - 1].T @ turn if link else turn).ravel())
        position = self.local(link - 1, self.origins[link]) if link else self.origins[0]
        axis = self.data.xaxis[self.joints[link]] @ turn
        placing = {"position": position, "orientation": orientation, "axis": axis}
        return {name: values.round(7) for name, values in placing.items()} | self._inertial(link)

    def _inertial(self, link: int) -> dict[str, Any]:
        """By the parallel-axis theorem. Of several joints in one body, all but the last have only a speck."""
        if not (bodies := self.bodies_of(link)):
            return {"mass": 1e-6, "center_of_mass": [0, 0, 0], "inertia": [1e-11] * 3 + [0] * 3}
        masses, centers = self.model.body_mass[bodies], self.local(link, self.data.xipos[bodies])
        center = masses @ centers / masses.sum()
        axes, levers = self.turns[link].T @ self.data.ximat[bodies].reshape(-1, 3, 3), centers - center
        spread = levers.T @ (masses[:, None] * levers)
        inertia = np.einsum("bij,bj,bkj->ik", axes, self.model.body_inertia[bodies], axes)
        inertia += np.trace(spread) * np.eye(3) - spread
        # A flat link just meets the triangle inequality, and must still do so once it is rounded.
        inertia += 1e-6 * np.trace(inertia) * np.eye(3)
        inertia[np.abs(inertia) < 1e-9 * np.trace(inertia)] = 0
        packed = inertia[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]]
        return {"mass": masses.sum(), "center_of_mass": center.round(7), "inertia": packed}
