"""The `Bus` for Damiao motors, on any CAN link."""

from collections.abc import Callable, Iterable
from itertools import count

import numpy as np

from robopg.arm import Arm
from robopg.bus.can import check_can_rate, link_on
from robopg.bus.can.link import Frame
from robopg.bus.checks import check_setpoint, connected, gripper_fault
from robopg.bus.damiao import codec
from robopg.bus.damiao.codec import Register
from robopg.bus.damiao.markers import Markers
from robopg.bus.damiao.motor import MotorView
from robopg.bus.damiao.setup import Setup
from robopg.bus.grip import Grip
from robopg.bus.interface import BusError, Port, Reading, Setpoint
from robopg.bus.retry import retry
from robopg.clock import Clock
from robopg.errors import InputError

Message = tuple[MotorView, int, bytes]
"""A CAN id and data to which this motor answers with feedback."""


class DamiaoBus:
    def __init__(self, arm: Arm, port: Port, clock: Clock) -> None:
        assert arm.bus
        if arm.bus.voltage:
            raise InputError(f"{arm.name}: Damiao motors do not report their voltage. Take bus.voltage out.")
        self._arm, self._name, self._fd, self._link, self._clock = arm, arm.name, arm.bus.fd, link_on(port), clock
        self._timeout = round((arm.bus.watchdog or 0) / codec.TIMEOUT_UNIT)
        self._setup = Setup(arm, self._link, clock)
        # Beside the motors' frames, a tick has a question about one's mode, and may have a marker.
        check_can_rate(arm, self._link, len(codec.axes_of(arm)) + 2)
        self._grip: Grip | None = None
        self._turn = count()
        self._motors: dict[int, MotorView] = {}
        self._markers = Markers([])
        self._unconfirmed: set[bytes] = set()

    def connect(self) -> Reading:
        self._motors, self._grip = {}, None
        motors = self._setup.run()
        self._motors, self._markers = {motor.id: motor for motor in motors}, Markers(motors)
        try:
            self._insist(self._polls, lambda motor: True, "answer")
            # That fault is an earlier run's, and has switched the motor off already.
            if any(motor.status == codec.TIMED_OUT for motor in motors):
                self._insist(self._polls, lambda motor: motor.status != codec.TIMED_OUT, "clear its watchdog's fault")
            for motor in motors:
                self._setup.check_range(motor)
            self._refuse_faults()
        except BusError:
            self._motors = {}
            raise
        return self.read()

    def enable(self, setpoint: Setpoint) -> None:
        check_setpoint(self._arm, setpoint)
        last = self._connected()[-1]
        self._refuse_faults()
        grip = None
        if self._arm.gripper:
            position, _, torque, *_ = last.state
            grip = Grip(self._arm.gripper, self._arm.tick, position, torque if last.status == codec.ON else 0.0)
        commands = self._commands(setpoint, grip)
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
        self._grip = grip
        self._refuse_faults()

    def write(self, setpoint: Setpoint) -> None:
        check_setpoint(self._arm, setpoint)
        self._send(self._commands(setpoint, self._grip), self._mode_question())

    def poll(self) -> None:
        self._send(self._polls()[: len(self._motors)], self._mode_question())

    def read(self) -> Reading:
        motors = self._connected()
        self._receive()
        joints, gripper = motors[: len(self._arm.joints)], self._arm.gripper
        position, velocity, torque, stamp, temperature = np.array([motor.state for motor in joints]).T.copy()
        enabled = np.array([motor.status == codec.ON for motor in joints])
        grip = gripper.opening(motors[-1].state[0]) if gripper else None
        return Reading(position, velocity, torque, stamp, enabled, self._faults(), temperature, grip=grip)

    def disable(self) -> None:
        messages, self._grip = 2 * [(motor, motor.id, codec.DISABLE) for motor in self._connected()], None
        self._insist(lambda: messages, lambda motor: motor.status != codec.ON, "switch off")

    def close(self) -> None:
        self._link.close()

    def _connected(self) -> list[MotorView]:
        return connected(self._arm, list(self._motors.values()))

    def _commands(self, setpoint: Setpoint, grip: Grip | None) -> list[Message]:
        motors, (position, velocity, torque, stiffness, opening) = self._connected(), setpoint
        rows = zip(motors[: len(self._arm.joints)], position.tolist(), velocity.tolist(), torque.tolist(), strict=True)
        commands = [(motor, motor.id, motor.command(q, v, tau, stiffness)) for motor, q, v, tau in rows]
        if grip:
            gripper = motors[-1]
            commands.append((gripper, gripper.id, gripper.command(grip.goal(opening, gripper.state[0]), 0.0, 0.0, 1.0)))
        return commands

    def _polls(self) -> list[Message]:
        return 2 * [
            (motor, motor.id, codec.CLEAR_FAULT)
            if motor.status == codec.TIMED_OUT
            else (motor, codec.REQUEST_ID, codec.encode_register(motor.id, codec.POLL))
            for motor in self._motors.values()
        ]

    def _mode_question(self) -> list[bytes]:
        """A motor in another mode is limp, yet says that it is on. So each is asked in turn, and a suspect again."""
        motors = self._connected()
        suspects = [motor for motor in motors if codec.MIT_MODE != motor.modes[1] != motor.modes[0]]
        turn = next(self._turn)
        motor = suspects[0] if suspects else motors[turn % len(motors)]
        return [codec.encode_register(motor.id, codec.READ, Register.MODE)]

    def _send(self, messages: list[Message], requests: Iterable[bytes]) -> None:
        now, fd = self._clock.now(), self._fd
        marker = self._markers.request(now)
        frames = [Frame(codec.REQUEST_ID, marker, fd)] if marker else []
        for motor, id, data in messages:
            motor.unanswered.append(now)
            frames.append(Frame(id, data, fd))
        self._link.send(frames + [Frame(codec.REQUEST_ID, request, fd) for request in requests])

    def _receive(self) -> None:
        frames, now = self._link.receive(), self._clock.now()
        for id, data, _ in frames:
            motor = self._motors.get(data[0] & 0xF)
            if motor is None or motor.reply_id != id:
                continue
            if codec.is_register_reply(data):
                self._markers.hear(data)
                self._unconfirmed.discard(data)
                if data[3] == Register.MODE:
                    motor.modes = motor.modes[1], int(codec.register_value(data))
            else:
                motor.hear(data, now)

    def _insist(self, messages: Callable[[], list[Message]], done: Callable[[MotorView], bool], action: str) -> None:
        """Repeat `messages` until every motor has answered them, and is `done`."""
        motors, start = self._connected(), self._clock.now()

        def answered() -> bool:
            self._receive()
            return not self._unconfirmed and all(motor.stamp >= start and done(motor) for motor in motors)

        succeeded = retry(self._clock, lambda: self._send(messages(), self._unconfirmed), answered)
        unarmed, self._unconfirmed = {write[0] for write in self._unconfirmed}, set()
        if succeeded:
            return
        if silent := [motor.id for motor in motors if motor.stamp < start]:
            raise self._setup.silence(silent)
        if failed := [motor.axis.label for motor in motors if not done(motor)]:
            raise BusError(f"{self._name}: {' '.join(failed)} did not {action}.")
        raise BusError(f"{self._name}: {self._motors[min(unarmed)].axis.label} did not accept bus.watchdog.")

    def _faults(self) -> str | None:
        motors = self._connected()
        faults = [motor.fault for motor in motors]
        if self._grip and not faults[-1]:
            *joints, gripper = motors
            unheard = min(motor.stamp for motor in joints) - gripper.stamp
            faults.append(gripper_fault(gripper.axis, unheard, let_go=gripper.status == codec.OFF))
        return "; ".join(filter(None, faults)) or None

    def _refuse_faults(self) -> None:
        if faults := self._faults():
            latched = any(motor.status > codec.ON for motor in self._motors.values())
            advice = " Remove the cause, support the arm, and cycle its power." if latched else ""
            raise BusError(f"{self._name}: {faults}.{advice}")
