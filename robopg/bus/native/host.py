"""The `Bus` for a native controller."""

from collections.abc import Callable

import numpy as np

from robopg.arm import Arm
from robopg.bus.axis import axes
from robopg.bus.checks import check_setpoint, connected, gripper_fault, silence
from robopg.bus.grip import Grip
from robopg.bus.interface import BusError, Port, Reading, Setpoint
from robopg.bus.native import codec
from robopg.bus.native.codec import Kind, Phase, Refusal
from robopg.bus.native.framing import Frame
from robopg.bus.native.link import Link
from robopg.bus.native.motor import MotorView
from robopg.bus.native.setup import check_arm, set_up
from robopg.bus.native.stopping import Stopping
from robopg.clock import Clock

_SETTLING = 0.15
"""How long the joints may go on moving after their set-points have stopped, s."""
_REFUSALS: dict[int, str] = {
    Refusal.MALFORMED: "the controller cannot read our commands",
    Refusal.NOT_TUNED: "the controller has restarted",
}


class NativeBus:
    def __init__(self, arm: Arm, port: Port, clock: Clock) -> None:
        assert arm.bus
        check_arm(arm)
        self._arm, self._port, self._clock, self._link = arm, port, clock, Link(port, clock)
        self._where, self._stopping = f"on {port.name} at {arm.bus.baud} baud", Stopping(arm)
        self._motors: list[MotorView] = []
        """The joints, then the gripper."""
        self._rows: list[tuple[int, MotorView]] = []
        """In the controller's order, each with its place in `_motors`."""
        self._grip: Grip | None = None
        self._trouble: str | None = None
        self._refusal: int = Refusal.NONE
        self.phase: int = Phase.OFF
        """What the controller last said that it was doing."""

    def connect(self) -> Reading:
        self._motors, self._trouble, self._grip, order = [], None, None, axes(self._arm)
        pairs = set_up(self._arm, self._link, self._where)
        self._rows = [(order.index(axis), MotorView(self._arm, axis, description)) for axis, description in pairs]
        self._motors = [motor for _, motor in sorted(self._rows)]
        try:
            # The caller will start from this reading, so an arm that is still braking must come to rest first.
            self._insist(Kind.POLL, b"", lambda: self.phase in (Phase.OFF, Phase.HOLDING), "come to rest", tries=2)
            if self.phase == Phase.HOLDING:
                self._clock.sleep_until(self._clock.now() + _SETTLING)
                self._insist(Kind.POLL, b"", lambda: True, "answer")
            self._refuse_faults()
        except BusError:
            self._motors = []
            raise
        return self.read()

    def enable(self, setpoint: Setpoint) -> None:
        motors = self._connected()
        check_setpoint(self._arm, setpoint)
        self._refuse_faults()
        if self._arm.gripper:
            position, _, torque, *_ = motors[-1].state
            self._grip = Grip(self._arm.gripper, self._arm.tick, position, torque * motors[-1].on)
        self._stopping.velocity = setpoint.velocity.copy()

        def done() -> bool:
            return bool(self._faults()) or (not self._refusal and all(motor.on for motor in motors))

        self._insist(Kind.ENABLE, self._command(setpoint), done, "switch on")
        self._refuse_faults()

    def write(self, setpoint: Setpoint) -> None:
        self._connected()
        check_setpoint(self._arm, setpoint)
        self._link.send(Kind.COMMAND, self._command(setpoint))

    def poll(self) -> None:
        self._connected()
        self._link.send(Kind.POLL)

    def read(self) -> Reading:
        motors, gripper = self._connected(), self._arm.gripper
        for frame, stamp in self._link.receive():
            self._hear(frame, stamp)
        joints = motors[: len(self._arm.joints)]
        position, velocity, torque, stamps, temperature, voltage = np.array([m.state for m in joints]).T.copy()
        enabled = np.array([motor.on for motor in joints])
        grip = gripper.opening(motors[-1].state[0]) if gripper else None
        return Reading(position, velocity, torque, stamps, enabled, self._faults(), temperature, voltage, grip)

    def disable(self) -> None:
        motors, self._grip = self._connected(), None
        self._insist(Kind.DISABLE, b"", lambda: not any(motor.on for motor in motors), "switch off")

    def close(self) -> None:
        self._port.close()

    def _connected(self) -> list[MotorView]:
        return connected(self._arm, self._motors)

    def _command(self, setpoint: Setpoint) -> bytes:
        rows = self._stopping.columns(setpoint).T.tolist()
        if self._arm.gripper:
            position = self._motors[-1].state[0]
            rows.append([self._grip.goal(setpoint.grip, position) if self._grip else position, *[0.0] * 5])
        head = [round(setpoint.stiffness * codec.FULL_STIFFNESS)]
        return codec.COMMAND.pack(head, [motor.command(rows[index]) for index, motor in self._rows])

    def _hear(self, frame: Frame, stamp: float) -> bool:
        if frame.kind != Kind.STATE or len(frame.body) != codec.STATE.size(len(self._rows)):
            return False
        (self.phase, self._refusal), rows = codec.STATE.unpack(frame.body)
        self._trouble = self._trouble or _REFUSALS.get(self._refusal)
        for (_, motor), row in zip(self._rows, rows, strict=True):
            motor.hear(row, stamp)
        return True

    def _insist(self, kind: Kind, body: bytes, done: Callable[[], bool], action: str, tries: int = 1) -> None:
        """Repeat a request until every motor has been heard from since, and it is `done`."""
        start = self._clock.now()

        def silent() -> list[int]:
            return [motor.axis.motor.id for motor in self._motors if motor.stamp < start]

        def wanted(frame: Frame, stamp: float) -> bool:
            return self._hear(frame, stamp) and not silent() and done()

        for _ in range(tries):
            if self._link.exchange(kind, body, wanted):
                return
            if silent():
                raise silence(self._arm, axes(self._arm), silent(), self._where)
        raise BusError(f"{self._arm.name}: the controller's motors did not {action}.")

    def _faults(self) -> str | None:
        faults = [motor.fault for motor in self._motors]
        if self._grip:
            joint, gripper = self._motors[0], self._motors[-1]
            faults.append(gripper_fault(gripper.axis, joint.stamp - gripper.stamp, let_go=joint.on and not gripper.on))
        return self._trouble or "; ".join(filter(None, faults)) or None

    def _refuse_faults(self) -> None:
        if faults := self._faults():
            raise BusError(f"{self._arm.name}: {faults}. Remove the cause, and connect again.")
