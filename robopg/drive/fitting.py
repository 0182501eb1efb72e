"""One version of a policy, checked against the arm that it is to drive."""

from robopg.arm import Arm
from robopg.control.reach import Goals
from robopg.control.step import ControlStep
from robopg.drive.sources import Source
from robopg.policy.confinement import confined
from robopg.policy.trained_range import TrainedRange
from robopg.settings import merged


class Fitting:
    def __init__(self, source: Source, declared: Arm, speed: float) -> None:
        self.source = source
        self.spec, task = source.contract.driven_section()
        arm = source.contract.on_arm(declared)
        self.arm = _slowed(confined(arm, source.limits) if source.limits else arm, speed)
        """With the limits in force."""
        self.task = task.model_copy(update={"duration": task.duration / speed})
        self.goals, self.step = Goals(self.arm, task.box), ControlStep(self.spec, self.arm)
        self.trained = TrainedRange(source.contract)


def _slowed(arm: Arm, share: float) -> Arm:
    """Only the speeds: braking keeps its full strength."""
    joints = {name: {"limits": {"speed": joint.limits.speed * share}} for name, joint in arm.joints.items()}
    workspace = {"tool_speed": arm.workspace.tool_speed * share}
    return Arm.parse(merged(arm.model_dump(), {"joints": joints, "workspace": workspace}), arm.name)
