"""The emulator on an injected clock and port: as fast as the processor allows, and the same on every run."""

from collections.abc import Callable

from robopg.arm import ArmSource, Camera, load_arm
from robopg.arrays import Floats
from robopg.bus import BusError
from robopg.control.spec import PART
from robopg.emulate.camera import PLAIN, PartCamera
from robopg.emulate.core import Emulator
from robopg.emulate.faults import Fault
from robopg.emulate.physics import EXACT, Mismatch
from robopg.emulate.record import Record, Recorder, Witness


class Lockstep:
    """Hand `clock` and `port` to a driver. Time starts at 0, and passes only while the driver sleeps.

    `physics` has the true `position`, `velocity`, `torque`, `tool` and `enabled`, and MuJoCo's `model` and `data`.
    """

    def __init__(self, arm: ArmSource, mismatch: Mismatch = EXACT, seed: int = 0, pose: Floats | None = None) -> None:
        self.arm = load_arm(arm)
        self._recorder = Recorder(len(self.arm.joints))
        self._seed, self._witnesses = seed, list[Witness]([self._recorder])
        self._emulator = emulator = Emulator(self.arm, mismatch, seed, pose, 0.0, self._witnesses)
        self.physics, self.device = emulator.physics, emulator.device
        self.clock = self.port = _Coupling(emulator)

    def inject(self, fault: Fault | str) -> None:
        self._emulator.inject(fault)

    def film(self, feed: Callable[[str, Floats, float], None], camera: Camera = PLAIN) -> None:
        """From now on, a camera gives the part's pose to `feed`, which is a driver's."""

        def deliver(pose: Floats, taken: float) -> None:
            feed(PART, pose, max(0.0, self.clock.now() - taken))

        self._witnesses.append(PartCamera(self.arm, camera, deliver, self._seed))

    def record(self) -> Record:
        """All that has happened so far."""
        self.physics.sample()
        return self._recorder.record()


class _Coupling:
    """Both the `Clock` and the `Port`. Closing it does nothing, so one driver after another can use it."""

    name = "the emulator"

    def __init__(self, emulator: Emulator) -> None:
        self._emulator, self._now, self._arrived = emulator, 0.0, bytearray()

    def now(self) -> float:
        return self._now

    def sleep_until(self, moment: float) -> None:
        self._now = max(self._now, moment)
        self._arrived += self._emulator.advance(self._now)

    def read(self) -> bytes:
        self._check_plug()
        arrived, self._arrived = self._arrived, bytearray()
        return bytes(arrived)

    def write(self, data: bytes) -> None:
        self._check_plug()
        self._emulator.receive(data, self._now)

    def set_baud(self, baud: int) -> None:
        self._emulator.set_baud(baud)

    def close(self) -> None:
        pass

    def _check_plug(self) -> None:
        if self._emulator.line.unplugged:
            self._arrived.clear()
            raise BusError(f"{self.name} is gone. Check the adapter's USB cable.")
