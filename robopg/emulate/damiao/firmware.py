"""One Damiao motor, as a node on a CAN bus. Of its control modes, only MIT moves the joint."""

import math

from robopg.arm.wiring import Motor
from robopg.bus.can.link import Frame
from robopg.bus.damiao import codec
from robopg.bus.damiao.codec import Feedback, Register, Scale
from robopg.emulate.physics import Physics
from robopg.emulate.record import Target
from robopg.errors import InputError
from robopg.settings import suggestion

_MODELS = {
    "DM4310": (Scale(12.5, 30, 10), 10),
    "DM4340": (Scale(12.5, 10, 28), 40),
    "DM8009": (Scale(12.5, 45, 54), 9),
}
"""The factory's scale, and the gear ratio."""
_GEAR_RATIO, _ROTOR_POSITION, _SHAFT_POSITION = 20, 80, 81
_PROTECTION = {0: 15.0, 2: 100.0, 3: 0.8, 29: 32.0}
_READ_ONLY = {*range(11, 21), 36, _ROTOR_POSITION, _SHAFT_POSITION}
_SCALE = Register.PMAX, Register.VMAX, Register.TMAX
_ACCEPTED: dict[int, tuple[float, float]] = {
    Register.REPLY_ID: (0, 0x7FF),
    Register.MOTOR_ID: (0, 15),
    Register.MODE: (1, 4),
    Register.BIT_RATE: (0, 9),
    **dict.fromkeys(_SCALE, (1e-3, 1e4)),
}
_CLASSIC_1M, _FD_5M = 4, 9
_MOSFET_CELSIUS, _COIL_CELSIUS = 30, 28


class Firmware:
    def __init__(self, physics: Physics, joint: int, motor: Motor, fd: bool) -> None:
        if motor.model not in _MODELS:
            raise InputError(
                f"The emulator has no Damiao model {motor.model!r}, only {', '.join(_MODELS)}."
                + suggestion(motor.model, _MODELS)
            )
        scale, gear_ratio = _MODELS[motor.model]
        self.status = codec.OFF
        self.registers: dict[int, float] = dict.fromkeys((*range(37), _ROTOR_POSITION, _SHAFT_POSITION), 0)
        self.registers |= _PROTECTION | dict(zip(_SCALE, scale, strict=True))
        self.registers |= {
            Register.REPLY_ID: 0x10 + motor.id,
            Register.MOTOR_ID: motor.id,
            Register.MODE: codec.MIT_MODE,
            Register.BIT_RATE: _FD_5M if fd else _CLASSIC_1M,
            _GEAR_RATIO: gear_ratio,
        }
        self._physics, self._joint, self._fd = physics, joint, fd
        self._sign, self._zero, self._last_heard = motor.sign, motor.offset, 0.0

    def hear(self, frame: Frame, now: float) -> Frame | None:
        id, data, fd = frame
        if fd and not self._fd:
            return None
        if id == codec.REQUEST_ID:
            reply = self._request(data)
        elif id & 0xFF == self.registers[Register.MOTOR_ID]:
            self._last_heard = now
            self._obey(1 + (id >> 8), data)
            reply = self._feedback()
        else:
            return None
        return Frame(int(self.registers[Register.REPLY_ID]), reply, self._fd) if reply else None

    def advance(self, now: float) -> None:
        timeout = self.registers[Register.TIMEOUT]
        if timeout and self.status == codec.ON and now - self._last_heard > timeout * codec.TIMEOUT_UNIT:
            self.switch(codec.TIMED_OUT)

    def reboot(self) -> None:
        self.switch(codec.OFF)

    def change_mode(self) -> None:
        self._write(Register.MODE, 3)

    def switch(self, status: int) -> None:
        """Go on, off, or off with a fault. Each clears the set-point."""
        self.status = status
        self._physics.switch(self._joint, status == codec.ON)

    @property
    def _scale(self) -> Scale:
        return Scale(self.registers[Register.PMAX], self.registers[Register.VMAX], self.registers[Register.TMAX])

    def _obey(self, mode: int, data: bytes) -> None:
        if data in (codec.ENABLE, codec.DISABLE):
            if self.status not in codec.FAULTS:
                self.switch(codec.ON if data == codec.ENABLE else codec.OFF)
        elif data == codec.CLEAR_FAULT:
            self.switch(codec.OFF)
        elif data == codec.SET_ZERO:
            self._zero = self._physics.position.item(self._joint)
        elif self.status == codec.ON and self.registers[Register.MODE] == mode == codec.MIT_MODE and len(data) == 8:
            self._command(data)

    def _command(self, data: bytes) -> None:
        sign, scale = self._sign, self._scale
        position, velocity, kp, kd, torque = codec.decode_command(scale, data)
        steps = 2 * scale.position / 0xFFFF, 2 * scale.velocity / 0xFFF
        target = Target(sign * position + self._zero, sign * velocity, kp, kd, sign * torque, *steps)
        self._physics.command(self._joint, target)

    def _feedback(self) -> bytes:
        (position, velocity, torque), sign = self._physics.measure(self._joint), self._sign
        id = int(self.registers[Register.MOTOR_ID])
        feedback = Feedback(self.status, id, sign * (position - self._zero), sign * velocity, sign * torque)
        return codec.encode_feedback(self._scale, feedback, _MOSFET_CELSIUS, _COIL_CELSIUS)

    def _request(self, data: bytes) -> bytes | None:
        id = int.from_bytes(data[:2], "little")
        if len(data) < 4 or id != self.registers[Register.MOTOR_ID]:
            return None
        operation, register = data[2:4]
        if operation == codec.POLL:
            return self._feedback()
        if operation == codec.STORE:
            return None if self.status == codec.ON else data[:3] + b"\x01"
        if register not in self.registers:
            return None
        if operation == codec.WRITE and len(data) == 8:
            self._write(register, codec.register_value(data))
        elif operation != codec.READ:
            return None
        shaft = self._sign * (self._physics.position.item(self._joint) - self._zero)
        self.registers[_SHAFT_POSITION] = self.registers[_ROTOR_POSITION] = shaft
        return codec.encode_register(id, operation, register, self.registers[register])

    def _write(self, register: int, value: float) -> None:
        low, high = _ACCEPTED.get(register, (0, math.inf))
        if register in _READ_ONLY or not low <= value <= high:
            return
        if register == Register.MODE and value != self.registers[register]:
            self.switch(self.status)
        self.registers[register] = value
