"""A motion that shows an arm's dynamics, for `robopg fit`. It is an action source, so the envelope guards all of it."""

from functools import partial

import numpy as np

from robopg import __version__
from robopg.arm import Arm
from robopg.arm.kinematics import Kinematics
from robopg.arrays import Floats
from robopg.control.channels import JointSpeedChannel
from robopg.control.envelope import Envelope
from robopg.control.goals import Goals
from robopg.control.spec import GOAL, POLICY_RATE, ControlSpec, NamedInput, Timing
from robopg.control.state import ArmState
from robopg.control.task import TaskSpec
from robopg.control.terms import Term
from robopg.drive.routes import clear
from robopg.errors import InputError
from robopg.policy import Contract, Origin
from robopg.policy.contract import EXCITATION
from robopg.wire.stream import Answer

_LEG = 2.0
"""Time for each pose, s."""
_PACES = (0.15, 0.6)
"""Shares of the speed limits. Slow legs show dry friction, and fast ones damping and delay."""
_SHAKE, _SLOWEST, _FASTEST = 0.4, 0.7, 6.0
"""The share of the acceleration limits with which most legs shake each joint, and how fast, Hz. That shows gains."""
_APPROACH = 4.0
_CANDIDATES = 200


class Excitation:
    """From home through poses of the goal box, along straight lines that are clear, and home again."""

    problem: str | None = None

    def __init__(self, arm: Arm, seconds: float, speed: float) -> None:
        """`speed` is the driver's share of the speed limits."""
        if not 10 <= seconds <= 600:
            raise InputError(f"An excitation lasts 10 to 600 s; got {seconds:g}.")
        self._limit, self._home = arm.column("limits.speed"), arm.column("home")
        self._channel = JointSpeedChannel(scale=tuple(self._limit))
        control = ControlSpec(
            arm=arm.touching(False),
            inputs={GOAL: NamedInput()},
            observation=(Term.of("joint_position", arm),),
            action=self._channel,
            timing=Timing.at(POLICY_RATE, arm),
        )
        self.contract = Contract(
            observation_size=len(arm.joints),
            action_size=len(arm.joints),
            control=control,
            task=TaskSpec(box=arm.goal_box, duration=seconds * speed),  # the driver gives a slowed task more time
            origin=Origin(robopg=__version__, algorithm=EXCITATION, seed=0, steps=0),
        )
        self._arm, self._speed, self._seconds = control.arm, speed, seconds
        self._period = control.period
        self._answers: dict[int, Answer] = {}

    def plan(self, seed: int) -> Floats:
        """Draw the motion. Gives its episode's goal: where the tool is at home."""
        arm, rng, legs = self._arm, np.random.default_rng(seed), int(self._seconds / _LEG) + 1
        self._poses = _route(arm, legs, rng)
        self._paces = self._speed * rng.uniform(*_PACES, legs)
        self._spins = 2 * np.pi * _SLOWEST * (_FASTEST / _SLOWEST) ** rng.random(self._poses.shape)
        shake = np.minimum(_SHAKE * arm.column("limits.acceleration") / self._spins, 0.2 * self._limit)
        self._shakes = self._speed * shake * (np.arange(legs) % 3 > 0)[:, None]
        self._time, self._homeward = 0.0, False
        return Kinematics(arm).tool(self._home)

    def send(self, sequence: int, state: ArmState) -> None:
        position, (leg, into) = state.command.position[0], divmod(self._time, _LEG)
        self._time += self._period
        fastest = self._speed * _PACES[1]
        way_home = np.abs((self._home - position) / self._limit).max() / fastest
        self._homeward |= self._time + way_home + _LEG >= self._seconds
        if self._homeward:
            velocity = self._towards(self._home - position, fastest)
        else:
            shake = self._shakes[int(leg)] * np.sin(self._spins[int(leg)] * into)
            velocity = self._towards(self._poses[int(leg)] - position, self._paces[int(leg)]) + shake
        self._answers = {sequence: Answer(self._channel.action_for(velocity).astype(np.float32), 0.0)}

    def poll(self, sequence: int) -> Answer | None:
        return self._answers.get(sequence)

    def _towards(self, gap: Floats, pace: float) -> Floats:
        return gap * min(_APPROACH, pace / max(np.abs(gap / self._limit).max(), 1e-9))


def _route(arm: Arm, count: int, rng: np.random.Generator) -> Floats:
    """Each pose can be reached in a straight line from the one before, and from home."""
    free, home = partial(clear, Envelope(arm)), arm.column("home")
    poses = np.array([pose for pose in Goals(arm, arm.goal_box).sample(_CANDIDATES, rng)[1] if free(home, pose)])
    if not len(poses):
        raise InputError(f"{arm.name} has no clear, straight way from home into its goal_box.")
    route = [home]
    for _ in range(count):
        route.append(next((pose for pose in rng.permutation(poses) if free(route[-1], pose)), home))
    return np.array(route[1:])
