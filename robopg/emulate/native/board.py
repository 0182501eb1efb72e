"""The motors behind an emulated native controller: what a firmware author would write."""

import math

from robopg.arm import Arm
from robopg.bus.native import codec
from robopg.bus.native.codec import MICRO, NANO, Description, Fault, Mode, State
from robopg.emulate.native.controller import Drive
from robopg.emulate.physics import Physics
from robopg.emulate.record import Target
from robopg.emulate.shaft import Shaft, shafts

_HEADROOM = 1.25
_USUAL_VOLTAGE, _WARNING_SUPPLY, _LEAST_SUPPLY, _MOST_CELSIUS = 24.0, 0.75, 0.4, 100.0
_ANOTHER_MODE = 3
_RESOLUTION = 1e-5
"""For the judge, rad. The wire is finer, but a controller that rejoins its host lands within 4 µrad of it."""


class SimulatedMotor:
    def __init__(self, arm: Arm, shaft: Shaft, mode: Mode) -> None:
        assert arm.bus
        axis, self._shaft, self._mode, self._tick = shaft.axis, shaft, mode, arm.tick
        step = math.ceil(_HEADROOM * axis.torque / axis.motor.gear * NANO / codec.MOST_TORQUE)
        brake = arm.bus.brakes and mode is Mode.JOINT
        self.description = Description(axis.motor.id, mode, brake, step, 0, axis.motor.model.encode())
        self._voltage = sum(arm.bus.voltage) / 2 if arm.bus.voltage else _USUAL_VOLTAGE
        self._last = State(0, 0, 0, 0, 0, 0)
        self.reboot()

    def reboot(self) -> None:
        """It has a one-turn encoder where that is enough, and otherwise one that keeps its count."""
        self._switch(False)
        self.description = self.description._replace(mode=self._mode)
        self._forgotten = self._shaft.axis.wrap(math.remainder(self._shaft.angle, math.tau))

    def change_mode(self) -> None:
        self._switch(False)
        self.description = self.description._replace(mode=_ANOTHER_MODE)

    def protect(self) -> None:
        condition = self._shaft.condition
        if self._on and (
            condition.overloaded or condition.temperature >= _MOST_CELSIUS or condition.supply < _LEAST_SUPPLY
        ):
            self._switch(False)

    def sense(self) -> State:
        condition = self._shaft.condition
        if condition.silent:
            return self._last._replace(status=self._last.status & codec.ON | Fault.SILENT)
        angle, speed, torque = self._shaft.measure()
        self._last = State(
            _code((angle - self._forgotten) * MICRO - self.description.zero, 2**31),
            _code(speed * MICRO, 2**31),
            _code(torque * NANO / self.description.torque_step, 2**15),
            round(condition.temperature * 10),
            _code(self._voltage * condition.supply * 100, 2**16),
            self._on * codec.ON | self._fault(),
        )
        return self._last

    def switch(self, on: bool) -> None:
        if not self._shaft.condition.silent:
            self._switch(on)

    def drive(self, drive: Drive) -> None:
        if self._on and not self._shaft.condition.silent:
            position, velocity, kp, kd, torque, most = drive
            step, angle = self.description.torque_step / NANO, (position + self.description.zero) / MICRO
            law = angle + self._forgotten, velocity / MICRO, kp * step, kd * step, torque * step
            self._shaft.command(Target(*law, _RESOLUTION, _RESOLUTION / self._tick, most * step))

    def _switch(self, on: bool) -> None:
        self._on = on
        self._shaft.switch(on)

    def _fault(self) -> Fault:
        condition = self._shaft.condition
        if self.description.mode != self._mode:
            return Fault.WRONG_MODE
        if condition.overloaded:
            return Fault.OVERLOAD
        if condition.temperature >= _MOST_CELSIUS:
            return Fault.OVERHEATING
        return Fault.LOW_VOLTAGE if condition.supply < _WARNING_SUPPLY else Fault.NONE


class SimulatedBoard:
    def __init__(self, arm: Arm, physics: Physics) -> None:
        self.motors = [
            SimulatedMotor(arm, shaft, Mode.JOINT if index < len(arm.joints) else Mode.GRIPPER)
            for index, shaft in enumerate(shafts(arm, physics))
        ]

    def protect(self) -> None:
        for motor in self.motors:
            motor.protect()

    def describe(self, axis: int) -> Description:
        return self.motors[axis].description

    def sense(self, axis: int) -> State:
        return self.motors[axis].sense()

    def switch(self, axis: int, on: bool) -> None:
        self.motors[axis].switch(on)

    def drive(self, axis: int, drive: Drive) -> None:
        self.motors[axis].drive(drive)


def _code(value: float, bound: int) -> int:
    return min(max(round(value), 1 - bound), bound - 1)
