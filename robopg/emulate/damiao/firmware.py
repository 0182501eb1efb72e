"""One Damiao motor, as a node on a CAN bus. Of its control modes, only MIT moves the joint."""

import math

from robopg.bus.can.link import Frame
from robopg.bus.damiao import codec
from robopg.bus.damiao.codec import MODELS, Feedback, Register, Scale
from robopg.emulate.record import Target
from robopg.emulate.shaft import Shaft
from robopg.errors import InputError
from robopg.settings import suggestion

_ROTOR_POSITION, _SHAFT_POSITION = 80, 81
_PROTECTION = {Register.UNDER_VOLTAGE: 15.0, Register.COIL_LIMIT: 100.0, 3: 0.8, Register.OVER_VOLTAGE: 32.0}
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
_SPEED_MODE = 3
_SUPPLY, _MOSFET_CELSIUS = 24.0, 30
_LOW_VOLTAGE, _HOT_COIL, _OVERLOAD = 0x9, 0xC, 0xE
_TRIPS_AFTER = {_LOW_VOLTAGE: 0.25, _HOT_COIL: 0.4, _OVERLOAD: 0.0}


class Firmware:
    def __init__(self, shaft: Shaft, fd: bool) -> None:
        motor = shaft.axis.motor
        if motor.model not in MODELS:
            raise InputError(
                f"The emulator has no Damiao model {motor.model!r}, only {', '.join(MODELS)}."
                + suggestion(motor.model, MODELS)
            )
        scale, gear_ratio = MODELS[motor.model]
        self._flash: dict[int, float] = dict.fromkeys((*range(37), _ROTOR_POSITION, _SHAFT_POSITION), 0)
        self._flash |= _PROTECTION | dict(zip(_SCALE, scale, strict=True))
        self._flash |= {
            Register.REPLY_ID: 0x10 + motor.id,
            Register.MOTOR_ID: motor.id,
            Register.MODE: codec.MIT_MODE,
            Register.BIT_RATE: _FD_5M if fd else _CLASSIC_1M,
            Register.GEAR_RATIO: gear_ratio,
        }
        self._shaft, self._fd, self._zero, self._last_heard = shaft, fd, 0.0, 0.0
        self._trouble: tuple[int | None, float] = None, 0.0
        """The fault that is building up, and since when."""
        self.reboot()

    def hear(self, frame: Frame, now: float) -> Frame | None:
        id, data, fd = frame
        if (fd and not self._fd) or self._shaft.condition.silent:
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
        fault = self._present_fault()
        if fault != self._trouble[0]:
            self._trouble = fault, now
        if fault and self.status not in codec.FAULTS and now - self._trouble[1] >= _TRIPS_AFTER[fault]:
            self.switch(fault)

    def reboot(self) -> None:
        """The encoder knows one turn, so counting starts within half a turn of zero."""
        self.registers = self._flash.copy()
        self._zero += math.tau * round((self._shaft.angle - self._zero) / math.tau)
        self.switch(codec.OFF)

    def change_mode(self) -> None:
        self._write(Register.MODE, _SPEED_MODE)

    def switch(self, status: int) -> None:
        """Go on, off, or off with a fault. Each clears the set-point."""
        self.status = status
        self._shaft.switch(status == codec.ON)

    def _present_fault(self) -> int | None:
        condition = self._shaft.condition
        if condition.overloaded:
            return _OVERLOAD
        if condition.supply * _SUPPLY < self.registers[Register.UNDER_VOLTAGE]:
            return _LOW_VOLTAGE
        return _HOT_COIL if condition.temperature > self.registers[Register.COIL_LIMIT] else None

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
            self._zero = self._shaft.angle
        elif self.status == codec.ON and self.registers[Register.MODE] == mode == codec.MIT_MODE and len(data) == 8:
            self._command(data)

    def _command(self, data: bytes) -> None:
        scale = self._scale
        position, velocity, kp, kd, torque = codec.decode_command(scale, data)
        steps = 2 * scale.position / 0xFFFF, 2 * scale.velocity / 0xFFF
        self._shaft.command(Target(position + self._zero, velocity, kp, kd, torque, *steps))

    def _feedback(self) -> bytes:
        position, velocity, torque = self._shaft.measure()
        id = int(self.registers[Register.MOTOR_ID]) & 0xF
        feedback = Feedback(self.status, id, position - self._zero, velocity, torque)
        return codec.encode_feedback(self._scale, feedback, _MOSFET_CELSIUS, round(self._shaft.condition.temperature))

    def _request(self, data: bytes) -> bytes | None:
        id = int.from_bytes(data[:2], "little")
        if len(data) < 4 or id != self.registers[Register.MOTOR_ID]:
            return None
        operation, register = data[2:4]
        if operation == codec.POLL:
            return self._feedback()
        if operation == codec.STORE:
            if self.status == codec.ON:
                return None
            self._flash = self.registers.copy()
            return data[:3] + b"\x01"
        if register not in self.registers:
            return None
        if operation == codec.WRITE and len(data) == 8:
            self._write(register, codec.register_value(data))
        elif operation != codec.READ:
            return None
        self.registers[_SHAFT_POSITION] = self.registers[_ROTOR_POSITION] = self._shaft.angle - self._zero
        return codec.encode_register(id, operation, register, self.registers[register])

    def _write(self, register: int, value: float) -> None:
        low, high = _ACCEPTED.get(register, (0, math.inf))
        if register in _READ_ONLY or not low <= value <= high:
            return
        if register == Register.MODE and value != self.registers[register]:
            self.switch(self.status)
        self.registers[register] = value
