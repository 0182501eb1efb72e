"""From a wanted opening to the goal for the gripper's servo."""

from robopg.arm.wiring import Gripper


class Grip:
    """Make one in `Bus.enable`. Given the torque of a gripper that is on, it goes on holding what it holds."""

    def __init__(self, gripper: Gripper, tick: float, position: float, torque: float = 0.0) -> None:
        self._gripper, self._stride, self._lead = gripper, gripper.speed * tick, gripper.torque / gripper.kp
        self._wanted = self._goal = position + torque / gripper.kp

    def goal(self, opening: float | None, position: float) -> float:
        """Call once a tick, with the measured position. The goal leads it by no more than makes the torque cap."""
        if opening is not None:
            self._wanted = self._gripper.angle(opening)
        goal = min(max(self._wanted, self._goal - self._stride), self._goal + self._stride)
        self._goal = min(max(goal, position - self._lead), position + self._lead)
        return self._goal
