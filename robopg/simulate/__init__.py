"""Simulated arms and their tasks. Importing this registers `robopg/Reach-v0` with Gymnasium."""

import gymnasium

from robopg.arm import Randomisation
from robopg.simulate.evaluation import Score, evaluate
from robopg.simulate.reach import ReachEnv, ReachVectorEnv

__all__ = ["Randomisation", "ReachEnv", "ReachVectorEnv", "Score", "evaluate"]

gymnasium.register(
    "robopg/Reach-v0",
    entry_point="robopg.simulate:ReachEnv",
    vector_entry_point="robopg.simulate:ReachVectorEnv",
)
