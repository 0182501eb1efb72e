"""The control step: the one copy of everything between a measurement and a command, the network aside."""

from collections.abc import Callable
from typing import Annotated, NamedTuple

import numpy as np

from robopg.arm import Arm
from robopg.arm.kinematics import Kinematics, PerJoint, as_rows
from robopg.arrays import Bools, Flags, Floats, Singles
from robopg.control.envelope import (
    Acted,
    Admitted,
    Bounds,
    Envelope,
    Limit,
    Limits,
    Paths,
    advance_all,
    can_brake,
    is_fresh,
)
from robopg.control.observation import observe, term_table
from robopg.control.spec import ControlSpec
from robopg.control.state import ArmState, Command, PackedStates, command_of, input_of, measurement_of, packed_size
from robopg.control.whole_arm import Work
from robopg.kernels import inner, kernel

_STALE = Limit.STALE.value


class Decision(NamedTuple):
    action: Singles
    """The network's output, (arms, joints); NaN where the state was refused."""
    path: Command
    """The safe commands for one period, (arms, ticks, joints)."""
    limits: Flags
    """The `Limit`s that acted, (arms, joints)."""


@inner
def _speed(action: float, scale: float) -> float:
    bounded = min(max(action, -1.0), 1.0) if np.isfinite(action) else np.nan
    return scale * bounded * abs(bounded)


@kernel
def _speeds(scale: Annotated[Floats, "joints"], actions: PerJoint, speeds: PerJoint) -> None:
    for arm in range(len(actions)):
        for joint in range(len(scale)):
            speeds[arm, joint] = _speed(actions[arm, joint], scale[joint])


@kernel
def _admit(limits: Limits, dt: float, states: PackedStates, admitted: Admitted) -> None:
    for arm in range(len(states)):
        admitted[arm] = can_brake(limits, dt, command_of(states[arm], len(limits)))


@inner
def _is_fresh(state: Floats, joints: int, dt: float, max_ages: Floats) -> bool:
    fresh = is_fresh(measurement_of(state, joints)[2], dt)
    for index in range(len(max_ages)):
        fresh &= max_ages[index] == np.inf or 0 <= input_of(state, joints, index)[1] <= max_ages[index]
    return fresh


@kernel
def _act(
    bounds: Bounds,
    work: Work,
    scale: Annotated[Floats, "joints"],
    max_ages: Annotated[Floats, "inputs"],
    states: PackedStates,
    observations: Annotated[Singles, "arms features"],
    actions: Annotated[Singles, "arms joints"],
    targets: PerJoint,
    paths: Paths,
    acted: Acted,
) -> None:
    """All that follows the network."""
    joints = len(scale)
    for arm in range(len(states)):
        usable = _is_fresh(states[arm], joints, bounds.dt, max_ages)
        for feature in range(observations.shape[1]):
            usable &= np.isfinite(observations[arm, feature])
        for joint in range(joints):
            if not usable:
                actions[arm, joint] = np.nan
            targets[arm, joint] = _speed(np.float64(actions[arm, joint]), scale[joint])
    advance_all(bounds, work, states, targets, paths, acted)
    for arm in range(len(states)):
        if not _is_fresh(states[arm], joints, bounds.dt, max_ages):
            acted[arm][:] = _STALE


class ControlStep:
    """It keeps no state of its own, and threads may share it."""

    def __init__(self, spec: ControlSpec, arm: Arm | None = None) -> None:
        """`arm` gives the envelope other limits. The policy still sees its world as it was trained to."""
        self.spec = spec
        self.kinematics = Kinematics(spec.arm)
        self._trained = Envelope(spec.arm)
        self.envelope = self._trained if arm is None else Envelope(arm)
        self._inputs = sorted(spec.inputs)
        self._scale, self._terms = np.array(spec.action.scale, float), term_table(spec.observation, self._inputs)
        self._max_ages = np.array([spec.inputs[name].max_age or np.inf for name in self._inputs], float)
        self._joints, self._features, self._period = len(spec.arm.joints), spec.observation_size, spec.timing.period
        self._widths = [self._joints] * 5 + [1] + [3, 1] * len(spec.inputs)
        self._packed_size = packed_size(self._joints, len(spec.inputs))

    def admits(self, state: ArmState | PackedStates) -> Bools:
        """Whether the envelope admits each arm's command. `decide` needs that of a state from elsewhere."""
        states = self._packed(state)
        admitted = np.empty(len(states), bool)
        _admit(self.envelope.bounds.limits, self.envelope.tick, states, admitted)
        return admitted

    def observe(self, state: ArmState | PackedStates) -> Singles:
        """(arms, observation size)."""
        states = self._packed(state)
        observations = np.empty((len(states), self._features), np.float32)
        observe(self._terms, self._trained.bounds, states, observations)
        return observations

    def velocity(self, action: Singles | Floats) -> Floats:
        """The joint speeds that an action asks for. An infinite action is a failure, not full speed, and gives NaN."""
        actions = as_rows(np.asarray(action, float), self._joints)
        speeds = np.empty(actions.shape)
        _speeds(self._scale, actions, speeds)
        return speeds.reshape(np.shape(action))

    def command(self, state: ArmState, action: Singles | Floats) -> tuple[Command, Flags]:
        """One period of safe commands for `action`, and the limits that acted."""
        return self.envelope.advance(state.command, self.velocity(action), state.position, state.age, self._period)

    def decide(self, state: ArmState | PackedStates, network: Callable[[Singles], Singles]) -> Decision:
        """The whole step. An arm whose state is stale or not finite gets no action, and brakes."""
        states, envelope = self._packed(state), self.envelope
        observations = self.observe(states)
        actions = np.array(network(observations), np.float32, order="C")
        paths = np.empty((3, len(states), self._period, self._joints))
        acted = np.empty((len(states), self._joints), np.uint16)
        work, targets = envelope.per_thread.work, np.empty(acted.shape)
        _act(envelope.bounds, work, self._scale, self._max_ages, states, observations, actions, targets, paths, acted)
        return Decision(actions, Command(paths[0], paths[1], paths[2]), acted)

    def _packed(self, state: ArmState | PackedStates) -> PackedStates:
        if not isinstance(state, ArmState):
            if state.shape[1:] != (self._packed_size,):
                raise ValueError(f"Expected packed states of shape (arms, {self._packed_size}), got {state.shape}.")
            return state
        parts = [state.position, state.velocity, *state.command, state.age[:, None]]
        for name in self._inputs:
            value, age = state.inputs[name]
            parts += value, age[:, None]
        if [part.shape[-1] for part in parts] != self._widths:
            raise ValueError(f"Expected {self._joints} joints and points of 3, got {[part.shape for part in parts]}.")
        return np.concatenate(parts, 1, np.empty((len(state.age), self._packed_size)))
