"""An arm's task as a batched Gymnasium environment."""

import math
from typing import Any, ClassVar, NamedTuple

import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from robopg.arm import ArmSource, Randomisation, load_arm
from robopg.arrays import Bools, Floats, Singles
from robopg.control.goals import Goals
from robopg.control.spec import POSTURE
from robopg.control.state import Command
from robopg.control.step import ControlStep
from robopg.control.ways import Guide
from robopg.errors import InputError
from robopg.policy import Contract
from robopg.simulate.arms import SimulatedArms
from robopg.simulate.own_code import Checked, blamed
from robopg.simulate.referee import Referee, sparse_reward
from robopg.simulate.senses import Senses
from robopg.simulate.task import Moment, Task
from robopg.simulate.tasks import TASKS, TaskSource, arm_for, load_task, task_of


class Ticks(NamedTuple):
    """Of one step: (arms, ticks, ...). A goal that stands still has only one."""

    command: Command
    position: Floats
    goal: Floats


class TaskVectorEnv(VectorEnv[Singles, Singles, Any]):
    """All episodes last equally long, so the copies reset together.

    A step runs from one action's first command to the next one's, so its observation holds the command as it stands
    and a measurement from `timing.delay` ticks before: just what the driver sends. The last step's info has
    `is_success`, and the rest of `Referee.verdict`.
    """

    metadata: ClassVar[dict[str, Any]] = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # type: ignore[misc]

    def __init__(
        self,
        num_envs: int = 1,
        arm: ArmSource = "openarm",
        task: TaskSource | None = None,
        *,
        policy: Contract | None = None,
        randomisation: Randomisation | None = None,
        sparse: bool | None = None,
        training: bool = False,
        watched: bool = False,
        threads: int = 1,
    ) -> None:
        """An existing `policy` brings its own observation, action, timing and task; with neither, it is reach.

        `sparse` rewards only being at the goal; by default, if the task has no reward. `training` lets the task use
        its easier starts. If `watched`, and always at a table, an episode fails where a driver would stop the arm for
        straying from its command.
        """
        kind = task_of(policy, task) if policy else load_task(task or "reach")
        arm = policy.on_arm(load_arm(arm)) if policy else arm_for(arm, kind)
        with blamed(kind.__name__):
            self.rules = kind(arm)
            if not hasattr(self.rules, "home"):
                raise InputError(f"{kind.__name__}.__init__ must call super().__init__(arm).")
            spec, self.task = policy.arm_section() if policy else self.rules.sections()
        arm = self.rules.arm
        self._rules = self.rules if kind in TASKS.values() else Checked(self.rules)
        if spec.arm.part and not arm.part:
            raise InputError(f"{self.task.name} needs a [part], and {arm.name} has none.")
        if sparse and (self.task.goal_speed or not self.task.judged):
            raise InputError(f"{self.task.name} has no goal that stands still to judge by, and so no sparse reward.")
        self.num_envs, self.arm, self.control = num_envs, arm, ControlStep(spec, arm)
        largest = float(np.finfo(np.float32).max)
        self.single_observation_space = Box(-largest, largest, (spec.observation_size,))
        self.single_action_space = Box(-1.0, 1.0, (spec.action_size,))
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        ranges, touches = randomisation or arm.randomisation, bool(arm.table and arm.table.touched)
        self.arms = SimulatedArms(arm, num_envs, ranges, threads, at_table=touches, grips=spec.gripper == "action")
        self._senses, self._goals = Senses(spec, self.rules, self._rules.sense, ranges.camera), Goals(arm, self.task)
        self._sparse = kind.reward is Task.reward and self.task.judged if sparse is None else sparse
        self._training, self._watched = training, watched or touches
        self._period, self._zeros = spec.period, np.zeros(num_envs)
        self.episode_steps = max(1, int(self.task.duration / spec.period + 1e-9))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Singles, dict[str, Any]]:
        """`options` may give the copies their `pose`, `goal` and `traits`. What it lacks is drawn."""
        super().reset(seed=seed)
        given, count, rng, spec = options or {}, self.num_envs, self.np_random, self.control.spec
        start = self._rules.start(self._goals, count, rng, self._training)
        pose, self.goal = given.get("pose", start.position), given.get("goal", start.goal)
        self._course = self._goals.courses(count, rng) if self.task.goal_speed else None
        if self._course:
            self.goal = self._course.at(np.zeros(1))[:, 0]
        self._guide = None
        if POSTURE in spec.inputs:
            self._guide = Guide(self._goals.postures, pose, self.goal, spec.period, bool(self._course))
        self.arms.reset(pose, rng, given.get("traits"), start)
        self.position, self.velocity = pose, np.zeros_like(pose)
        """The true state."""
        self.steps, self._action = 0, np.zeros((count, spec.action_size))
        self._referee = Referee(self.task, self.arm, self.control, count, self.episode_steps, self._watched)
        self.now = self._moment(self._action, self.velocity)
        self._senses.reset(self.now, rng)
        return self._observe(self.position, self.velocity, -1, Command.at_rest(pose)), {}

    def step(self, actions: Singles) -> tuple[Singles, Floats, Bools, Bools, dict[str, Any]]:
        no, timing = np.zeros(self.num_envs, bool), self.control.spec.timing
        if self.steps == self.episode_steps:
            return self.reset()[0], np.zeros(self.num_envs), no, no.copy(), {}
        actions = self._senses.heeded(np.asarray(actions))
        asked = self.control.velocity(self.packed, actions)
        path, _ = self.control.follow(self.state, asked)
        positions, velocities = self.arms.follow(path, self.control.opening(actions))
        earlier = timing.period - timing.delay - 1
        position = self.position if earlier < 0 else positions[:, earlier]
        velocity = self.velocity if earlier < 0 else velocities[:, earlier]
        self.position, self.velocity, goals = positions[:, -1], velocities[:, -1], self.goal[:, None]
        if self._course:
            goals = self._course.at((self.steps + np.arange(1, timing.period + 1) / timing.period) * self._period)
            self.goal = goals[:, -1]
        if self._guide:
            self._guide.follow(position, self.goal)
        self.steps += 1
        self.ticks = Ticks(path, positions, goals)
        self._referee.watch(path, positions, velocities, goals, self.arms.handling)
        action = np.minimum(np.maximum(actions, -1.0, dtype=float), 1.0)
        if math.isnan(np.vdot(action, action) + np.vdot(asked, asked)):  # some arm holds
            action, asked = np.nan_to_num(action), np.nan_to_num(asked)
        self.now = self._moment(action, asked)
        observation, reward = self._observe(position, velocity, earlier, path.end()), self.reward(self.now)
        if self.steps < self.episode_steps:
            return observation, reward, no, no.copy(), {}
        verdict = self._referee.verdict(self._rules.success(self.now))
        return observation, reward, no, ~no, verdict | {f"_{name}": ~no for name in verdict}

    def reward(self, now: Moment) -> Floats:
        return sparse_reward(self.task, now) if self._sparse else self._rules.reward(now)

    def _moment(self, action: Floats, asked: Floats) -> Moment:
        at, tool, zeros = self.arms.handling, self.control.kinematics.pose(self.position), self._zeros
        part, opening, force = (at.part[:, -1], at.opening[:, -1], at.force) if at else (tool[:, :0], zeros, zeros)
        change, self._action, time = action - self._action, action, self.steps * self._period
        state = self.position, self.velocity, tool, self.goal, part, opening, force, self._referee.rough
        posture, left = (
            (self._guide.posture, self._guide.left(self.position)) if self._guide else (self.rules.home, zeros)
        )
        return Moment(time, *state, posture, left, action, asked, change)

    def _observe(self, position: Floats, velocity: Floats, tick: int, command: Command) -> Singles:
        opening = self.arms.handling.opening[:, max(tick, 0)] if self.arms.handling else self._zeros
        position, velocity = self.arms.measure(position, velocity, self.np_random)
        self.state = self._senses.state(position, velocity, command, self.now, opening)
        self.packed = self.control.layout.packed(self.state)
        return self.control.observe(self.packed)
