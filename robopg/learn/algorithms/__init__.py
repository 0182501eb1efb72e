"""One file for each algorithm."""

from collections.abc import Callable

from robopg.learn.actions import Actions
from robopg.learn.algorithms.a2c import A2C
from robopg.learn.algorithms.interfaces import Algorithm
from robopg.learn.algorithms.ppo import PPO
from robopg.learn.algorithms.qac import QAC
from robopg.learn.algorithms.reinforce import Reinforce
from robopg.learn.algorithms.sac import SAC
from robopg.learn.algorithms.td3 import TD3
from robopg.learn.run import Run

ALGORITHMS: dict[str, Callable[[Run, int, Actions], Algorithm]] = {
    "reinforce": Reinforce,
    "qac": QAC,
    "a2c": A2C,
    "a3c": A2C,  # on the processes of `robopg.learn.workers`
    "ppo": PPO,
    "ddpg": TD3,  # with its three changes off
    "td3": TD3,
    "sac": SAC,
}
