"""The control step: the one copy of everything between a measurement and a command, the network aside."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from robopg.arm import Arm
from robopg.arm.kinematics import Kinematics
from robopg.arrays import Flags, Floats, Singles
from robopg.control.envelope import STALE_TICKS, Envelope, Limit
from robopg.control.observation import observe
from robopg.control.spec import ControlSpec
from robopg.control.state import ArmState, Command


class Decision(NamedTuple):
    action: Singles
    """The network's output, (arms, joints); NaN where the state was refused."""
    path: Command
    """The safe commands for one period, (arms, ticks, joints)."""
    limits: Flags
    """The `Limit`s that acted, (arms, joints)."""


class ControlStep:
    def __init__(self, spec: ControlSpec, arm: Arm | None = None) -> None:
        """`arm` gives the envelope other limits. The policy still sees its world as it was trained to."""
        self.spec = spec
        self.kinematics = Kinematics(spec.arm)
        self._trained = Envelope(spec.arm)
        self.envelope = self._trained if arm is None else Envelope(arm)
        self._scale = np.array(spec.action.scale)

    def observe(self, state: ArmState) -> Singles:
        return observe(self.spec.observation, self.kinematics, self._trained, state)

    def velocity(self, action: Singles | Floats) -> Floats:
        """The joint speeds that an action asks for. An infinite action is a failure, not full speed, and gives NaN."""
        bounded = np.where(np.isfinite(action), np.minimum(np.maximum(action, -1.0), 1.0), np.nan).astype(np.float64)
        return self._scale * bounded * np.abs(bounded)

    def command(self, state: ArmState, action: Singles | Floats) -> tuple[Command, Flags]:
        """One period of safe commands for `action`, and the limits that acted."""
        velocity = self.velocity(action)
        return self.envelope.advance(state.command, velocity, state.position, state.age, self.spec.timing.period)

    def decide(self, state: ArmState, network: Callable[[Singles], Singles]) -> Decision:
        """The whole step. An arm whose state is stale or not finite gets no action, and brakes."""
        with np.errstate(all="ignore"):
            observation = self.observe(state)
        fresh = (state.age >= 0) & (state.age <= STALE_TICKS * self.envelope.tick)
        for name, declared in self.spec.inputs.items():
            if declared.max_age is not None:
                fresh &= (state.inputs[name].age >= 0) & (state.inputs[name].age <= declared.max_age)
        usable = fresh & np.isfinite(observation).all(axis=1)
        action = network(observation)
        action[~usable] = np.nan
        path, limits = self.command(state, action)
        limits[~fresh] = Limit.STALE
        return Decision(action, path, limits)
