"""One servo as the host knows it."""

import math
from typing import NamedTuple

from robopg.arm import Arm
from robopg.bus.axis import Axis
from robopg.bus.checks import health
from robopg.bus.registers.family import Family
from robopg.bus.registers.setup import fit
from robopg.bus.registers.table import CENTRE, STEP, TURN, VOLTAGE_UNIT

_JITTER = 16
"""Steps."""


class Status(NamedTuple):
    on: bool
    restarted: bool
    tripped: bool
    fault: str | None


class ServoView:
    """A sum of eight bits lets one damaged reply in 256 through, so a leap or a change of status must come twice."""

    def __init__(self, family: Family, arm: Arm, axis: Axis, memory: bytes) -> None:
        self.axis, self.id, self.memory = axis, axis.motor.id, bytearray(memory)
        self.fit = fit(family, arm, axis, self.memory)
        self._family, self._arm, self._most_duty = family, arm, family.table.max_duty.get(self.memory)
        self._speed_unit, self._ratio = family.speed_unit(self.memory), axis.ratio
        self._duty_unit, self._damping = self.fit.model.stall_torque / family.full_duty, self.fit.model.damping
        self._fastest = 2 * self.fit.model.free_speed / STEP
        self._steps, self._turns, self._doubted = 0, 0, (0, Status(False, False, False, None))
        self._error = 0
        self.state = (math.nan, math.nan, math.nan, -math.inf)
        """The joint's position, velocity and torque, and the stamp."""
        self.health = math.nan, math.nan
        """Temperature and voltage."""
        self.status, self.cap = self._doubted[1], 0
        self.goal_stamp = -math.inf
        """Of the last reply that had `held`."""
        self.in_doubt = False
        self.jump: str | None = None

    @property
    def within_reach(self) -> bool:
        return self.fit.turns is None or self._unfolded - self.fit.turns * TURN in self.fit.reach

    @property
    def held(self) -> float:
        """The joint position that is in its goal register."""
        return self.axis.to_joint((self._family.table.goal.get(self.memory) + self._turns * TURN - CENTRE) * STEP)

    @property
    def _unfolded(self) -> int:
        return self._steps + round(self.axis.wrap((self._steps - CENTRE) * STEP) / STEP)

    def anchor(self) -> None:
        """Settle which turn goals are in. Only before torque goes on: a false reading must never move them."""
        self._turns = (self._unfolded - self._steps) // TURN if self.fit.turns is None else self.fit.turns

    def goal(self, position: float) -> int:
        goals = self.fit.goals
        steps = round(self.axis.to_motor(position) / STEP) + CENTRE - self._turns * TURN
        return min(max(steps, goals.start), goals.stop - 1)

    def take_table(self, error: int, memory: bytes, stamp: float) -> None:
        self.memory[:] = memory
        self._error = error
        self._believe(self._family.table.position.get(self.memory), self._status(), stamp, full=True)

    def hear(self, error: int, address: int, data: bytes, stamp: float, now: float, full: bool) -> None:
        self.memory[address : address + len(data)] = data
        news, self._error = error != self._error, error
        steps, status = self._family.table.position.get(self.memory), self._status() if full else self.status
        leap = self._apart(steps, self._steps, now)
        if leap or status != self.status:
            doubted, self._doubted = self._doubted, (steps, status)
            confirmed = self.in_doubt and _alike(status, doubted[1]) and not self._apart(steps, doubted[0], now)
            if not confirmed and (leap or not _alike(status, self.status)):
                self.in_doubt = True
                return
            if leap:
                self.jump = f"{self.axis.label} jumped by {abs(self._joint_position(steps) - self.state[0]):.3f} rad"
        self._believe(steps, status, stamp, full)
        self.in_doubt = not full and (news or self.in_doubt)

    def _apart(self, steps: int, other: int, now: float) -> bool:
        """Whole turns do not count: a servo folds them away when it restarts, or as torque goes on."""
        distance = abs((steps - other + CENTRE) % TURN - CENTRE)
        return distance > _JITTER + self._fastest * (now - self.state[3])

    def _status(self) -> Status:
        family, table, memory = self._family, self._family.table, self.memory
        if trouble := family.trouble(self._error, memory):
            fault: str | None = f"{self.axis.label} reports {trouble}"
        elif (mode := table.mode.get(memory)) not in family.position_modes:
            fault = f"{self.axis.label} has been put in operating mode {mode}"
        else:
            fault = health(self._arm, self.axis, *self._health(), rated=self.fit.model.volts)
        tripped = family.watchdog is not None and family.watchdog.get(memory) < 0
        return Status(table.torque_on.get(memory) == 1, table.cap.get(memory) == self._most_duty, tripped, fault)

    def _health(self) -> tuple[float, float]:
        table = self._family.table
        return table.temperature.get(self.memory), round(table.voltage.get(self.memory) * VOLTAGE_UNIT, 1)

    def _joint_position(self, steps: int) -> float:
        angle = (steps - CENTRE) * STEP
        return self.axis.to_joint(angle + self.axis.wrap(angle))

    def _believe(self, steps: int, status: Status, stamp: float, full: bool) -> None:
        table, memory = self._family.table, self.memory
        if full:
            self.health, self.cap, self.goal_stamp = self._health(), table.cap.get(memory), stamp
        self._steps, self.status = steps, status
        speed = table.speed.get(memory) * self._speed_unit
        torque = table.duty.get(memory) * self._duty_unit - self._damping * speed if status.on else 0.0
        self.state = self._joint_position(steps), speed / self._ratio, torque * self._ratio, stamp


def _alike(status: Status, other: Status) -> bool:
    """The words of a fault may differ, as a temperature does."""
    return status[:3] == other[:3] and bool(status.fault) == bool(other.fault)
