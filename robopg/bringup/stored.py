"""What a servo that counts in steps keeps of an earlier calibration, as a survey tells it."""

from robopg.bus import Servo
from robopg.bus.registers.table import CENTRE, STEP


def angle_at(steps: float) -> float:
    return (steps - CENTRE) * STEP


def homing(servo: Servo | None) -> dict[str, int]:
    """For the arm file's motor, since its offset holds only as long as the servo keeps this one."""
    stored = servo.settings.get("homing offset") if servo else None
    return {} if stored is None else {"homing_offset": int(stored)}


def middle(servo: Servo | None) -> float:
    """A motor angle inside its position limits, rad."""
    if servo is None or "min position" not in servo.settings:
        return 0.0
    return angle_at((float(servo.settings["min position"]) + float(servo.settings["max position"])) / 2)
