"""Stable-Baselines3's SAC with hindsight replay on `push`: `python -m benchmarks.training.hindsight_peer JOB_AS_JSON`.

It has our environment, observation, action and sparse reward. It prints its figures as JSON.
"""

import copy
import json
import sys
import time
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box, Dict
from stable_baselines3 import SAC, HerReplayBuffer
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecNormalize

from benchmarks.push_peer import unseen_success
from benchmarks.training.peer import Batched, NormalisedReLU
from robopg.control.spec import GOAL
from robopg.simulate import TaskVectorEnv
from robopg.simulate.evaluation import score


class Push(Batched):
    """As a goal-conditioned environment. A goal's fourth value is whether the step was rough, for the reward."""

    def __init__(self, count: int) -> None:
        envs = TaskVectorEnv(count, task="push", sparse=True, training=True)
        state, goal = (Box(-np.inf, np.inf, (size,), np.float64) for size in (envs.control.layout.width, 4))
        spaces = Dict(observation=envs.single_observation_space, state=state, achieved_goal=goal, desired_goal=goal)
        super().__init__(envs, spaces)

    def _seen(self, observation: Any) -> Any:
        envs, now = self._envs, self._envs.now
        return {
            "observation": observation,
            "state": envs.control.layout.packed(envs.state),
            "achieved_goal": np.c_[now.part[:, :3], now.rough],
            "desired_goal": np.c_[now.goal, now.rough],
        }

    def step_wait(self) -> Any:
        """Now and then, checks that replay makes of a real step just what the environment did."""
        seen, reward, ended, infos = super().step_wait()
        if self._envs.steps % 16 == 15:
            assert np.array_equal(self.observed(seen), seen["observation"])
            assert np.array_equal(self.compute_reward(seen["achieved_goal"], seen["desired_goal"]), reward)
        return seen, reward, ended, infos

    def observed(self, seen: Any) -> Any:
        """Our observation, had the goal been `desired_goal`."""
        control, states = self._envs.control, seen["state"].copy()
        states[:, control.layout.values[GOAL]] = seen["desired_goal"][:, :3]
        return control.observe(states)

    def compute_reward(self, achieved: Any, desired: Any, *_: Any) -> Any:
        return self._envs.task.near(achieved, desired) - achieved[:, 3]

    def env_method(self, name: str, *arguments: Any, **_: Any) -> list[Any]:
        return [getattr(self, name)(*arguments)]


class Replay(HerReplayBuffer):
    """The observation is made anew once for a batch, which is quicker than in each network's features extractor."""

    def _normalize_obs(self, seen: Any, env: Any = None) -> Any:
        return env.normalize_obs({"observation": env.venv.observed(seen)})


class Observation(BaseFeaturesExtractor):
    """The networks see nothing else."""

    def __init__(self, space: Dict) -> None:
        super().__init__(space, space["observation"].shape[0])

    def forward(self, seen: dict[str, torch.Tensor]) -> torch.Tensor:
        return seen["observation"]


def trained(run: dict[str, Any], seconds: float, started: float) -> dict[str, Any]:
    """The learning rate falls, and validations come, by the clock. The best of those is scored, as ours is."""
    torch.set_num_threads(run["threads"])

    def share() -> float:
        return min((time.monotonic() - started) / seconds, 1)

    env = VecNormalize(Push(run["envs"]), norm_reward=False, norm_obs_keys=["observation"])
    network = {"net_arch": run["hidden"], "features_extractor_class": Observation}
    model = SAC(
        "MultiInputPolicy",
        env,
        learning_rate=lambda _: run["learning_rate"] * (1 - (1 - run["final_rate"]) * share()),
        buffer_size=run["buffer"],
        learning_starts=run["warmup"],
        batch_size=run["batch"],
        tau=run["tau"],
        gamma=run["gamma"],
        gradient_steps=run["updates"],
        replay_buffer_class=Replay,
        replay_buffer_kwargs={"n_sampled_goal": run["hindsight"], "goal_selection_strategy": "future"},
        ent_coef=f"auto_{run['temperature']}",
        target_entropy=env.action_space.shape[0] * run["entropy"],
        policy_kwargs=network | ({"activation_fn": NormalisedReLU} if run["layer_norm"] else {}),
        seed=run["seed"],
        device="cpu",
    )
    validation = TaskVectorEnv(run["validation_episodes"], task="push", sparse=True, threads=2)
    curve, best = [], {}

    def act(observation: Any) -> Any:
        return model.predict(env.normalize_obs({"observation": observation}), deterministic=True)[0]

    def after_step(*_: Any) -> bool:
        if len(curve) < int(share() * run["validations"]):
            result = score(validation, act, validation.num_envs, 10**6 + run["seed"])
            curve.append((result.success_rate, result.mean_return))
            if curve[-1] == max(curve):
                best.update(copy.deepcopy({"weights": model.policy.state_dict(), "scale": env.obs_rms}))
            return share() < 1
        return True

    model.learn(10**9, callback=after_step)
    figures = {"seconds": time.monotonic() - started, "steps": model.num_timesteps, "validations": curve}
    model.policy.load_state_dict(best["weights"])
    env.obs_rms = best["scale"]
    return figures | {"success_rate": unseen_success(act, run["episodes"])}


if __name__ == "__main__":
    print(json.dumps(trained(**json.loads(sys.argv[1]))))
