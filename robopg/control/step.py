"""The control step: the one copy of everything between a measurement and a command, the network aside."""

from collections.abc import Callable
from typing import Annotated, NamedTuple

import numpy as np

from robopg.arm import Arm
from robopg.arm.kinematics import Kinematics, PerJoint, as_rows
from robopg.arrays import Bools, Flags, Floats, Singles
from robopg.control.channels import Decoding, decoding_of, fill_speeds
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
from robopg.control.state import ArmState, Command, PackedStates, command_of, measurement_of
from robopg.control.whole_arm import Work
from robopg.kernels import inner, kernel

_STALE = Limit.STALE.value


class Decision(NamedTuple):
    action: Singles
    """The network's output, (arms, actions); NaN where the state was refused."""
    path: Command
    """The safe commands for one period, (arms, ticks, joints)."""
    limits: Flags
    """The `Limit`s that acted, (arms, joints)."""


@kernel
def _speeds(
    decoding: Decoding, bounds: Bounds, states: PackedStates, actions: Annotated[Floats, "arms size"], speeds: PerJoint
) -> None:
    for arm in range(len(actions)):
        fill_speeds(decoding, bounds, states[arm], actions[arm], speeds[arm])


@kernel
def _admit(limits: Limits, dt: float, states: PackedStates, admitted: Admitted) -> None:
    for arm in range(len(states)):
        admitted[arm] = can_brake(limits, dt, command_of(states[arm], len(limits)))


@inner
def _is_fresh(state: Floats, joints: int, dt: float, max_ages: Floats) -> bool:
    fresh = is_fresh(measurement_of(state, joints)[2], dt)
    for index in range(len(max_ages)):
        fresh &= 0 <= state[int(max_ages[index, 0])] <= max_ages[index, 1]
    return fresh


@kernel
def _act(
    bounds: Bounds,
    work: Work,
    decoding: Decoding,
    max_ages: Annotated[Floats, "inputs 2"],
    states: PackedStates,
    observations: Annotated[Singles, "arms features"],
    actions: Annotated[Singles, "arms size"],
    targets: PerJoint,
    paths: Paths,
    acted: Acted,
) -> None:
    """All that follows the network. `max_ages` has where a state holds an input's age, and the most that it may be."""
    joints = targets.shape[1]
    for arm in range(len(states)):
        usable = _is_fresh(states[arm], joints, bounds.dt, max_ages)
        for feature in range(observations.shape[1]):
            usable &= np.isfinite(observations[arm, feature])
        if not usable:
            actions[arm][:] = np.nan
        fill_speeds(decoding, bounds, states[arm], actions[arm], targets[arm])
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
        self.layout = layout = spec.layout
        self._decoding = decoding_of(spec.action, spec.arm, spec.period)
        self._terms = term_table(spec.observation, layout)
        ages = [(layout.values[name].stop, each.max_age) for name, each in spec.inputs.items() if each.max_age]
        self._max_ages = np.array(ages, float).reshape(-1, 2)
        self._joints, self._features, self._period = len(spec.arm.joints), spec.observation_size, spec.timing.period
        self._actions = spec.action_size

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

    def velocity(self, state: ArmState | PackedStates, action: Singles | Floats) -> Floats:
        """The joint speeds that actions ask for, (arms, joints). They are NaN for an action that is not finite."""
        states = self._packed(state)
        speeds = np.empty((len(states), self._joints))
        _speeds(self._decoding, self.envelope.bounds, states, as_rows(np.asarray(action, float), self._actions), speeds)
        return speeds

    def opening(self, action: Singles | Floats) -> Floats | None:
        """What finite actions ask of the gripper: (..., actions) gives (...). None if the policy leaves it alone."""
        if self.spec.gripper is None:
            return None
        return np.clip(action[..., -1], 0, 1, dtype=float) * (self.spec.gripper == "action")

    def command(self, state: ArmState, action: Singles | Floats) -> tuple[Command, Flags]:
        """One period of safe commands for `action`, and the limits that acted."""
        return self.follow(state, self.velocity(state, action))

    def follow(self, state: ArmState, velocity: Floats) -> tuple[Command, Flags]:
        return self.envelope.advance(state.command, velocity, state.position, state.age, self._period)

    def decide(self, state: ArmState | PackedStates, network: Callable[[Singles], Singles]) -> Decision:
        """The whole step. An arm whose state is stale or not finite gets no action, and brakes."""
        states, envelope = self._packed(state), self.envelope
        observations = self.observe(states)
        actions = np.array(network(observations), np.float32, order="C")
        paths = np.empty((3, len(states), self._period, self._joints))
        acted = np.empty((len(states), self._joints), np.uint16)
        work, targets = envelope.per_thread.work, np.empty(acted.shape)
        if actions.shape != (len(states), self._actions):  # kernels check no index
            raise ValueError(f"Expected {self._actions} actions for each arm, got {actions.shape}.")
        _act(
            envelope.bounds, work, self._decoding, self._max_ages, states, observations, actions, targets, paths, acted
        )
        return Decision(actions, Command(paths[0], paths[1], paths[2]), acted)

    def _packed(self, state: ArmState | PackedStates) -> PackedStates:
        if isinstance(state, ArmState):
            return self.layout.packed(state)
        if state.shape[1:] != (self.layout.width,):
            raise ValueError(f"Expected packed states of shape (arms, {self.layout.width}), got {state.shape}.")
        return state
