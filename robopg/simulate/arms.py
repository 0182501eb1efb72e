"""Many simulated copies of one arm, each with its own dynamics."""

import numpy as np

from robopg.arm import Arm, Randomisation
from robopg.arm.dynamics import Dynamics
from robopg.arrays import Floats
from robopg.bus import protocol_of
from robopg.control.state import Command
from robopg.simulate.mechanisms import Mechanisms
from robopg.simulate.task import Start
from robopg.simulate.traits import Traits, drawn_traits
from robopg.simulate.workbench import Handling, Workbench


class SimulatedArms:
    """Commands go in as the driver sends them, and true states come out."""

    def __init__(
        self,
        arm: Arm,
        count: int,
        randomisation: Randomisation,
        threads: int = 1,
        *,
        at_table: bool = False,
        grips: bool = False,
    ) -> None:
        self._arm, self._ranges, self._dynamics = arm, randomisation, Dynamics(arm)
        self._bench = Workbench(arm, count, threads, grips) if at_table else None
        self.mechanisms = self._bench or Mechanisms(arm, count, threads)
        self._step = arm.column("encoder.step")
        # For position and velocity, and repeated for each arm: numpy broadcasts slowly along an axis so short.
        self._steps, noises = (
            np.repeat([[arm.column(f"encoder.{name}")], [arm.column(f"encoder.speed_{name}")]], count, axis=1)
            for name in ("step", "noise")
        )
        self._noises = randomisation.noise * noises
        self._position_only = arm.bus is not None and protocol_of(arm).position_only
        self._rows = np.arange(count)[:, None]
        self._errors: Floats | None = None
        """What each encoder reads beyond its link's angle."""

    @property
    def handling(self) -> Handling | None:
        """What the last ticks brought at the table."""
        return self._bench.handling if self._bench else None

    def reset(
        self, pose: Floats, rng: np.random.Generator, traits: Traits | None = None, start: Start | None = None
    ) -> None:
        """Put the arms at rest at `pose`, (arms, joints). Unless they are given, their `traits` are drawn."""
        ranges, self._rng = self._ranges, rng
        traits = traits or drawn_traits(self._arm, ranges, len(pose), rng)
        if self._bench:
            self._bench.vary(ranges, rng)
        self.mechanisms.reset(traits, pose)
        if self._bench and start:
            self._bench.set_out(start.part, start.opening, start.opening * ~start.closing)
        self._kp, self._kd, self._lag = traits.kp[:, None], traits.kd[:, None], traits.lag[:, None]
        self._jitter = ranges.jitter * self._arm.rate
        self._longest = int(np.ceil(traits.lag.max() + self._jitter))
        self._hold_back(self._lag)
        self._errors = None
        if ranges.offset or ranges.backlash[1]:
            self._offset = rng.uniform(-ranges.offset, ranges.offset, pose.shape)
            self._play, self._friction = rng.uniform(*ranges.backlash, pose.shape), traits.friction + 1e-9
            self._misread(Command.at_rest(pose))
        self._under_way = self._servo_input(Command.at_rest(np.repeat(pose[:, None], self._longest, axis=1)))

    def follow(self, path: Command, opening: Floats | None = None) -> tuple[Floats, Floats]:
        """Send a command each tick. Returns the true position and velocity after each: (arms, ticks, joints).

        `opening` is for the grippers. One that gets NaN goes on as it was.
        """
        ticks = path.position.shape[1]
        if self._bench and opening is not None:
            self._bench.wanted = np.where(np.isnan(opening), self._bench.wanted, opening)
        if self._jitter:
            self._hold_back(self._lag + self._rng.uniform(0, self._jitter, (len(path.position), 1)))
        if self._errors is not None:
            self._misread(path.end())
        sent = np.concatenate([self._under_way, self._servo_input(path)], axis=1)
        self._under_way = sent[:, ticks:]
        inputs, rows = sent.reshape(-1, sent.shape[2]), self._rows * sent.shape[1] + self._first + np.arange(ticks)
        due = inputs.take(rows, axis=0)
        if self._fractional:
            due += self._part[..., None] * (inputs.take(rows - 1, axis=0) - due)
        return self.mechanisms.follow(due)

    def measure(self, position: Floats, velocity: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """What the encoders would report."""
        noisy = self._noises * rng.standard_normal((2, *position.shape))
        noisy[0] += position if self._errors is None else position + self._errors
        noisy[1] += velocity
        measured = np.rint(noisy / self._steps) * self._steps
        return measured[0], measured[1]

    def _hold_back(self, ticks: Floats) -> None:
        self._part, whole = np.modf(ticks)
        self._first, self._fractional = self._longest - whole.astype(int), self._part.any()

    def _misread(self, command: Command) -> None:
        """An encoder is on the motor's side of the play, and so is ahead of its link the way that the motor pulls."""
        pull = self._dynamics.torque(*command) + self._friction * np.sign(command.velocity)
        self._errors = self._offset + self._play / 2 * np.clip(pull / self._friction, -1, 1)

    def _servo_input(self, path: Command) -> Floats:
        position = np.rint(path.position / self._step) * self._step
        if self._errors is not None:
            position -= self._errors[:, None]
        if self._position_only:
            return self._kp * position
        # Feed-forward is what the driver would send: that of the declared arm, not of this copy.
        return self._kp * position + self._kd * path.velocity + self._dynamics.torque(*path)
