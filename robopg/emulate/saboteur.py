"""Starting and ending faults, each at its time."""

import math

from robopg.arm import Arm
from robopg.bus.axis import axes
from robopg.emulate.device import Device
from robopg.emulate.faults import MOTOR_KINDS, Fault
from robopg.emulate.line import Line
from robopg.emulate.physics import STEP, Condition, Physics
from robopg.emulate.twin import Twin
from robopg.errors import InputError
from robopg.settings import suggestion


class Saboteur:
    def __init__(self, arm: Arm, physics: Physics, device: Device, line: Line) -> None:
        self._arm, self._physics, self._device, self._line = arm, physics, device, line
        self._names, self._start = [axis.name for axis in axes(arm)], physics.time
        self._waiting: list[Fault] = []
        self._on: list[tuple[Fault, float]] = []
        """Each with its end."""
        self.twin: Twin | None = None
        """There from the first fault on."""

    def add(self, fault: Fault) -> None:
        if fault.joint is not None and fault.joint not in self._names:
            raise InputError(
                f"Fault {fault.kind}: {self._arm.name} has no {fault.joint!r}, only {', '.join(self._names)}."
                + suggestion(fault.joint, self._names)
            )
        self.twin = self.twin or Twin(self._device, self._physics)
        self._waiting.append(fault)
        self.advance()

    def advance(self) -> None:
        now = self._physics.time - self._start + STEP / 2
        starting = [fault for fault in self._waiting if fault.at <= now]
        lasting = [(fault, end) for fault, end in self._on if end > now]
        if not starting and len(lasting) == len(self._on):
            return
        self._waiting = [fault for fault in self._waiting if fault.at > now]
        self._on = lasting + [(fault, now - STEP / 2 + (fault.duration or math.inf)) for fault in starting]
        self._line.faults = [fault for fault, _ in self._on if fault.kind not in MOTOR_KINDS]
        for motor in range(len(self._names)):
            self._physics.set_condition(motor, self._condition(motor))
            for fault in starting:
                if self._strikes(fault, motor):
                    self._begin(fault, motor)

    def _strikes(self, fault: Fault, motor: int) -> bool:
        return self._names[motor] == fault.joint if fault.joint else motor < len(self._arm.joints)

    def _begin(self, fault: Fault, motor: int) -> None:
        assert self.twin
        if fault.kind == "rebooted":
            self._device.reboot(motor)
            self.twin.reboot(motor)
        elif fault.kind == "wrong_mode":
            self._device.change_mode(motor)

    def _condition(self, motor: int) -> Condition:
        assert self._arm.bus
        sizes = {fault.kind: fault.size for fault, _ in self._on if self._strikes(fault, motor)}
        joints, healthy = list(self._arm.joints.values()), Condition()
        push = 0.8 * joints[motor].kp * joints[motor].limits.lead if motor < len(joints) else 1.0

        def size(kind: str, usual: float, otherwise: float) -> float:
            return next((usual if size is None else size for name, size in sizes.items() if name == kind), otherwise)

        return Condition(
            silent="silent" in sizes,
            temperature=size("hot", self._arm.bus.max_temperature + 2, healthy.temperature),
            supply=size("low_voltage", 0.5, healthy.supply),
            overloaded="overloaded" in sizes,
            frozen="frozen" in sizes,
            jump=size("jumping", 0.5, healthy.jump),
            blocked="blocked" in sizes,
            push=size("pushed", push, healthy.push),
        )
