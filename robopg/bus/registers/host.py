"""The `Bus` for either maker's servos."""

import math
from collections.abc import Sequence

import numpy as np

from robopg.arm import Arm
from robopg.bus.axis import axes
from robopg.bus.checks import check_setpoint, connected, gripper_fault
from robopg.bus.interface import BusError, Port, Reading, Setpoint
from robopg.bus.registers.family import Family
from robopg.bus.registers.goals import Goals
from robopg.bus.registers.roll_call import SILENT_AFTER, RollCall
from robopg.bus.registers.servo import ServoView
from robopg.bus.registers.settler import Settler
from robopg.bus.registers.timing import check_traffic
from robopg.bus.registers.watchdog import Watchdog
from robopg.bus.registers.wire import Wire
from robopg.clock import Clock

_FIRST_SHARE, _RAMP_TIME = 0.25, 0.1


class RegisterBus:
    def __init__(self, family: Family, arm: Arm, port: Port, clock: Clock) -> None:
        assert arm.bus
        family.check(arm)
        check_traffic(family, arm)
        self._family, self._arm, self._clock = family, arm, clock
        self._wire = Wire(family, port, clock, arm.bus.baud)
        self._settler = Settler(family, arm, self._wire, clock)
        self._watchdog = Watchdog(family, arm, [axis.motor.id for axis in axes(arm)])
        self._servos: list[ServoView] = []
        self._goals: Goals | None = None
        """There from `enable` to `disable`."""
        self._sent_goals: dict[int, bytes] = {}
        self._sent_caps: Sequence[int] = ()
        self._restarted: dict[int, str] = {}
        self._commanding, self._commanded = False, -math.inf

    def connect(self) -> Reading:
        self._servos, self._goals, self._restarted = [], None, {}
        servos = self._settler.meet()
        for servo in servos:
            servo.anchor()
        self._servos, self._roll_call = servos, RollCall(self._family, servos)
        self._commanding, self._commanded = False, -math.inf
        return self.read()

    def enable(self, setpoint: Setpoint) -> None:
        servos, table, settle = self._connected(), self._family.table, self._settler.settle
        check_setpoint(self._arm, setpoint)
        self._goals, self._restarted = None, {}
        self._settler.refresh(servos)
        self._settler.refuse_faults(servos)
        if lost := next((servo for servo in servos if not servo.within_reach), None):
            raise BusError(f"{self._arm.name}: {lost.axis.label} is past its position limits. Move it back by hand.")
        goals, holding = Goals(self._arm, servos, setpoint), [servo.status.on for servo in servos]

        def caps(share: float) -> list[int]:
            return [cap if on else round(share * cap) for cap, on in zip(self._caps(setpoint), holding, strict=True)]

        steps = [self._family.preparation(servo.fit.gain, servo.memory) for servo in servos]
        for values in zip(*steps, strict=True):
            settle(servos, values)
        # A goal may switch torque on, so the cap comes first; and torque comes only once the old goal is seen gone.
        settle(servos, [{**self._watchdog.cleared, table.cap: cap} for cap in caps(_FIRST_SHARE)])
        settle(servos, [{table.goal: servo.goal(at)} for servo, at in zip(servos, goals.first, strict=True)])
        settle(servos, [{table.torque_on: 1}] * len(servos))
        self._goals, self._roll_call = goals, RollCall(self._family, servos)
        for share in np.linspace(_FIRST_SHARE, 1, math.ceil(_RAMP_TIME * self._arm.rate)).tolist():
            self._command(goals.first, caps(share), moving=False)
            self._clock.sleep_until(self._clock.now() + self._arm.tick)
            self.read()
        settle(servos, [{**self._watchdog.armed, table.cap: cap} for cap in caps(1)])
        self.poll()
        self._clock.sleep_until(self._clock.now() + self._arm.tick)

    def write(self, setpoint: Setpoint) -> None:
        self._connected()
        check_setpoint(self._arm, setpoint)
        if self._goals:
            self._command(self._goals.next(setpoint), self._caps(setpoint), any(setpoint.velocity.tolist()))
        else:
            self.poll()

    def poll(self) -> None:
        self._connected()
        self._commanding = False
        self._send(b"")

    def read(self) -> Reading:
        servos, arm = self._connected(), self._arm
        replies, now = self._wire.replies(), self._clock.now()
        for id, error, data in replies:
            self._roll_call.hear(id, error, data, now)
        joints = servos[: len(arm.joints)]
        *motion, temperature, voltage = np.array([servo.state + servo.health for servo in joints]).T.copy()
        position, velocity, torque, stamp = motion
        enabled = np.array([servo.status.on for servo in joints])
        fault = "; ".join([fault for servo in servos if (fault := self._fault(servo))]) or None
        grip = arm.gripper.opening(servos[-1].state[0]) if arm.gripper else None
        held = None
        if not self._commanding:
            held = np.array([servo.held if servo.goal_stamp > self._commanded else math.nan for servo in joints])
        return Reading(position, velocity, torque, stamp, enabled, fault, temperature, voltage, grip, held)

    def disable(self) -> None:
        servos, table, self._goals = self._connected(), self._family.table, None
        self._settler.settle(servos, [{table.torque_on: 0}] * len(servos))
        # The next program must not find a cap of zero, or a watchdog that it knows nothing of.
        self._settler.settle(
            servos, [{**self._watchdog.cleared, table.cap: table.max_duty.get(servo.memory)} for servo in servos]
        )
        self._roll_call = RollCall(self._family, servos)

    def close(self) -> None:
        self._wire.port.close()

    def _connected(self) -> list[ServoView]:
        return connected(self._arm, self._servos)

    def _caps(self, setpoint: Setpoint) -> list[int]:
        return [round(setpoint.stiffness * servo.fit.cap) for servo in self._servos]

    def _command(self, positions: list[float], caps: list[int], moving: bool) -> None:
        codec, table, missed = self._family.codec, self._family.table, self._roll_call.missed
        packets, goals, self._commanding, self._commanded = b"", {}, True, self._clock.now()
        if caps != self._sent_caps or caps != [servo.cap for servo in self._servos]:
            values = {servo.id: table.cap.encode(cap) for servo, cap in zip(self._servos, caps, strict=True)}
            packets, self._sent_caps = codec.sync_write(table.cap.address, values), caps
        for servo, position in zip(self._servos, positions, strict=True):
            goal = table.goal.encode(servo.goal(position))
            # A goal may switch torque on. So one that is off gets none, and one that may be restarting no needless one.
            unsure = missed[servo.id] >= SILENT_AFTER or servo.in_doubt
            needless = unsure and not moving and goal == self._sent_goals.get(servo.id)
            if servo.status.on and not needless:
                goals[servo.id] = self._sent_goals[servo.id] = goal
        self._send(packets + codec.sync_write(table.goal.address, goals))

    def _send(self, packets: bytes) -> None:
        now = self._clock.now()
        renewal = self._watchdog.feed(now) if self._goals else b""
        self._wire.port.write(renewal + packets + self._roll_call.request(now))

    def _fault(self, servo: ServoView) -> str | None:
        on, restarted, tripped, fault = servo.status
        if fault := fault or servo.jump:
            return fault
        if self._goals:
            if restarted or servo.id in self._restarted:
                return self._restarted.setdefault(servo.id, f"{servo.axis.label} restarted, as after a loss of power")
            if tripped:
                return f"{servo.axis.label} was cut off until its watchdog ran out, and takes no goals"
        if servo is self._servos[-1] and self._arm.gripper:
            unheard = self._roll_call.missed[servo.id] * self._arm.tick
            return gripper_fault(servo.axis, unheard, let_go=bool(self._goals) and not on)
        return None
