"""What a task is made of. A new one is a subclass of `Task`, written over arrays with a row for each arm."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from robopg.arm import Arm, Box, Camera
from robopg.arrays import Bools, Floats
from robopg.control.channels import Channel, JointSpeedChannel, ToolSpeedChannel
from robopg.control.goals import Goals
from robopg.control.spec import GOAL, PART, POLICY_RATE, ControlSpec, NamedInput, Timing
from robopg.control.task import TaskSpec
from robopg.control.terms import POINT
from robopg.errors import InputError
from robopg.simulate.scene import clear_of_the_tool, has_fingers, lying
from robopg.simulate.starts import anywhere, in_the_room, room_for_tool, turned_as_at_home


class Fed(NamedTuple):
    """An input that a driver will be fed."""

    size: int = POINT
    max_age: float = 0.3
    """Older than this it makes the arm hold, s."""
    camera: Camera | None = None
    """How it arrives in training. By default, as the arm file's `randomisation.camera` says."""


class Start(NamedTuple):
    position: Floats
    goal: Floats
    part: Floats | None
    """Its pose."""
    opening: Floats
    closing: Bools
    """Whether the gripper starts by squeezing."""


class Moment(NamedTuple):
    """The truth after a step, which training knows and a driver does not. Poses are x y z, and then w x y z."""

    time: float
    position: Floats
    velocity: Floats
    """Of the joints."""
    tool: Floats
    """A pose."""
    goal: Floats
    part: Floats
    """A pose, if `part` is among the task's inputs."""
    opening: Floats
    force: Floats
    """The greatest on the hand during the step, N."""
    rough: Bools
    """Whether that is over a quarter of the table's limit, or has kept a joint as far from its command as a fault."""
    posture: Floats
    """Joint angles on the way to the goal, if the observation uses `posture`; else home."""
    way_left: Floats
    """The length of the rest of that way, rad; or zero."""
    action: Floats
    """Within ±1."""
    asked: Floats
    """The joint speeds that the action asked for."""
    change: Floats
    """From the action before."""


class Task:
    """Give `observation` and `reward`. The rest has the values of reach."""

    observation: ClassVar[Sequence[str]] = ()
    """Terms, such as `tool_error(goal)`."""
    inputs: ClassVar[Mapping[str, Fed]] = {}
    """What a driver will be fed. `part` is the part; for any other, `sense` gives the truth."""
    action: ClassVar[Literal["joint_speed", "tool_speed", "planar_speed"]] = "joint_speed"
    tool_speed: ClassVar[float] = 0.25
    """The fastest that the last two ask for along an axis, m/s."""
    gripper: ClassVar[Literal["closed", "action"] | None] = None
    touches: ClassVar[bool] = False
    """Whether the hand works on the table. If not, the envelope keeps it away."""
    rate: ClassVar[float] = POLICY_RATE
    """Decisions a second."""
    success_is: ClassVar[Mapping[str, Any]] = {}
    """Fields of `TaskSpec`: `duration`, `tolerance`, `subject` and so on."""
    preset: ClassVar[str] = "reach"
    name: ClassVar[str] = ""
    """Of a built-in task. Any other goes by that of its class."""

    def __init__(self, arm: Arm) -> None:
        """`self.arm` has a part only if the task has to do with it."""
        self.arm = arm.touching(self.touches).model_copy(update={} if self._handles() else {"part": None})
        self.home = arm.column("home")

    def reward(self, now: Moment) -> Floats:
        raise InputError(f"{type(self).__name__} needs a method reward(self, now), or --set reward=sparse.")

    def success(self, now: Moment) -> Bools | None:
        """At an episode's end. None: the subject is at the goal, which a driver can tell too."""
        return None

    def sense(self, now: Moment) -> Mapping[str, Floats]:
        """The true values of the task's own inputs, (arms, size)."""
        return {}

    def start(self, goals: Goals, count: int, rng: np.random.Generator, training: bool) -> Start:
        """How episodes begin. A task that keeps arrays of its own resets them here."""
        position, part, shut = self._start_postures(goals, count, rng), None, np.zeros(count)
        if self.arm.part:
            part = lying(
                goals.spots(count, rng, goals.postures.kinematics.tool(position), clear_of_the_tool(self.arm)), rng
            )
        opening = rng.random(count) if self.gripper == "action" else shut
        return Start(position, goals.draw(count, rng, part), part, opening, shut > 0)

    def box(self) -> Box:
        """Where goals lie."""
        return self.arm.goal_box

    def postures_at(self, goals: Goals, points: Floats) -> Floats:
        """With the tool at each point or as near as it gets, turned as at home."""
        return turned_as_at_home(goals.postures, self.home, points)

    @classmethod
    def title(cls) -> str:
        """Its name, which is not inherited."""
        return vars(cls).get("name") or cls.__name__

    def sections(self) -> tuple[ControlSpec, TaskSpec]:
        """Of a new policy's contract."""
        self._check_scene(name := self.title())
        if not isinstance(box := self.box(), Box | Mapping):
            raise InputError(f"{name}.box must return a robopg.arm.Box(low=..., high=...).")
        given = {"box": box, "judged": type(self).success is Task.success}
        task = TaskSpec.parse({**given, **self.success_is, "name": name}, f"{name}.success_is")
        inputs = {GOAL: NamedInput(size=task.goal_size)}
        for key, fed in self.inputs.items():
            inputs[key] = NamedInput.parse({"size": fed.size, "max_age": fed.max_age}, f"{name}'s input {key}")
        arm, gripper = self.arm, self.gripper
        gripper = None if gripper == "closed" and not has_fingers(arm) else gripper
        timing = Timing.at(self.rate, arm)
        return ControlSpec.declared(arm, self.observation, inputs, self._channel(), timing, gripper, name), task

    def _handles(self) -> bool:
        return PART in self.inputs or self.success_is.get("subject") == "part"

    def _check_scene(self, name: str) -> None:
        arm, handles = self.arm, self._handles()
        if handles and not self.touches:
            raise InputError(f"{name} has to do with the part, so it needs touches = True.")
        needs: dict[str, object] = {"[table]": arm.table, "[hand]": arm.hand} if self.touches else {}
        needs |= {"[part]": arm.part} if handles else {}
        needs |= {"[gripper] with hand.fingers": has_fingers(arm)} if self.gripper == "action" else {}
        if missing := [table for table, there in needs.items() if not there]:
            raise InputError(f"{name} needs {' and '.join(missing)} in the arm file; see docs/scenes.md.")

    def _channel(self) -> Channel:
        if self.action == "joint_speed":
            return JointSpeedChannel(scale=tuple(self.arm.column("limits.speed")))
        planar = self.action == "planar_speed"
        return ToolSpeedChannel(scale=(self.tool_speed,) * (3 - planar), box=room_for_tool(self.arm, planar))

    def _start_postures(self, goals: Goals, count: int, rng: np.random.Generator) -> Floats:
        if goals.task.any_posture:
            return anywhere(goals.postures, self.home, count, rng)
        if self.action == "joint_speed":
            return goals.sample(count, rng)[1]
        return in_the_room(goals.postures, self.arm, self.action == "planar_speed", count, rng)
