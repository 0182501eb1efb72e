"""The emulator itself: bytes in, time forward, bytes out. Real time and lockstep both run this."""

from collections.abc import Callable, Sequence

from robopg.arm import Arm
from robopg.arrays import Floats
from robopg.bus import for_protocol
from robopg.emulate.damiao import damiao_behind_slcan
from robopg.emulate.device import Device
from robopg.emulate.physics import STEP, Mismatch, Physics
from robopg.emulate.record import Witness

DEVICES: dict[str, Callable[[Arm, Physics], Device]] = {"damiao": damiao_behind_slcan}


class Emulator:
    def __init__(
        self, arm: Arm, mismatch: Mismatch, seed: int, pose: Floats | None, start: float, witnesses: Sequence[Witness]
    ) -> None:
        build = for_protocol(arm, DEVICES)
        self.physics = Physics(arm, mismatch, seed, pose, start, witnesses)
        self.device = build(arm, self.physics)

    def advance(self, moment: float) -> bytes:
        """Take every whole step up to `moment`, and return what the device said meanwhile."""
        output = b""
        while self.physics.time + STEP <= moment + 1e-9:
            self.physics.step()
            output += self.device.advance(self.physics.time)
        return output

    def catch_up(self, moment: float, data: bytes) -> bytes:
        """Advance to `moment`, taking in `data` at an even rate on the way.

        For what piled up while this process was kept waiting. A real arm is never descheduled, and would not have had
        those commands in one jolt.
        """
        start, output = self.physics.time, b""
        steps = max(1, int((moment - start) / STEP))
        for step in range(steps):
            self.device.receive(data[len(data) * step // steps : len(data) * (step + 1) // steps], self.physics.time)
            output += self.advance(min(moment, start + (step + 1) * STEP))
        return output
