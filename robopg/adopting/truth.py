"""The true state of a user's environment, in the arm's joint order and base frame."""

from typing import Any

import mujoco
import numpy as np

from robopg.adopting.file import EnvJoint
from robopg.adopting.mapping import Mapping
from robopg.arrays import Floats
from robopg.control.spec import GRIPPER
from robopg.control.terms import POINT, POSE
from robopg.errors import InputError
from robopg.settings import suggestion

HOOK = "robopg_state"
_PLACES = {"site": "site_x", "body": "x", "geom": "geom_x"}
"""Each kind of thing in MuJoCo, and how the names of its arrays start."""

Truth = dict[str, Floats]
"""`time`, `position`, `velocity`, `tool` and the inputs. Also each servo's `target` and `axis`, or NaN."""


class Witness:
    """What the environment's hook gives counts first. The rest is read from its MuJoCo `model` and `data`."""

    def __init__(self, env: Any, mapping: Mapping) -> None:
        self._env, self._names, self._arm = env, mapping.file.env, mapping.arm
        self._held, self._to_base, joints = mapping.action.held, self._names.base.inverse, len(mapping.arm.joints)
        self._points = {"tool": POINT} | {name: it.size for name, it in mapping.spec.inputs.items() if "@" not in name}
        self._sizes = self._points | {"time": 1} | dict.fromkeys(("position", "velocity", "target"), joints)
        self._sizes |= {GRIPPER: 1} if mapping.action.gripper else {}
        for table, known in (self._names.joints, [*self._arm.joints, GRIPPER]), (self._names.points, self._points):
            for name in table.keys() - known:
                raise InputError(
                    f"[env] has {name!r}, and the contract only {', '.join(known)}.{suggestion(name, known)}"
                )
        self._copy: Any = None

    def __call__(self) -> Truth:
        given = dict(getattr(self._env, HOOK, dict)())
        truth = {"target": np.full(len(self._arm.joints), np.nan), "axis": np.full((len(self._arm.joints), 3), np.nan)}
        if simulated := isinstance(getattr(self._env, "data", None), mujoco.MjData):
            self._place()
            if "position" not in given:
                truth |= self._joints()
            given = {"time": self._env.data.time} | given
        for name, size in self._sizes.items():
            if name not in given and name in truth:
                continue
            value = given[name] if name in given else self._found(name) if simulated else None
            if value is None:
                raise InputError(f"The check cannot tell the environment's {name}. Have its {HOOK}() give it.")
            values = np.array(value, float).ravel()
            values = values[:size] if (len(values), size) == (POSE, POINT) else values
            if len(values) != size or not np.isfinite(values).all():
                raise InputError(f"The environment's {name} must be {size} finite numbers; it is {value!r:.80}.")
            placed = name in self._points and size in (POINT, POSE) and name not in given
            truth[name] = self._to_base.outward(values) if placed else values
        return truth

    def _place(self) -> None:
        """After a step, MuJoCo's own positions of bodies are those from before it."""
        model, data = self._env.model, self._env.data
        if self._copy is None or self._copy.model is not model:
            self._copy = mujoco.MjData(model)
        for name in ("qpos", "mocap_pos", "mocap_quat"):
            setattr(self._copy, name, getattr(data, name))
        mujoco.mj_kinematics(model, self._copy)

    def _joints(self) -> Truth:
        model, data, count = self._env.model, self._env.data, len(self._arm.joints)
        position, velocity = self._arm.column("home"), np.zeros(count)
        target, axis = np.full(count, np.nan), np.full((count, 3), np.nan)
        servos = (model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT) & (model.actuator_biasprm[:, 1] < 0)
        for index, name in enumerate(self._arm.joints):
            if (found := self._joint(name, needed=index not in self._held)) is None:
                continue
            joint, its = found
            position[index] = its.offset + its.scale * data.qpos[model.jnt_qposadr[joint]]
            velocity[index] = its.scale * data.qvel[model.jnt_dofadr[joint]]
            axis[index] = np.sign(its.scale) * self._copy.xaxis[joint]
            for servo in np.flatnonzero(servos & (model.actuator_trnid[:, 0] == joint)):
                stiffness = -model.actuator_biasprm[servo, 1] * model.actuator_gear[servo, 0]
                target[index] = its.offset + its.scale * model.actuator_gainprm[servo, 0] * data.ctrl[servo] / stiffness
        return {"position": position, "velocity": velocity, "target": target, "axis": axis @ self._to_base.matrix.T}

    def _joint(self, name: str, needed: bool = True) -> tuple[int, EnvJoint] | None:
        model, its = self._env.model, self._names.joints.get(name) or EnvJoint(name=name)
        if (joint := mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_JOINT, its.name)) >= 0:
            return joint, its
        if needed or name in self._names.joints:
            known = ", ".join(model.joint(index).name for index in range(model.njnt))
            raise InputError(
                f"The environment has no joint {its.name!r}. Set env.joints.{name} to one of {known:.400}."
            )
        return None

    def _found(self, name: str) -> Any:
        if name == GRIPPER and (found := self._joint(name)):
            return found[1].offset + found[1].scale * self._env.data.qpos[self._env.model.jnt_qposadr[found[0]]]
        if name not in self._points:
            return None
        its, turn = self._names.points.get(name, name), np.empty(4)
        for kind, arrays in _PLACES.items():
            if (index := mujoco.mj_name2id(self._env.model, mujoco.mju_str2Type(kind), its)) >= 0:
                mujoco.mju_mat2Quat(turn, getattr(self._copy, f"{arrays}mat")[index])
                return np.r_[getattr(self._copy, f"{arrays}pos")[index], turn]
        if isinstance(value := getattr(self._env, its, None), np.ndarray | list | tuple):
            return value
        raise InputError(
            f"The environment has no site, body, geom or array {its!r}. Set env.points.{name} to its name."
        )
