"""Where a policy has been in training."""

from collections.abc import Sequence
from operator import gt, lt

import numpy as np

from robopg.control.state import ArmState, Command, Input
from robopg.policy.contract import Contract


def at_home(contract: Contract) -> ArmState:
    """A state that any policy has met: at rest at home, with every point in the middle of the goal box."""
    spec, task = contract.arm_section()
    home, middle = spec.arm.column("home")[None], np.mean([task.box.low, task.box.high], axis=0)
    pose = np.r_[middle, 1, 0, 0, 0][None]
    inputs = {name: Input(np.resize(pose, (1, each.size)), np.zeros(1)) for name, each in spec.inputs.items()}
    return ArmState(home, np.zeros_like(home), np.zeros(1), Command.at_rest(home), inputs)


class TrainedRange:
    """On plain numbers, for which numpy would take ten times as long."""

    def __init__(self, contract: Contract) -> None:
        spec, task = contract.arm_section()
        self._low = [*spec.arm.column("limits.lower").tolist(), *task.box.low]
        self._high = [*spec.arm.column("limits.upper").tolist(), *task.box.high]

    def excludes(self, position: Sequence[float], goal: Sequence[float]) -> bool:
        """Whether a measured joint is outside its range, or the goal outside its box."""
        values = (*position, *goal)
        return any(map(lt, values, self._low)) or any(map(gt, values, self._high))
