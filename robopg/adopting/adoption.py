"""Adopting a model: from its file and a contract file to a checked, sealed policy."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from robopg import __version__
from robopg.adopting.checking import Findings, check
from robopg.adopting.mapping import Mapping
from robopg.adopting.network import Network
from robopg.errors import InputError, RobopgError
from robopg.files import read_file, write_file
from robopg.policy import Contract, Origin, Policy
from robopg.policy.building import Graph
from robopg.policy.checksum import sealed
from robopg.policy.runtime import CONTRACT_KEY, FILE_NAME
from robopg.simulate import evaluate
from robopg.simulate.environments import plain_id

_EPISODES = 50


class MismatchError(RobopgError):
    def __init__(self, problems: list[str]) -> None:
        super().__init__(" ".join(["The contract does not fit the environment, so nothing was written.", *problems]))
        self.problems = problems


@dataclass(frozen=True)
class Adoption:
    policy: Path
    checked: bool
    env_distance: float | None
    """The median from the goal at an episode's end in the model's own environment, m."""
    success_rate: float | None
    """In our simulator, behind the envelope."""


def adopt(
    model: str | Path, contract: str | Path, out: str | Path, *, env: str | None = None, unchecked: bool = False
) -> Adoption:
    """`env` is the Gymnasium id of a simulation, after `MODULE:` if it is your own. `unchecked` does without."""
    if (env is None) != unchecked:
        raise InputError(
            "A wrong sign or order moves the arm wrongly, and only the model's environment can show it. "
            "Give either --env MODULE:ID or, if there is none, --unchecked."
        )
    if (out := Path(out)).suffix != ".onnx":
        raise InputError(f"{out}: a policy file's name ends in .onnx.")
    mapping, model = Mapping(Path(contract)), Path(model)
    model = model / FILE_NAME if model.is_dir() else model
    network = Network(model, mapping.file.action.output, len(mapping.columns), mapping.action.size)
    trained = Policy(model).contract.origin if CONTRACT_KEY in network.metadata else None
    origin = {"algorithm": "adopted", "seed": 0, "steps": 0} | dict(trained or ())
    spec, graph = mapping.spec, Graph()
    sections = {"observation_size": spec.observation_size, "action_size": spec.action_size, "control": spec}
    sections |= {
        "task": mapping.task,
        "origin": Origin(**origin | {"robopg": __version__, "env": env and plain_id(env)}),
    }
    mapping.acted(graph, network(graph, mapping.normalised(graph, mapping.observed(graph))))
    data = sealed(graph.policy(Contract.parse(sections, contract), {}).SerializeToString())
    if out.exists() and read_file(out, most_bytes=2**29) != data:
        raise InputError(f"{out} exists. Remove it, or choose another name.")
    with TemporaryDirectory() as scratch:
        write_file(Path(scratch, FILE_NAME), data)
        try:
            policy = Policy(scratch)
        except InputError as error:
            raise InputError(str(error).replace(str(Path(scratch, FILE_NAME)), f"As a policy, {model}")) from error
        found = Findings([]) if env is None else check(env, mapping, policy, network.squashed)
        if found.problems:
            raise MismatchError(found.problems)
        score = evaluate(scratch, episodes=_EPISODES, task=mapping.task_source)
    write_file(out, data)
    return Adoption(out, not unchecked, found.distance, score.success_rate)
