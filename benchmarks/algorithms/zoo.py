"""Stable-Baselines3 or SBX with the settings of RL Baselines3 Zoo 2.9, which has none for Pusher: it gets Hopper's."""

import copy
import importlib
import time
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.noise import NormalActionNoise
from stable_baselines3.common.vec_env import VecNormalize

from benchmarks.algorithms.jobs import Job, Trained
from robopg.simulate.evaluation import score

_MODULES = {"sb3": "stable_baselines3", "sbx": "sbx"}
_DETERMINISTIC = {"learning_starts": 10_000, "learning_rate": 1e-3, "policy_kwargs": {"net_arch": [400, 300]}}
SETTINGS: dict[tuple[str, str], dict[str, Any]] = {
    ("a2c", "CartPole-v1"): {"n_envs": 8},
    ("ppo", "CartPole-v1"): {
        "n_envs": 8,
        "n_steps": 32,
        "batch_size": 256,
        "gae_lambda": 0.8,
        "gamma": 0.98,
        "n_epochs": 20,
        "learning_rate": lambda left: 1e-3 * left,
        "clip_range": lambda left: 0.2 * left,
    },
    ("ppo", "Pendulum-v1"): {
        "n_envs": 4,
        "n_steps": 1024,
        "gamma": 0.9,
        "learning_rate": 1e-3,
        "use_sde": True,
        "sde_sample_freq": 4,
    },
    ("ppo", "Hopper-v5"): {
        "normalize": True,
        "n_steps": 512,
        "batch_size": 32,
        "gamma": 0.999,
        "gae_lambda": 0.99,
        "n_epochs": 5,
        "learning_rate": 9.80828e-05,
        "ent_coef": 0.00229519,
        "max_grad_norm": 0.7,
        "vf_coef": 0.835671,
        "policy_kwargs": {
            "log_std_init": -2,
            "ortho_init": False,
            "activation_fn": torch.nn.ReLU,
            "net_arch": [256, 256],
        },
    },
    ("sac", "Pendulum-v1"): {"learning_rate": 1e-3},
    **{(algo, "Pendulum-v1"): _DETERMINISTIC | {"gamma": 0.98, "buffer_size": 200_000} for algo in ("ddpg", "td3")},
    **{("sac", f"{task}-v5"): {"learning_starts": 10_000} for task in ("Pusher", "Hopper", "HalfCheetah")},
    **{("td3", f"{task}-v5"): _DETERMINISTIC for task in ("Pusher", "Hopper", "HalfCheetah")},
}


def train(job: Job) -> Trained:
    settings, library = copy.deepcopy(SETTINGS[job.algo, job.task]), importlib.import_module(_MODULES[job.trainer])
    if job.trainer == "sbx" and "policy_kwargs" in settings:
        settings["policy_kwargs"]["activation_fn"] = importlib.import_module("flax.linen").relu
    envs = make_vec_env(job.task, settings.pop("n_envs", 1), job.seed)
    if settings.pop("normalize", False):
        envs = VecNormalize(envs, gamma=settings["gamma"])
    if job.algo in ("ddpg", "td3"):
        size = envs.action_space.shape
        settings["action_noise"] = NormalActionNoise(np.zeros(size), np.full(size, 0.1))
    model = getattr(library, job.algo.upper())("MlpPolicy", envs, seed=job.seed, device="cpu", **settings)
    validation, curve, moments, best = job.environments(), [], [], {}

    def act(observation: Any) -> Any:
        seen = envs.normalize_obs(observation) if isinstance(envs, VecNormalize) else observation
        return model.predict(seen, deterministic=True)[0]

    def validate() -> None:
        curve.append((model.num_timesteps, score(validation, act, validation.num_envs, 10**6 + job.seed).mean_return))
        if curve[-1][1] >= max(value for _, value in curve):
            best.update(copy.deepcopy({"weights": model.policy.state_dict(), "scale": vars(envs).get("obs_rms")}))

    def after_step(*_: Any) -> bool:
        if not moments or time.monotonic() - moments[-1][1] > 0.25:
            moments.append((model.num_timesteps, time.monotonic()))
        if len(curve) < min(model.num_timesteps * job.validations // job.steps, job.validations - 1):
            validate()
        return True

    model.learn(job.steps, callback=after_step)
    validate()
    model.policy.load_state_dict(best["weights"])
    envs.obs_rms = best["scale"]
    return Trained(curve, act, moments)
