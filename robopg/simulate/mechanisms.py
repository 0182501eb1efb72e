"""The links and servos of many copies of one arm, in MuJoCo. One physics step is one bus tick."""

import mujoco
import numpy as np
from mujoco.batch import Batch

from robopg.arm import Arm
from robopg.arm.inertia import Inertials
from robopg.arrays import Floats
from robopg.simulate.model import arm_spec, compiled
from robopg.simulate.profiler import stop_profiler
from robopg.simulate.traits import Traits


class Mechanisms:
    def __init__(self, arm: Arm, count: int, threads: int = 1) -> None:
        stop_profiler()
        self._arm = arm.model_copy(update={"payload": 0.0})
        self._joints, spec = len(arm.joints), arm_spec(self._arm, arm.tick)
        self._furnish(spec)
        self.model = compiled(spec)
        self._batch = Batch(self.model, count, threads)
        self._back_emf, self._deadband = arm.column("back_emf"), arm.column("deadband")
        self._loaded = False

    def _furnish(self, spec: mujoco.MjSpec) -> None:
        """Add what else there is. The arm's own bodies, joints and servos stay the first."""

    def reset(self, traits: Traits, position: Floats, velocity: Floats | float = 0.0) -> None:
        batch, links = self._batch, slice(1, self._joints + 1)

        def own(field: str) -> Floats:
            return batch.expand(field)[:, : self._joints]

        batch.expand("body_mass")[:, links] = self.model.body_mass[links] * traits.mass
        batch.expand("body_inertia")[:, links] = self.model.body_inertia[links] * traits.mass[..., None]
        self._loaded |= bool(traits.payload.any())
        if self._loaded:
            self._load(traits.mass[:, -1], traits.payload)
        own("dof_armature")[:] = traits.armature
        own("dof_solimp")[..., 0] = 1 - traits.creep[:, None]
        own("dof_solimp")[..., 1] = 1 - traits.creep[:, None] / 2
        own("actuator_biasprm")[..., 0] = traits.kp * traits.bias
        # Back EMF is a part of kd that the torque limit does not cut, which gives the speed-torque line at no cost.
        own("dof_damping")[:] = traits.damping + self._back_emf
        # A dead band leaves a joint short of its command just as this much friction does.
        own("dof_frictionloss")[:] = traits.friction + traits.kp * self._deadband
        own("actuator_biasprm")[..., 1:3] = -np.stack([traits.kp, traits.kd - self._back_emf], axis=-1)
        batch.set_const()
        batch.reset(stage=mujoco.mjtStage.mjSTAGE_NONE)
        batch.bind("qpos")[:, : self._joints], batch.bind("qvel")[:, : self._joints] = position, velocity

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
            self._batch.expand(f"body_{field}")[:, self._joints] = values
