"""From a checkpoint to a policy file, checked against torch before it is written."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from robopg.arrays import Singles
from robopg.errors import InputError, RobopgError
from robopg.files import read_file, write_file
from robopg.learn import checkpoint, graph
from robopg.learn.agent import Agent
from robopg.policy import Contract, Policy
from robopg.policy.checksum import sealed
from robopg.policy.runtime import FILE_NAME

TOLERANCE = 1e-5
"""For actions within ±1. It grows with wider bounds, as float32's own steps do."""
_TIE = 1e-4
"""Two logits this near may come out in either order."""


@dataclass(frozen=True)
class Export:
    policy: Path
    max_error: float
    """The largest difference between the file's actions and torch's."""


def export(run: str | Path, out: str | Path | None = None, *, stochastic: bool = False) -> Export:
    """Write the best actor of the training run in the folder `run`; by default to its `policy.onnx`.

    The file gives the actor's most likely action, or with `stochastic` a draw from its distribution.
    """
    header, (best, probe) = checkpoint.load(Path(run), "best", "probe")
    own = (Path(run).parent if Path(run).is_file() else Path(run)) / FILE_NAME
    path = Path(out or own)
    if path.suffix != ".onnx":
        raise InputError(f"{path}: a policy file's name ends in .onnx.")
    agent = header.model_copy(update={"run": header.run.model_copy(update={"device": "cpu"})}).new_agent()
    checkpoint.restore_weights(agent, best)
    contract = header.contract
    if stochastic:
        if agent.algorithm.head == "tanh":
            raise InputError(f"{header.run.algo} learns a deterministic policy. For a stochastic one, use sac or ppo.")
        if out is None:
            raise InputError(f"Name the stochastic policy's file with --out: {own} is the deterministic one.")
        contract = Contract.parse(dict(contract) | {"noise": agent.noise}, run)
    data = sealed(graph.model(agent, contract).SerializeToString())
    if path.is_file() and path.resolve() != own.resolve() and read_file(path, most_bytes=2**29) != data:
        raise InputError(f"{path} holds another policy. Remove it, or choose another name.")
    with TemporaryDirectory() as scratch:
        write_file(Path(scratch, FILE_NAME), data)
        error = _checked(Policy(scratch), agent, probe["observation"])
    write_file(path, data)
    return Export(path, error)


def _checked(policy: Policy, agent: Agent, observations: Singles) -> float:
    actions, noise = agent.actions, agent.noise.draw(np.random.default_rng(0), len(observations))
    noise *= policy.contract.noise is not None
    one_by_one = np.concatenate([policy(*rows) for rows in zip(observations[:, None], noise[:, None], strict=True)])
    found, expected = np.stack([policy(observations, noise), one_by_one]), agent.act(observations, noise)
    if actions.discrete:  # the file's choice is right if a nudge towards it makes it torch's
        nudges = _TIE * (found - actions.low == np.arange(actions.size))
        expected = np.stack([agent.act(observations, noise + nudge) for nudge in nudges])
    error = float(np.abs(found - expected).max())
    largest = max(1, np.abs(expected).max(), (abs(actions.center) + actions.half_range).max())
    if not error <= TOLERANCE * (1 if actions.discrete else largest):
        raise RobopgError(f"The exported policy differs from the trained one by {error:.1e}, so it was not written.")
    return error
