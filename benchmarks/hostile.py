"""Actions that try to break the envelope."""

import numpy as np

from robopg.arm import Arm
from robopg.arm.kinematics import Kinematics, joint_step
from robopg.arrays import Floats
from robopg.control.state import ArmState
from robopg.control.step import ControlStep
from robopg.wire.stream import Answer

_POISON = [np.nan, np.inf, -np.inf, 1e38, -1e38, 1e-40]


class Hostile:
    """Each arm keeps a tactic for a while: full speed in one direction, noise, shaking at one frequency, or diving at
    the floor, a keep-out or its own base. Now and then an action is NaN, infinite or huge.

    It is also an `ActionSource`, for one arm.
    """

    problem = None

    def __init__(self, arm: Arm, count: int, seed: int, rate: float) -> None:
        """It is called `rate` times a second."""
        self._rate = rate
        self._rng, self._kinematics, self._step = np.random.default_rng(seed), Kinematics(arm), 0
        self._tactic, self._beat = np.zeros((count, 1), int), np.ones((count, 1), int)
        self._signs, self._target = np.ones((count, len(arm.joints))), np.zeros((count, 3))
        space = arm.workspace
        self._regions = np.array(
            [(box.low, box.high) for box in space.keep_out.values()]
            + [
                ((-0.1, -0.2, -0.1), (0.1, 0.1, 0.4)),
                ((-0.5, -0.5, (space.floor or 0) - 0.2), (0.7, 0.5, space.floor or 0)),
            ]
        )

    def __call__(self, position: Floats) -> Floats:
        rng, shape = self._rng, self._signs.shape
        change = rng.random(shape[0]) < (1 / self._rate if self._step else 1)
        count = int(change.sum())
        self._tactic[change], self._beat[change] = (
            rng.integers(5, size=(count, 1)),
            rng.integers(1, round(self._rate / 2), (count, 1)),
        )
        self._signs[change] = rng.choice([-1.0, 1.0], (count, shape[1]))
        self._target[change] = rng.uniform(*self._regions[rng.integers(len(self._regions), size=count)].swapaxes(0, 1))
        self._step += 1
        tool, jacobian = self._kinematics.tool_and_jacobian(position)
        dive = 20 * joint_step(jacobian, self._target - tool, 0.05)
        shake = self._signs * (-1.0) ** (self._step // self._beat)
        action = np.choose(self._tactic, [self._signs, rng.normal(0, 2, shape), shake, dive, dive])
        return np.where(rng.random(shape) < 0.002, rng.choice(_POISON, shape), action)

    def send(self, sequence: int, state: ArmState) -> None:
        self._action = self(state.position)[0].astype(np.float32)

    def poll(self, sequence: int) -> Answer:
        return Answer(self._action, 0.0)


def speeds(step: ControlStep, actions: Floats) -> Floats:
    """What actions of the joint-speed channel ask for, which is the same in any state."""
    return step.velocity(np.zeros((len(actions), step.layout.width)), actions)
