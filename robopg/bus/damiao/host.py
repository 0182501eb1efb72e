"""The `Bus` for Damiao motors, on any CAN link."""

from collections.abc import Callable

import numpy as np

from robopg.arm import Arm
from robopg.bus.can.link import CanLink, Frame
from robopg.bus.damiao import codec
from robopg.bus.damiao.codec import Register
from robopg.bus.damiao.markers import Markers
from robopg.bus.damiao.motor import MotorView
from robopg.bus.damiao.setup import Setup
from robopg.bus.interface import BusError, Reading, Setpoint
from robopg.bus.retry import retry
from robopg.clock import Clock

Message = tuple[MotorView, int, bytes]
"""A CAN id and data to which this motor answers with feedback."""


class DamiaoBus:
    def __init__(self, arm: Arm, link: CanLink, clock: Clock) -> None:
        assert arm.bus
        self._name, self._fd, self._link, self._clock = arm.name, arm.bus.fd, link, clock
        self._timeout = round((arm.bus.watchdog or 0) / codec.TIMEOUT_UNIT)
        self._setup = Setup(arm, link, clock)
        self._motors: dict[int, MotorView] = {}
        self._markers = Markers([])
        self._unconfirmed: set[bytes] = set()

    def connect(self) -> Reading:
        self._motors = {}
        motors = self._setup.run()
        self._motors, self._markers = {motor.id: motor for motor in motors}, Markers(motors)
        try:
            self._insist(self._polls, lambda motor: True, "answer")
            # That fault is an earlier run's, and has switched the motor off already.
            if any(motor.status == codec.TIMED_OUT for motor in motors):
                self._insist(self._polls, lambda motor: motor.status != codec.TIMED_OUT, "clear its watchdog's fault")
            self._refuse_faults()
        except BusError:
            self._motors = {}
            raise
        return self.read()

    def enable(self, setpoint: Setpoint) -> None:
        commands = self._commands(setpoint)
        self._refuse_faults()

        asked = {motor: motor.stamp for motor in self._motors.values()}

        def messages() -> list[Message]:
            # An enable frame clears the set-point, so only a motor that has since said that it is off gets another.
            off = [motor for motor, time in asked.items() if motor.status == codec.OFF and motor.stamp >= time]
            asked.update(dict.fromkeys(off, self._clock.now()))
            enables = [(motor, motor.id, codec.ENABLE) for motor in off]
            return sorted(enables + commands, key=lambda message: message[1])

        # Armed only now: between `connect` and here nothing feeds it, and an arm that was holding would fall.
        if self._timeout:
            self._unconfirmed = {
                codec.encode_register(id, codec.WRITE, Register.TIMEOUT, self._timeout) for id in self._motors
            }
        self._insist(messages, lambda motor: motor.status != codec.OFF, "switch on")
        self._refuse_faults()

    def write(self, setpoint: Setpoint) -> None:
        self._send(self._commands(setpoint))

    def poll(self) -> None:
        self._send(self._polls()[: len(self._motors)])

    def read(self) -> Reading:
        motors = self._connected()
        self._receive()
        position, velocity, torque, stamp = np.array([motor.state for motor in motors]).T.copy()
        enabled = np.array([motor.status == codec.ON for motor in motors])
        return Reading(position, velocity, torque, stamp, enabled, self._faults())

    def disable(self) -> None:
        messages = [(motor, motor.id, codec.DISABLE) for motor in self._connected()]
        self._insist(lambda: messages, lambda motor: motor.status != codec.ON, "switch off")

    def close(self) -> None:
        self._link.close()

    def _connected(self) -> list[MotorView]:
        if not self._motors:
            raise BusError(f"{self._name}: the bus is not connected.")
        return list(self._motors.values())

    def _commands(self, setpoint: Setpoint) -> list[Message]:
        position, velocity, torque, stiffness, _ = setpoint
        if not 0 <= stiffness <= 1:
            raise BusError(f"A set-point's stiffness must be from 0 to 1, not {stiffness}. Nothing was sent.")
        rows = zip(self._connected(), position.tolist(), velocity.tolist(), torque.tolist(), strict=True)
        return [(motor, motor.id, motor.command(q, v, tau, stiffness)) for motor, q, v, tau in rows]

    def _polls(self) -> list[Message]:
        return 2 * [
            (motor, motor.id, codec.CLEAR_FAULT)
            if motor.status == codec.TIMED_OUT
            else (motor, codec.REQUEST_ID, codec.encode_register(motor.id, codec.POLL))
            for motor in self._motors.values()
        ]

    def _send(self, messages: list[Message]) -> None:
        now, fd = self._clock.now(), self._fd
        marker = self._markers.request(now)
        frames = [Frame(codec.REQUEST_ID, marker, fd)] if marker else []
        for motor, id, data in messages:
            motor.unanswered.append(now)
            frames.append(Frame(id, data, fd))
        self._link.send(frames + [Frame(codec.REQUEST_ID, write, fd) for write in self._unconfirmed])

    def _receive(self) -> None:
        frames, now = self._link.receive(), self._clock.now()
        for id, data, _ in frames:
            motor = self._motors.get(data[0] & 0xF)
            if motor is None or motor.reply_id != id:
                continue
            if codec.is_register_reply(data):
                self._markers.hear(data)
                self._unconfirmed.discard(data)
            else:
                motor.hear(data, now)

    def _insist(self, messages: Callable[[], list[Message]], done: Callable[[MotorView], bool], action: str) -> None:
        """Repeat `messages` until every motor has answered them, and is `done`."""
        motors, start = self._connected(), self._clock.now()

        def answered() -> bool:
            self._receive()
            return not self._unconfirmed and all(motor.stamp >= start and done(motor) for motor in motors)

        succeeded = retry(self._clock, lambda: self._send(messages()), answered)
        unarmed, self._unconfirmed = {write[0] for write in self._unconfirmed}, set()
        if succeeded:
            return
        if silent := [motor.id for motor in motors if motor.stamp < start]:
            raise self._setup.silence(silent)
        if failed := [motor.label for motor in motors if not done(motor)]:
            raise BusError(f"{self._name}: {' '.join(failed)} did not {action}.")
        raise BusError(f"{self._name}: {self._motors[min(unarmed)].label} did not accept bus.watchdog.")

    def _faults(self) -> str | None:
        return "; ".join([fault for motor in self._motors.values() if (fault := motor.fault)]) or None

    def _refuse_faults(self) -> None:
        if faults := self._faults():
            raise BusError(f"{self._name}: {faults}. Remove the cause, support the arm, and cycle its power.")
