"""What a task is made of. A new one is a subclass of `Task`, written over arrays with a row for each arm."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from robopg.arm import Arm, Box, Camera
from robopg.arrays import Bools, Floats
from robopg.control.channels import Channel, JointSpeedChannel, ToolSpeedChannel
from robopg.control.goals import Goals
from robopg.control.spec import GOAL, PART, POLICY_RATE, ControlSpec, NamedInput, Timing
from robopg.control.task import TaskSpec, length
from robopg.control.terms import POINT
from robopg.errors import InputError
from robopg.simulate.scene import clear_of_the_tool, has_fingers, lying

_SAG = 0.03
"""A hand starts this much higher, since an arm that is heavier than it should be first sinks, m."""
_WOUND_UP = 2.0
"""Inverse kinematics that ends this far from home has flipped the arm over, as no tool action does, rad."""
_AROUND = 0.07
"""How far beyond the goal box a tool at the table may go, to get behind a part, m."""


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
        raise InputError(f"{type(self).__name__} needs a method reward(self, now).")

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

    def sections(self) -> tuple[ControlSpec, TaskSpec]:
        """Of a new policy's contract."""
        name = type(self).__dict__.get("name") or type(self).__name__
        self._check_scene(name)
        judged = type(self).success is Task.success
        task = TaskSpec.parse({"name": name, "box": self.box(), "judged": judged, **self.success_is}, name)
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
            raise InputError(f"{name} needs {' and '.join(missing)} in the arm file; see docs/tasks.md.")

    def _channel(self) -> Channel:
        if self.action == "joint_speed":
            return JointSpeedChannel(scale=tuple(self.arm.column("limits.speed")))
        if self.action not in ("tool_speed", "planar_speed"):
            raise InputError(f"action is joint_speed, tool_speed or planar_speed, not {self.action!r}.")
        return ToolSpeedChannel(scale=(self.tool_speed,) * (3 if self.action == "tool_speed" else 2), box=self._room())

    def _room(self) -> Box:
        """For the tool. A plane is a little under the part's middle, so as not to tip it, or else at the goal box's."""
        arm = self.arm
        low, high = np.array(arm.goal_box.low), np.array(arm.goal_box.high)
        if self.touches and arm.table:
            middle, around = arm.table.top + (0.4 * arm.part.size[2] if arm.part else 0), np.array([1, 1, 0.3])
            low, high = low - _AROUND * around, high + _AROUND * around
            low[2] = arm.table.top + (middle - arm.table.top) * 0.7 if arm.part else arm.table.top - arm.table.press
            if self.action == "planar_speed":
                low[2], high[2] = middle - 1e-3, middle + 1e-3
        return Box(low=tuple(low), high=tuple(high))

    def _start_postures(self, goals: Goals, count: int, rng: np.random.Generator) -> Floats:
        """A tool that keeps its orientation starts with it, or at home."""
        postures = goals.postures
        if goals.task.any_posture:
            drawn = postures.drawn(20 * count + 100, rng)
            return np.resize(np.vstack([drawn[postures.clear(drawn)], self.home]), (count, len(self.home)))
        if self.action == "joint_speed":
            return goals.sample(count, rng)[1]
        room = self._room()
        points = rng.uniform(room.low, room.high, (count, 3))
        points[:, 2] += _SAG * self.touches
        found = self.postures_at(goals, points)
        return np.where((rng.random(count) < 0.8)[:, None], found, self.home)

    def postures_at(self, goals: Goals, points: Floats) -> Floats:
        """With the tool at each point or as near as it gets, turned as at home."""
        postures, homes = goals.postures, np.tile(self.home, (len(points), 1))
        found, _ = postures.solved(np.hstack([points, postures.kinematics.pose(homes)[:, POINT:]]), homes)
        usable = postures.clear(found) & (length(found - homes) < _WOUND_UP)
        return np.where(usable[:, None], found, homes)
