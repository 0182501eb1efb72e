"""Many simulated copies of one arm, each with its own dynamics."""

import numpy as np

from robopg.arm import Arm, Randomisation
from robopg.arm.dynamics import Dynamics
from robopg.arrays import Floats
from robopg.bus import protocol_of
from robopg.control.state import Command
from robopg.simulate.mechanisms import Mechanisms
from robopg.simulate.traits import Traits, drawn_traits


class SimulatedArms:
    """Commands go in as the driver sends them, and true states come out."""

    def __init__(self, arm: Arm, count: int, randomisation: Randomisation, threads: int = 1) -> None:
        self._arm, self._ranges, self._dynamics = arm, randomisation, Dynamics(arm)
        self._mechanisms = Mechanisms(arm, count, threads)
        self._step = arm.column("encoder.step")
        # For position and velocity, and repeated for each arm: numpy broadcasts slowly along an axis so short.
        self._steps, noises = (
            np.repeat([[arm.column(f"encoder.{name}")], [arm.column(f"encoder.speed_{name}")]], count, axis=1)
            for name in ("step", "noise")
        )
        self._noises = randomisation.noise * noises
        self._position_only = arm.bus is not None and protocol_of(arm).position_only
        self._rows = np.arange(count)[:, None]

    def reset(self, pose: Floats, rng: np.random.Generator, traits: Traits | None = None) -> None:
        """Put the arms at rest at `pose`, (arms, joints). Unless they are given, their `traits` are drawn."""
        traits = traits or drawn_traits(self._arm, self._ranges, len(pose), rng)
        self._mechanisms.reset(traits, pose)
        self._kp, self._kd = traits.kp[:, None], traits.kd[:, None]
        longest, (self._part, whole) = int(np.ceil(traits.lag.max())), np.modf(traits.lag[:, None])
        self._first, self._fractional = longest - whole.astype(int), self._part.any()
        self._under_way = self._servo_input(Command.at_rest(np.repeat(pose[:, None], longest, axis=1)))

    def follow(self, path: Command) -> tuple[Floats, Floats]:
        """Send a command each tick. Returns the true position and velocity after each: (arms, ticks, joints)."""
        ticks = path.position.shape[1]
        sent = np.concatenate([self._under_way, self._servo_input(path)], axis=1)
        self._under_way = sent[:, ticks:]
        inputs, rows = sent.reshape(-1, sent.shape[2]), self._rows * sent.shape[1] + self._first + np.arange(ticks)
        due = inputs.take(rows, axis=0)
        if self._fractional:
            due += self._part[..., None] * (inputs.take(rows - 1, axis=0) - due)
        return self._mechanisms.follow(due)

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
