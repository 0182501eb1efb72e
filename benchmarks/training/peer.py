"""Stable-Baselines3 and SBX with the settings of one of our runs. On reach they get our batched environment too."""

import importlib
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.noise import NormalActionNoise
from stable_baselines3.common.vec_env import VecEnv, VecNormalize

from robopg.arm import Arm
from robopg.simulate import TaskVectorEnv
from robopg.simulate.evaluation import score


class Batched(VecEnv):
    """Their vector environments reset within an episode's last step."""

    def __init__(self, envs: TaskVectorEnv, observations: Any = None) -> None:
        self._envs = envs
        super().__init__(envs.num_envs, observations or envs.single_observation_space, envs.single_action_space)

    def reset(self) -> Any:
        return self._seen(self._envs.reset(seed=self._seeds[0])[0])

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        observation, reward, _, ended, _ = self._envs.step(self._actions)
        seen = self._seen(observation)
        if not ended.any():
            return seen, reward, ended, [{} for _ in ended]
        if isinstance(seen, dict):
            seen = [dict(zip(seen, row, strict=True)) for row in zip(*seen.values(), strict=True)]
        infos = [{"terminal_observation": last, "TimeLimit.truncated": True} for last in seen]
        return self._seen(self._envs.reset()[0]), reward, ended, infos

    def _seen(self, observation: Any) -> Any:
        return observation

    def get_attr(self, *_: Any, **__: Any) -> list[Any]:
        return [None] * self.num_envs

    close = set_attr = env_method = env_is_wrapped = get_attr


class NormalisedReLU(torch.nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.layer_norm(x, x.shape[-1:]).relu()


def peer(job: dict[str, Any], validated: Callable[[float | None], None]) -> Callable[[Any], Any]:
    run, library = job["run"], job["trainer"]
    torch.set_num_threads(job["threads"])
    arm = Arm.parse(job["arm"], "the job")
    env = run["env"] or VecNormalize(Batched(TaskVectorEnv(run["envs"], arm)), norm_reward=False)
    network = {"net_arch": run["hidden"]}
    if run["layer_norm"]:
        network |= {"layer_norm": True} if library == "sbx" else {"activation_fn": NormalisedReLU}
    rate, final = run["learning_rate"], run["final_rate"]
    own: dict[str, Any] = {"ent_coef": f"auto_{run['temperature']}", "target_entropy": 7 * run["entropy"]}
    if library == "sbx":
        own["policy_delay"] = run["actor_every"]
    if run["algo"] == "td3":
        noise = NormalActionNoise(np.zeros(7), np.full(7, run["exploration_noise"]))
        own = {"action_noise": noise, "policy_delay": run["actor_every"], "target_policy_noise": run["target_noise"]}
    model = getattr(importlib.import_module(library), run["algo"].upper())(
        "MlpPolicy",
        env,
        learning_rate=rate if final == 1 else lambda left: rate * (final + (1 - final) * left),
        learning_starts=run["warmup"],
        batch_size=run["batch"],
        tau=run["tau"],
        gamma=run["gamma"],
        n_steps=run["n_step"],
        policy_kwargs=network,
        seed=run["seed"],
        device=run["device"],
        **own,
    )
    validation = None if run["env"] else TaskVectorEnv(run["validation_episodes"], arm, threads=2)
    every = run["steps"] // run["validations"]

    def act(observation: Any) -> Any:
        return model.predict(observation if run["env"] else env.normalize_obs(observation), deterministic=True)[0]

    def after_step(*_: Any) -> bool:
        if validation is not None and model.num_timesteps % every < run["envs"]:
            validated(score(validation, act, validation.num_envs, 0).success_rate)
        return True

    model.learn(run["steps"], callback=after_step)
    return act
