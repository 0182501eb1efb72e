"""The reach task as a Gymnasium environment, batched and single."""

from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from robopg.arm import Arm, ArmSource, Randomisation, load_arm
from robopg.arrays import Bools, Floats, Singles
from robopg.control.observation import Term
from robopg.control.reach import GOAL, Goals, Reach
from robopg.control.spec import ControlSpec, JointSpeedChannel, PointInput, Timing
from robopg.control.state import ArmState, Command, Input
from robopg.control.step import ControlStep
from robopg.policy import Contract
from robopg.simulate.arms import SimulatedArms

POLICY_RATE = 50


def reach_control(arm: Arm) -> ControlSpec:
    """What a new reach policy for `arm` sees and does."""
    of_joints = ("joint_position", "joint_velocity", "command_velocity", "command_lead")
    of_goal = ("tool_error", "tool_direction", "joint_direction")
    period = max(2, int(arm.rate // POLICY_RATE))
    return ControlSpec(
        arm=arm,
        inputs={GOAL: PointInput()},
        observation=(*(Term.of(kind, arm) for kind in of_joints), *(Term.of(kind, arm, GOAL) for kind in of_goal)),
        action=JointSpeedChannel(scale=tuple(arm.column("limits.speed"))),
        timing=Timing(period=period, delay=period),
    )


def _length(vectors: Floats) -> Floats:
    return np.sqrt(np.vecdot(vectors, vectors))


class ReachVectorEnv(VectorEnv[Singles, Singles, Any]):
    """Bring the tool to a goal and to rest. All episodes last equally long, so the copies reset together.

    A step runs from one action's first command to the next one's, so its observation holds the command as it stands
    and a measurement from `timing.delay` ticks before: just what the driver sends. The last step's info has
    `is_success`.
    """

    metadata: ClassVar[dict[str, Any]] = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # type: ignore[misc]

    def __init__(
        self,
        num_envs: int = 1,
        arm: ArmSource = "openarm",
        *,
        policy: Contract | None = None,
        randomisation: Randomisation | None = None,
        threads: int = 1,
    ) -> None:
        """An existing `policy` brings its own observation, action, timing and task."""
        arm = policy.on_arm(load_arm(arm)) if policy else load_arm(arm)
        spec, self.task = policy.arm_section() if policy else (reach_control(arm), Reach.on(arm))
        self.num_envs, self.control = num_envs, ControlStep(spec, arm)
        largest = float(np.finfo(np.float32).max)
        self.single_observation_space = Box(-largest, largest, (spec.observation_size,))
        self.single_action_space = Box(-1.0, 1.0, (len(spec.arm.joints),))
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._arms = SimulatedArms(arm, num_envs, randomisation or arm.randomisation, threads)
        self._goals = Goals(arm, self.task.box)
        self._home = spec.arm.column("home")
        self._age = np.full(num_envs, spec.arm.tick)
        self._episode_steps = int(self.task.duration / spec.period + 1e-9)
        self._rest_ticks = round(self.task.rest_time * spec.arm.rate)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Singles, dict[str, Any]]:
        """`options` may give the copies their `pose`, `goal` and `traits`. What it lacks is drawn."""
        super().reset(seed=seed)
        given, count, rng = options or {}, self.num_envs, self.np_random
        pose = given["pose"] if "pose" in given else self._goals.sample(count, rng)[1]
        self.goal = given["goal"] if "goal" in given else self._goals.sample(count, rng)[0]
        self._arms.reset(pose, rng, given.get("traits"))
        self.position, self.velocity = pose, np.zeros_like(pose)
        """The true state."""
        self._steps_left = self._episode_steps
        self._stayed = np.ones(self.num_envs, bool)
        return self._observe(self.position, self.velocity, Command.at_rest(pose)), {}

    def step(self, actions: Singles) -> tuple[Singles, Floats, Bools, Bools, dict[str, Any]]:
        no = np.zeros(self.num_envs, bool)
        if self._steps_left == 0:
            return self.reset()[0], np.zeros(self.num_envs), no, no.copy(), {}
        timing = self.control.spec.timing
        path, _ = self.control.command(self.state, np.asarray(actions))
        positions, velocities = self._arms.follow(path)
        earlier = timing.period - timing.delay - 1
        measured = (self.position, self.velocity) if earlier < 0 else (positions[:, earlier], velocities[:, earlier])
        self.position, self.velocity = positions[:, -1], velocities[:, -1]
        self._steps_left -= 1
        # Both ends of the last `rest_time` count, hence the one tick more.
        if (judged := self._rest_ticks + 1 - self._steps_left * timing.period) > 0:
            distances = self._distance(positions[:, -judged:], self.goal[:, None])
            self._stayed &= self.task.arrived(distances, velocities[:, -judged:]).all(axis=1)
        observation, reward = self._observe(*measured, path.end()), self._reward(actions)
        if self._steps_left:
            return observation, reward, no, no.copy(), {}
        return observation, reward, no, ~no, {"is_success": self._stayed, "_is_success": ~no}

    def _distance(self, pose: Floats, goal: Floats) -> Floats:
        return _length(self.control.kinematics.tool(pose) - goal)

    def _reward(self, actions: Singles) -> Floats:
        """Nearness on a log scale, a bonus for being there and still, and slight costs on action and posture.

        Without the cost on posture, a redundant arm winds itself into its limits over a run of many goals.
        """
        action = np.where(np.isnan(actions), 0.0, np.minimum(np.maximum(actions, -1.0, dtype=float), 1.0))
        distance, away = self._distance(self.position, self.goal), self.position - self._home
        speed = _length(self.velocity) + _length(self.control.velocity(action))
        costs = (0.2 * np.vecdot(action, action) + 0.1 * np.vecdot(away, away)) / len(self._home)
        return np.exp(-distance / 0.02 - speed / 0.8) - 0.25 * np.log1p(distance / 0.01) - costs

    def _observe(self, position: Floats, velocity: Floats, command: Command) -> Singles:
        measured = self._arms.measure(position, velocity, self.np_random)
        self.state = ArmState(*measured, self._age, command, {GOAL: Input(self.goal, self._age)})
        return self.control.observe(self.state)


class ReachEnv(gymnasium.Env[Singles, Singles]):
    """One copy of `ReachVectorEnv`, with the same arguments."""

    def __init__(self, arm: ArmSource = "openarm", **settings: Any) -> None:
        self.batch = ReachVectorEnv(1, arm, **settings)
        self.observation_space, self.action_space = self.batch.single_observation_space, self.batch.single_action_space

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Singles, dict[str, Any]]:
        super().reset(seed=seed)
        self.batch.np_random = self.np_random
        return self.batch.reset()[0][0], {}

    def step(self, action: Singles) -> tuple[Singles, float, bool, bool, dict[str, Any]]:
        observation, reward, _, truncated, info = self.batch.step(np.asarray(action)[None])
        outcome = {"is_success": bool(info["is_success"][0])} if info else {}
        return observation[0], float(reward[0]), False, bool(truncated[0]), outcome
