"""Many simulated copies of one arm, each with its own dynamics."""

import mujoco
import numpy as np
from mujoco.batch import Batch

from robopg.arm import Arm
from robopg.arm.dynamics import Dynamics
from robopg.arrays import Floats
from robopg.bus import protocol_of
from robopg.control.state import Command
from robopg.simulate.model import build_model
from robopg.simulate.profiler import stop_profiler
from robopg.simulate.randomisation import Randomisation


class SimulatedArms:
    """Commands go in as the driver sends them, and true states come out. One physics step is one bus tick."""

    def __init__(self, arm: Arm, count: int, randomisation: Randomisation, threads: int = 1) -> None:
        stop_profiler()
        self._arm, self._ranges, self._dynamics = arm, randomisation, Dynamics(arm)
        self._model = build_model(arm, arm.tick)
        self._batch = Batch(self._model, count, threads)
        self._step = arm.column("encoder.step")
        # For position and velocity, and repeated for each arm: numpy broadcasts slowly along an axis so short.
        self._steps, noises = (
            np.repeat([[arm.column(f"encoder.{name}")], [arm.column(f"encoder.speed_{name}")]], count, axis=1)
            for name in ("step", "noise")
        )
        self._noises = randomisation.noise * noises
        self._shortest, self._longest = (round(delay * arm.rate) for delay in randomisation.delay)
        self._position_only = arm.bus is not None and protocol_of(arm).position_only
        self._rows = np.arange(count)[:, None]

    def reset(self, pose: Floats, rng: np.random.Generator) -> None:
        """Put the arms at rest at `pose`, (arms, joints), and draw their dynamics."""
        batch, ranges, shape = self._batch, self._ranges, pose.shape
        # Part of a link's mass error is its own, and the rest the whole arm's: own errors alone would mostly cancel.
        own = rng.uniform(0, 1, (len(pose), 1))
        mass = own * rng.uniform(*ranges.mass, shape) + (1 - own) * rng.uniform(*ranges.mass, (len(pose), 1))
        batch.expand("body_mass")[:, 1:] = self._model.body_mass[1:] * mass
        batch.expand("body_inertia")[:, 1:] = self._model.body_inertia[1:] * mass[..., None]
        batch.expand("dof_armature")[:] = self._between_estimates("armature", rng, shape)
        for field, name, factor in (
            ("dof_damping", "damping", ranges.damping),
            ("dof_frictionloss", "friction", ranges.friction),
        ):
            batch.expand(field)[:] = self._between_estimates(name, rng, shape) * rng.uniform(*factor, shape)
        kp, kd = (self._arm.column(gain) * rng.uniform(*ranges.gains, shape) for gain in ("kp", "kd"))
        batch.expand("actuator_biasprm")[..., 1:3] = -np.stack([kp, kd], axis=-1)
        batch.set_const()
        batch.reset(stage=mujoco.mjtStage.mjSTAGE_NONE)
        batch.bind("qpos")[:] = pose
        self._kp, self._kd = kp[:, None], kd[:, None]
        self._first = self._longest - rng.integers(self._shortest, self._longest + 1, (len(pose), 1))
        self._under_way = self._servo_input(Command.at_rest(np.repeat(pose[:, None], self._longest, axis=1)))

    def follow(self, path: Command) -> tuple[Floats, Floats]:
        """Send a command each tick. Returns the true position and velocity after each: (arms, ticks, joints)."""
        ticks = path.position.shape[1]
        sent = np.concatenate([self._under_way, self._servo_input(path)], axis=1)
        self._under_way = sent[:, ticks:]
        due = sent.reshape(-1, sent.shape[2]).take(self._rows * sent.shape[1] + self._first + np.arange(ticks), axis=0)
        states = self._batch.rollout(ticks, due, record=("qpos", "qvel"))
        return states["qpos"], states["qvel"]

    def measure(self, position: Floats, velocity: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """What the encoders would report."""
        noisy = self._noises * rng.standard_normal((2, *position.shape))
        noisy[0] += position
        noisy[1] += velocity
        measured = np.rint(noisy / self._steps) * self._steps
        return measured[0], measured[1]

    def _servo_input(self, path: Command) -> Floats:
        position = np.rint(path.position / self._step) * self._step
        if self._position_only:
            return self._kp * position
        # Feed-forward is what the driver would send: that of the declared arm, not of this copy.
        return self._kp * position + self._kd * path.velocity + self._dynamics.torque(*path)

    def _between_estimates(self, name: str, rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
        first, second = self._arm.estimates(name)
        return first + (second - first) * rng.uniform(0, 1, shape)
