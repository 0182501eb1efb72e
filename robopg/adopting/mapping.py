"""A contract file, worked out: our contract's sections, and the layers that go before and after the model."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from robopg.adopting.actions import ActionMap, each, ends, indices
from robopg.adopting.file import MOST_COLUMNS, ContractFile, Entry
from robopg.arm import Arm, built_in_arms
from robopg.arrays import Floats
from robopg.control.spec import ACTION, GOAL, POSTURE, ControlSpec, Timing, recalled
from robopg.control.task import TaskSpec
from robopg.control.terms import Term, parts_of
from robopg.errors import InputError
from robopg.policy.building import Graph
from robopg.policy.runtime import INPUT
from robopg.settings import read_toml
from robopg.simulate.tasks import arm_for, load_task

_RETURN = 3.0
"""How quickly a joint that the model leaves alone is stepped back home, 1/s."""
_ANY_AT_ALL = 1e20
_AS_TYPED = 2e-3
"""16.67 Hz is twelve ticks at 200 Hz."""


class Column(NamedTuple):
    """One of the model's inputs, before the normaliser."""

    entry: Entry
    source: int | None
    """The column of our observation."""
    offset: float
    scale: float


class Mapping:
    def __init__(self, path: Path) -> None:
        self.file = file = ContractFile.parse(read_toml(path), path)
        try:
            self.task_source = str(path.parent / file.task) if ".py:" in file.task else file.task
            kind = load_task(self.task_source)
            arm = arm_for(file.arm if file.arm.lower() in built_in_arms() else str(path.parent / file.arm), kind)
            self._usual, task = kind(Arm.parse(dict(arm) | {"goal_box": file.goal_box}, "goal_box")).sections()
            own = file.model_dump(include={"duration", "tolerance"}, exclude_none=True)
            self.task = TaskSpec.parse(dict(task) | own | {"box": file.goal_box}, file.task)
            self.arm, self.action = self._usual.arm, ActionMap(file.action, arm)
            if self._usual.gripper == "action" and not self.action.gripper:
                raise InputError(f"{task.name} needs action.gripper.")
            self._homing = ["joint_position", "command_lead"] * bool(self.action.held and self.action.origin != "zero")
            self.spec = self.observing([])
            self.columns = [column for entry in file.observation for column in self._columns(entry)]
            if len(self.columns) > MOST_COLUMNS:
                raise InputError(f"the observation has over {MOST_COLUMNS} columns.")
            self.normalised(Graph(), self.observed(Graph()))  # whatever is wrong with them is found now
        except InputError as error:
            raise InputError(f"{path}: {error}") from error

    def observing(self, more: Sequence[str]) -> ControlSpec:
        """The control section, with `more` terms after the policy's own."""
        texts = [*(entry.term for entry in self.file.observation if entry.term is not None), *self._homing, *more]
        terms = list({tuple(parts_of(text)): text for text in texts}.values())
        timing, arm = Timing.at(self.file.rate * (1 - _AS_TYPED), self.arm), self.arm
        if abs(arm.rate / self.file.rate / timing.period - 1) > _AS_TYPED:
            raise InputError(
                f"a decision takes a whole number of bus ticks, 2 or more, and {self.file.rate:g} Hz does not fit "
                f"{arm.name}'s {arm.rate:g} Hz. Give an arm file with rate = {self.file.rate * timing.period:g}."
            )
        inputs = {GOAL: self._usual.inputs[GOAL]} | self._usual.fed
        gripper = "action" if self.action.gripper else self._usual.gripper
        return ControlSpec.declared(arm, terms, inputs, self.action.channel, timing, gripper, "observation")

    def observed(self, node: Graph) -> str:
        """From our observation to the environment's."""
        weights = np.zeros((self.spec.observation_size, len(self.columns)))
        gates, biases, later = np.zeros_like(weights), np.zeros(len(self.columns)), np.zeros(len(self.columns))
        for index, (entry, source, offset, scale) in enumerate(self.columns):
            biases[index] = -offset * scale
            if source is None:
                continue
            weights[source, index] = scale
            term, where = self._term(str(entry.term))
            if _is_action(term) and self.action.gripper and source == where[-1]:
                # Its zero is not ours, and yet both start as zero: so the shift waits for the first action.
                gripper, gates[where, index] = self.action.gripper, _ANY_AT_ALL
                weights[source, index], later[index] = scale * (gripper.open - gripper.closed), scale * gripper.closed
        x = node("Gemm", INPUT, weights, biases)
        if later.any():
            x = node("Add", x, node("Mul", node("Min", node("MatMul", node("Abs", INPUT), gates), 1), later))
        for function in ("sin", "cos"):
            if (chosen := np.array([column.entry.function == function for column in self.columns])).any():
                x = node("Add", node("Mul", x, ~chosen), node("Mul", node(function.title(), x), chosen))
        spans = [ends(it.clip, len(self._columns(it)), f"{it.term}'s clip") for it in self.file.observation]
        return _clipped(node, x, np.hstack(spans))

    def normalised(self, node: Graph, x: str) -> str:
        if not (given := self.file.normaliser):
            return x
        count = len(self.columns)
        mean, variance = each(given.mean, count, "normaliser.mean"), each(given.variance, count, "normaliser.variance")
        x = node("Div", node("Sub", x, mean), np.sqrt(variance + given.epsilon))
        return _clipped(node, x, ends(given.clip, count, "normaliser.clip"))

    def acted(self, node: Graph, x: str) -> str:
        """From the model's output to our action."""
        action, x = self.action, _clipped(node, x, self.action.clip)
        if action.stretch is not None:
            x = node("Add", node("Mul", x, np.diff(action.stretch, axis=0)[0] / 2), action.stretch.mean(axis=0))
        x = node("Gemm", x, action.picks / action.span[:, None], action.ours(np.zeros(action.size)))
        if not self._homing:
            return x
        # A step of nothing would leave such a joint wherever it started or, from its measured position, let it sag.
        weights, biases = np.zeros((self.spec.observation_size, self.spec.action_size)), np.zeros(self.spec.action_size)
        share, held = min(0.5, _RETURN * self.spec.period), action.held
        position, lead = (np.array(self._term(text)[1])[held] for text in self._homing)
        weights[position, held], weights[lead, held] = -share, (action.origin == "measured") - share
        biases[held] = share * self.arm.column("home")[held]
        return node("Add", x, node("Gemm", INPUT, weights, biases))

    def _term(self, text: str) -> tuple[Term, list[int]]:
        """And its columns in our observation."""
        terms = self.spec.observation
        index = [[it.kind, *filter(None, (it.input, it.other))] for it in terms].index(parts_of(text))
        first = sum(term.size for term in terms[:index])
        return terms[index], list(range(first, first + terms[index].size))

    def _columns(self, entry: Entry) -> list[Column]:
        if entry.term is None:
            return [Column(entry, None, -value, 1.0) for value in entry.constant or ()]
        term, sources = self._term(entry.term)
        if entry.joints:
            if not (_is_per_joint(term) or _is_action(term)):
                raise InputError(f"{entry.term} has no value for each joint. Pick from it with columns.")
            sources = [sources[index] for index in indices(entry.joints, self.arm, f"{entry.term}'s joints")]
        elif _is_action(term):
            sources = [sources[index] for index in self.action.targets]
        if entry.columns:
            if max(entry.columns) >= len(sources):
                raise InputError(f"{entry.term} has the columns 0 to {len(sources) - 1}, not {max(entry.columns)}.")
            sources = [sources[index] for index in entry.columns]
        offsets, scales = (each(getattr(entry, it), len(sources), f"{entry.term}'s {it}") for it in ("offset", "scale"))
        return [Column(entry, *parts) for parts in zip(sources, offsets, scales, strict=True)]


def labels_of(spec: ControlSpec) -> list[str]:
    """For each column of an observation."""
    labels = []
    for term in spec.observation:
        text = f"{term.kind}({', '.join(filter(None, (term.input, term.other)))})".removesuffix("()")
        parts = [*spec.arm.joints, "the gripper"] if _is_per_joint(term) or _is_action(term) else []
        labels += [f"{text} of {parts[it]}" if parts else f"{text}[{it}]" for it in range(term.size)]
    return labels


def _is_action(term: Term) -> bool:
    return term.kind == "input" and recalled(term.input)[0] == ACTION


def _is_per_joint(term: Term) -> bool:
    name = recalled(term.input)[0] if term.kind == "input" else term.kind
    return name.startswith(("joint_", "command_", POSTURE))


def _clipped(node: Graph, x: str, span: Floats) -> str:
    return node("Min", node("Max", x, span[0]), span[1]) if np.isfinite(span).any() else x
