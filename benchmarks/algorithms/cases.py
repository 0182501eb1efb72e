"""The rows of the table: what is run, what it must reach, and what others have published."""

from typing import Any, NamedTuple

from benchmarks.algorithms.jobs import Job


class Case(NamedTuple):
    ours: Job
    peer_steps: int | None = None
    """None: Stable-Baselines3 does not run."""
    target: float | None = None
    """The least return of any seed, or on an arm the least success. None: the peer's mean, if it runs."""
    published: str = ""
    seeds: int = 3

    def jobs(self, peer: bool) -> list[Job]:
        if not peer:
            return [self.ours._replace(seed=seed) for seed in range(self.seeds)]
        return [Job("sb3", *self.ours[1:3], self.peer_steps, seed) for seed in range(self.seeds) if self.peer_steps]


def _ours(algo: str, task: str, steps: int = 100_000, **fields: Any) -> Job:
    return Job("robopg", algo, task, steps, **fields)


_PENDULUM = {"sac": "−157", "td3": "−152", "ddpg": "−152"}
_AT_100K = {"Pusher": "", "Hopper": "1,103", "HalfCheetah": "6,156"}

CASES = {
    "cartpole": [
        Case(_ours("reinforce", "CartPole-v1", validations=100), target=475),
        Case(_ours("reinforce", "CartPole-v1", settings={"baseline": False})),
        Case(_ours("qac", "CartPole-v1"), target=475),
        Case(_ours("a2c", "CartPole-v1"), 500_000, 475, "500"),
        Case(_ours("a2c", "CartPole-v1", settings={"shared_trunk": True}), target=475),
        Case(_ours("a3c", "CartPole-v1"), target=475),
        Case(_ours("ppo", "CartPole-v1"), 100_000, 475, "500"),
    ],
    "pendulum": [
        *(Case(_ours(algo, "Pendulum-v1", 20_000), 20_000, -175, figure) for algo, figure in _PENDULUM.items()),
        Case(_ours("ppo", "Pendulum-v1"), 100_000, -175, "−172"),
        *(Case(_ours(algo, "Pendulum-v1")) for algo in ("a2c", "qac", "reinforce")),
    ],
    "mujoco": [
        Case(_ours(algo, f"{task}-v5"), 100_000, published=figure if algo == "sac" else "")
        for task, figure in _AT_100K.items()
        for algo in ("sac", "td3")
    ],
    "million": [
        Case(
            _ours("sac", "HalfCheetah-v5", 1_000_000, settings={"envs": 2, "n_step": 2}),
            None,
            9_600,
            "9,635 and 11,321",
            seeds=1,
        )
    ],
    "arm": [
        Case(_ours("ppo", "openarm", 3_000_000), target=0.95),
        *(Case(_ours(algo, "openarm", 2_000_000), seeds=1) for algo in ("a2c", "a3c", "qac", "reinforce")),
        Case(_ours("ddpg", "openarm", 500_000), seeds=1),
    ],
}
