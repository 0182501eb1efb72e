"""One version of a policy, checked against the arm that it is to drive."""

from robopg.arm import Arm
from robopg.control.channels import ToolSpeedChannel
from robopg.control.goals import Goals
from robopg.control.spec import PART, ControlSpec
from robopg.control.step import ControlStep
from robopg.control.terms import POINT
from robopg.drive.routes import Routes, rest_pose
from robopg.drive.sources import Source
from robopg.drive.whereabouts import Whereabouts
from robopg.policy.confinement import confined
from robopg.policy.trained_range import TrainedRange
from robopg.settings import merged

_AS_GOOD_AS_REST = 0.05
"""Of any joint, rad."""


class CheckedPolicy:
    def __init__(self, source: Source, declared: Arm, speed: float) -> None:
        self.source, self.speed = source, speed
        self.spec, task = source.contract.driven_section()
        self.arm = _slowed(_under(source.limits, source.contract.on_arm(declared), declared), speed)
        """With the limits in force."""
        self.task = task.model_copy(update={"duration": task.duration / speed})
        self.goals, self.step = Goals(self.arm, task), ControlStep(_slowed_tool(self.spec, speed), self.arm)
        self.trained, self.routes = TrainedRange(source.contract), Routes(self.arm)
        handles = PART in self.spec.fed and self.spec.arm.part and self.arm.part and self.spec.fed[PART].size >= POINT
        self.whereabouts = Whereabouts(self.spec, task, self.arm) if handles else None

    @property
    def duties(self) -> dict[str, object]:
        """What goals, feeds and people near the arm count on. A new version must keep to it."""
        task, spec = self.task, self.spec
        return {
            "task": (task.name, task.subject, task.goal_size, bool(task.goal_speed)),
            "inputs to be fed": {name: each.size for name, each in spec.fed.items()},
            "use of the gripper": spec.gripper,
            "work at the table": bool(spec.arm.table and spec.arm.table.touched),
        }


def _under(limits: frozenset[str], arm: Arm, declared: Arm) -> Arm:
    """Where the policy's or the servers' limits keep the arm from its rest pose, torque off would let it fall."""
    for each in sorted(limits):
        arm = confined(arm, Arm.parse_json(each, "A server's arm file"))
    if arm.bus and not arm.bus.brakes and abs(rest_pose(arm) - rest_pose(declared)).max() > _AS_GOOD_AS_REST:
        return arm.model_copy(update={"bus": arm.bus.model_copy(update={"stay_on": True})})
    return arm


def _slowed(arm: Arm, share: float) -> Arm:
    """Only the speeds: braking keeps its full strength."""
    joints = {name: {"limits": {"speed": joint.limits.speed * share}} for name, joint in arm.joints.items()}
    workspace = {"tool_speed": arm.workspace.tool_speed * share}
    return Arm.parse(merged(arm.model_dump(), {"joints": joints, "workspace": workspace}), arm.name)


def _slowed_tool(spec: ControlSpec, share: float) -> ControlSpec:
    """Such a policy keeps so far under the limits that a share of them would hardly slow it."""
    if not isinstance(spec.action, ToolSpeedChannel):
        return spec
    action = spec.action.model_copy(update={"scale": tuple(share * each for each in spec.action.scale)})
    return spec.model_copy(update={"action": action})
