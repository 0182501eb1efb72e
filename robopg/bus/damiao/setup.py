"""Reading the motors' set-up and holding it against the arm file. Nothing here touches a set-point."""

import math

from robopg.arm import Arm
from robopg.bus.axis import Axis
from robopg.bus.can.link import CanLink
from robopg.bus.checks import silence
from robopg.bus.damiao import codec
from robopg.bus.damiao.codec import Register, Scale
from robopg.bus.damiao.motor import MotorView
from robopg.bus.damiao.registers import Question
from robopg.bus.interface import BusError
from robopg.bus.retry import PATIENCE, retry
from robopg.clock import Clock

_USABLE_SPAN = 0.99
_SCALE = Register.PMAX, Register.VMAX, Register.TMAX
_READ = Register.REPLY_ID, Register.MODE, Register.GEAR_RATIO, Register.COIL_LIMIT, *_SCALE


class Setup:
    def __init__(self, arm: Arm, link: CanLink, clock: Clock) -> None:
        assert arm.bus
        self._arm, self._bus, self._link, self._clock = arm, arm.bus, link, clock
        self._axes = {axis.motor.id: axis for axis in codec.axes_of(arm)}

    def run(self) -> list[MotorView]:
        self._link.start()
        self._clock.sleep_until(self._clock.now() + PATIENCE)
        # First, since a watchdog left in flash or by the run before would drop the arm during these questions.
        timeouts = self._exchange(Register.TIMEOUT, codec.WRITE)
        values = {register: self._exchange(register) for register in _READ} | {Register.TIMEOUT: timeouts}
        views = []
        for id, axis in self._axes.items():
            own = {register: of_all[id] for register, of_all in values.items()}
            scale = Scale(*(own[register] for register in _SCALE))
            if problem := self._wrong_setting(axis, own) or _misfit(axis, scale):
                raise self._error(f"{axis.label} {problem}")
            views.append(MotorView(self._arm, axis, int(own[Register.REPLY_ID]), scale))
        return views

    def check_range(self, motor: MotorView) -> None:
        """Once its whole turns are known."""
        reach = max(abs(motor.angle(end)) for end in (motor.axis.lower, motor.axis.upper)) / _USABLE_SPAN
        if reach > motor.scale.position:
            raise self._error(
                f"{motor.axis.label} has PMAX {motor.scale.position:g}, "
                f"but its range in the arm file needs {reach:.4g}."
            )

    def silence(self, silent: list[int]) -> BusError:
        advice = (
            f"Motors that are set to CAN FD (bus.fd is {str(self._bus.fd).lower()}) are heard only by an FD adapter, "
            "such as a CANable 2.0."
        )
        return silence(self._arm, list(self._axes.values()), silent, f"on {self._link.name} at 1 Mbit/s", advice)

    def _exchange(self, register: Register, operation: int = codec.READ) -> dict[int, float]:
        question = Question(self._link, self._axes, register, operation)
        retry(self._clock, question.ask, question.answered)
        for id, (_, fd) in question.answers.items():
            if fd != self._bus.fd:
                raise self._error(
                    f"{self._axes[id].label} answers in {'CAN FD' if fd else 'classic CAN'}, but bus.fd is "
                    f"{str(self._bus.fd).lower()}. Set fd = {str(fd).lower()} under [bus] in the arm file."
                )
        if question.open:
            raise self.silence(question.open)
        return {id: answer.value for id, answer in question.answers.items()}

    def _wrong_setting(self, axis: Axis, own: dict[Register, float]) -> str | None:
        model = codec.MODELS.get(axis.motor.model)
        if own[Register.TIMEOUT] != 0:
            return "refused to switch its CAN timeout, register 9, off."
        if own[Register.MODE] != codec.MIT_MODE:
            return (
                f"is in control mode {own[Register.MODE]}. Set its register 10 to 1, MIT mode; if another program has "
                "only just changed it, support the arm and cycle its power."
            )
        if model and not math.isclose(own[Register.GEAR_RATIO], model.gear_ratio, rel_tol=0.05):
            return (
                f"has a gear ratio of {own[Register.GEAR_RATIO]:g}, but a {axis.motor.model} has {model.gear_ratio}. "
                "Check motor.id and motor.model in the arm file."
            )
        if not own[Register.COIL_LIMIT] > self._bus.max_temperature:
            return (
                f"cuts its torque at {own[Register.COIL_LIMIT]:g} °C, so the arm would fall unwarned. "
                f"Lower bus.max_temperature from {self._bus.max_temperature:g}."
            )
        return None

    def _error(self, message: str) -> BusError:
        return BusError(f"{self._arm.name}: {message}")


def _misfit(axis: Axis, scale: Scale) -> str | None:
    gear = axis.motor.gear
    for setting, needed, source, available in (
        ("range", (axis.upper - axis.lower) * gear / 2, "PMAX", scale.position),
        ("speed", axis.speed * gear, "VMAX", scale.velocity),
        ("torque", axis.torque / gear, "TMAX", scale.torque),
        ("kp", axis.kp / gear**2, "a largest kp of", codec.MOST_KP),
        ("kd", axis.kd / gear**2, "a largest kd of", codec.MOST_KD),
    ):
        if not needed <= available < math.inf:
            return f"has {source} {available:g}, but its {setting} in the arm file needs {needed:.4g}."
    return None
