"""The links and servos of many copies of one arm, in MuJoCo. One physics step is one bus tick."""

import mujoco
import numpy as np
from mujoco.batch import Batch

from robopg.arm import Arm
from robopg.arm.inertia import Inertials
from robopg.arrays import Floats
from robopg.simulate.model import build_model
from robopg.simulate.profiler import stop_profiler
from robopg.simulate.traits import Traits


class Mechanisms:
    def __init__(self, arm: Arm, count: int, threads: int = 1) -> None:
        stop_profiler()
        self._arm = arm.model_copy(update={"payload": 0.0})
        self.model = build_model(self._arm, arm.tick)
        self._batch = Batch(self.model, count, threads)
        self._back_emf, self._deadband = arm.column("back_emf"), arm.column("deadband")
        self._loaded = False

    def reset(self, traits: Traits, position: Floats, velocity: Floats | float = 0.0) -> None:
        batch = self._batch
        batch.expand("body_mass")[:, 1:] = self.model.body_mass[1:] * traits.mass
        batch.expand("body_inertia")[:, 1:] = self.model.body_inertia[1:] * traits.mass[..., None]
        self._loaded |= bool(traits.payload.any())
        if self._loaded:
            self._load(traits.mass[:, -1], traits.payload)
        batch.expand("dof_armature")[:] = traits.armature
        batch.expand("dof_solimp")[..., 0] = 1 - traits.creep[:, None]
        batch.expand("dof_solimp")[..., 1] = 1 - traits.creep[:, None] / 2
        batch.expand("actuator_biasprm")[..., 0] = traits.kp * traits.bias
        # Back EMF is a part of kd that the torque limit does not cut, which gives the speed-torque line at no cost.
        batch.expand("dof_damping")[:] = traits.damping + self._back_emf
        # A dead band leaves a joint short of its command just as this much friction does.
        batch.expand("dof_frictionloss")[:] = traits.friction + traits.kp * self._deadband
        batch.expand("actuator_biasprm")[..., 1:3] = -np.stack([traits.kp, traits.kd - self._back_emf], axis=-1)
        batch.set_const()
        batch.reset(stage=mujoco.mjtStage.mjSTAGE_NONE)
        batch.bind("qpos")[:], batch.bind("qvel")[:] = position, velocity

    def follow(self, inputs: Floats) -> tuple[Floats, Floats]:
        """The servos get kp·q* + kd·v* + τ*. Gives the position and velocity after each tick: (arms, ticks, joints)."""
        states = self._batch.rollout(inputs.shape[1], inputs, record=("qpos", "qvel"))
        return states["qpos"], states["qvel"]

    def _load(self, scale: Floats, payload: Floats) -> None:
        mass, center, inertia = (part[-1] for part in self._arm.inertials())
        last = Inertials(mass * scale, center, inertia * scale[:, None]).carrying(payload, self._arm.tool)
        moments, turns = np.empty((len(scale), 3)), np.empty((len(scale), 4))
        for moment, turn, matrix in zip(moments, turns, last.matrices(), strict=True):
            mujoco.mju_eig3(moment, np.empty(9), turn, matrix.ravel())
        for field, values in ("mass", last.mass), ("ipos", last.center), ("inertia", moments), ("iquat", turns):
            self._batch.expand(f"body_{field}")[:, -1] = values
