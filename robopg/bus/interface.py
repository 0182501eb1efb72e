"""What the driver needs from a bus. Arrays are (joints,), in the arm file's order, and in the joints' terms."""

from typing import NamedTuple, Protocol

from robopg.arrays import Bools, Floats
from robopg.errors import RobopgError


class BusError(RobopgError):
    """The port failed, or the motors are not as the arm file says."""


class Port(Protocol):
    """Bytes to and from an adapter. Neither call waits for the other side; both raise `BusError` if it is gone."""

    name: str

    def read(self) -> bytes:
        """Whatever has arrived, which may be nothing."""

    def write(self, data: bytes) -> None: ...

    def set_baud(self, baud: int) -> None:
        """For a survey. It starts at the arm file's."""

    def close(self) -> None: ...


class Reading(NamedTuple):
    """The latest that each motor has said. The arrays are the caller's to keep."""

    position: Floats
    velocity: Floats
    torque: Floats
    stamp: Floats
    """When the frame that each motor last answered was sent, on the driver's clock, s."""
    enabled: Bools
    fault: str | None
    """What a motor reports to be wrong with it, naming the joint. The gripper's faults and silence are here too."""
    temperature: Floats | None = None
    """°C."""
    voltage: Floats | None = None
    """Either is None where the bus does not report it."""
    grip: float | None = None
    """The gripper's opening, from 0 (closed) to 1. None if there is no gripper."""
    held: Floats | None = None
    """The goals that position-only servos have, while none is being sent. NaN until one has been read back."""


class Setpoint(NamedTuple):
    """For the servo law τ = stiffness · kp·(position − q) + kd·(velocity − q̇) + torque.

    Servos that take only a position ignore the other three.
    """

    position: Floats
    velocity: Floats
    torque: Floats
    stiffness: float = 1.0
    """The share of the arm file's kp to apply, 0 to 1."""
    grip: float | None = None
    """The opening to move the gripper to, 0 to 1, at its own speed and under its torque cap. None leaves it alone."""


class Bus(Protocol):
    def connect(self) -> Reading:
        """Hear from every motor and check its set-up, or raise `BusError`. An arm that is holding goes on holding."""

    def enable(self, setpoint: Setpoint) -> None:
        """Switch on the motors that are off, and give all of them `setpoint`. Only after `connect`."""

    def write(self, setpoint: Setpoint) -> None:
        """Command every joint, and ask for its state. Never waits."""

    def poll(self) -> None:
        """Ask every joint for its state, and command nothing. Never waits."""

    def read(self) -> Reading:
        """Take in the replies that have arrived. Never waits."""

    def disable(self) -> None:
        """Switch torque off, and see that it is. An arm that is not at rest falls."""

    def close(self) -> None:
        """Release the port. The motors go on as they are."""
