"""Reading the motors' set-up and holding it against the arm file. Nothing here touches a set-point."""

from collections import Counter

from robopg.arm import Arm, Joint
from robopg.bus.can.link import CanLink, Frame
from robopg.bus.damiao import codec
from robopg.bus.damiao.codec import Register, Scale
from robopg.bus.damiao.motor import MotorView
from robopg.bus.interface import BusError
from robopg.bus.retry import PATIENCE, retry
from robopg.clock import Clock

_USABLE_SPAN = 0.99


class Setup:
    def __init__(self, arm: Arm, link: CanLink, clock: Clock) -> None:
        assert arm.bus
        self._arm, self._fd, self._link, self._clock = arm, arm.bus.fd, link, clock
        self._motors = codec.motors_of(arm)
        self._labels = {
            motor.id: f"{name}, id {motor.id}," for name, motor in zip(arm.joints, self._motors, strict=True)
        }

    def run(self) -> list[MotorView]:
        self._link.start()
        self._clock.sleep_until(self._clock.now() + PATIENCE)
        reply_ids, modes, *spans = (
            self._exchange(codec.READ, register)
            for register in (Register.REPLY_ID, Register.MODE, Register.PMAX, Register.VMAX, Register.TMAX)
        )
        views = []
        for joint, motor in zip(self._arm.joints.values(), self._motors, strict=True):
            label, scale = self._labels[motor.id], Scale(*(span[motor.id] for span in spans))
            if modes[motor.id] != codec.MIT_MODE:
                raise self._error(f"{label} is in control mode {modes[motor.id]}. Set its register 10 to 1, MIT mode.")
            if misfit := _misfit(joint, scale):
                raise self._error(f"{label} {misfit}")
            views.append(MotorView(label, joint, motor, int(reply_ids[motor.id]), scale))
        # A watchdog left in flash would drop the arm at the first pause.
        for id, timeout in self._exchange(codec.WRITE, Register.TIMEOUT).items():
            if timeout != 0:
                raise self._error(f"{self._labels[id]} refused to switch its CAN timeout, register 9, off.")
        return views

    def silence(self, silent: list[int]) -> BusError:
        """The error for motors that do not answer."""
        where = f"on {self._link.name} at 1 Mbit/s"
        heard = [id for id in self._labels if id not in silent]
        if not heard:
            return self._error(
                f"no motor answered {where}. Check their power and the CAN cable. Motors that are set to CAN FD "
                f"(bus.fd is {str(self._fd).lower()}) are heard only by an FD adapter, such as a CANable 2.0."
            )
        return self._error(
            f"{' '.join(self._labels[id] for id in silent)} did not answer {where}; "
            f"id{'s' * (len(heard) > 1)} {', '.join(map(str, heard))} did. "
            f"Check the cable to {self._labels[silent[0]]} and that motor's id and bit rate."
        )

    def _exchange(self, operation: int, register: Register) -> dict[int, float]:
        """Read a register of every motor, or write 0 to it. With no checksum, a value counts once it has come twice."""
        requests = {id: codec.encode_register(id, operation, register) for id in self._labels}
        seen: Counter[bytes] = Counter()
        values: dict[int, float] = {}

        def ask() -> None:
            # Always classic frames: FD motors obey them too, while an FD frame would jam a classic bus.
            self._link.send(2 * [Frame(codec.REQUEST_ID, data) for id, data in requests.items() if id not in values])

        def answered() -> bool:
            for _, data, fd in self._link.receive():
                if data[0] in requests and data[:4] == requests[data[0]][:4]:
                    seen[data + bytes([fd])] += 1
                    if seen[data + bytes([fd])] == 2:
                        self._check_kind(data[0], fd)
                        values[data[0]] = codec.register_value(data)
            return len(values) == len(requests)

        if not retry(self._clock, ask, answered):
            raise self.silence([id for id in requests if id not in values])
        return values

    def _check_kind(self, id: int, fd: bool) -> None:
        if fd != self._fd:
            raise self._error(
                f"{self._labels[id]} answers in {'CAN FD' if fd else 'classic CAN'}, but bus.fd is "
                f"{str(self._fd).lower()}. Set fd = {str(fd).lower()} under [bus] in the arm file."
            )

    def _error(self, message: str) -> BusError:
        return BusError(f"{self._arm.name}: {message}")


def _misfit(joint: Joint, scale: Scale) -> str | None:
    assert joint.motor
    limits = joint.limits
    reach = max(abs(limits.lower - joint.motor.offset), abs(limits.upper - joint.motor.offset)) / _USABLE_SPAN
    for setting, needed, source, available in (
        ("range", reach, "PMAX", scale.position),
        ("speed", limits.speed, "VMAX", scale.velocity),
        ("torque", limits.torque, "TMAX", scale.torque),
        ("kp", joint.kp, "a largest kp of", codec.MOST_KP),
        ("kd", joint.kd, "a largest kd of", codec.MOST_KD),
    ):
        if not needed <= available < float("inf"):
            return f"has {source} {available:g}, but its {setting} in the arm file needs {needed:.4g}."
    return None
