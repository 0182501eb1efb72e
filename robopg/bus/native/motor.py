"""One of a controller's axes as the host knows it, in its joint's terms."""

import math

from robopg.arm import Arm
from robopg.bus.axis import Axis
from robopg.bus.checks import health
from robopg.bus.native import codec
from robopg.bus.native.codec import MICRO, NANO, Description, Fault

_MOST, _MOST_TORQUE = 2**31 - 1, codec.MOST_TORQUE
_NAMES = {fault.value: fault.name.lower().replace("_", " ") for fault in Fault}


class MotorView:
    def __init__(self, arm: Arm, axis: Axis, description: Description) -> None:
        self.axis, self._arm, self._zero = axis, arm, description.zero / MICRO
        self._scale, self._torque_scale = axis.ratio * MICRO, NANO / description.torque_step / axis.ratio
        self._origin = math.nan
        """The joint's position at which the controller counts 0."""
        self.state = (math.nan, math.nan, math.nan, -math.inf, math.nan, math.nan)
        """Position, velocity, torque, stamp, temperature and voltage."""
        self.on = False
        self.fault: str | None = None

    @property
    def stamp(self) -> float:
        return self.state[3]

    def command(self, row: list[float]) -> tuple[int, ...]:
        position, velocity, change, torque, hold, inertia = row
        scale, torque_scale = self._scale, self._torque_scale
        return (
            _code((position - self._origin) * scale, _MOST),
            _code(velocity * scale, _MOST),
            _code(change * scale, _MOST),
            _code(torque * torque_scale, _MOST_TORQUE),
            _code(hold * torque_scale, _MOST_TORQUE),
            _code(inertia * abs(torque_scale), _MOST_TORQUE),
        )

    def hear(self, row: tuple[int, ...], stamp: float) -> None:
        position, velocity, torque, temperature, voltage, status = row
        if (fault := status & ~codec.ON) == Fault.SILENT:
            return
        if self.stamp == -math.inf:
            self._origin = self.axis.to_joint(self._zero + self.axis.wrap(position / MICRO + self._zero))
        motion = position / self._scale + self._origin, velocity / self._scale, torque / self._torque_scale
        self.state, self.on = (*motion, stamp, temperature / 10, voltage / 100), status >= codec.ON
        if fault:
            self.fault = f"{self.axis.label} reports a fault: {_NAMES.get(fault, f'code {fault}')}"
        else:
            self.fault = health(self._arm, self.axis, temperature / 10, voltage / 100 or math.nan)


def _code(value: float, most: int) -> int:
    return round(value) if -most < value < most else most if value > 0 else -most
