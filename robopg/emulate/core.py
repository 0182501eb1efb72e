"""The emulator itself: bytes in, time forward, bytes out. Real time and lockstep both run this."""

from collections.abc import Callable, Sequence

from robopg.arm import Arm
from robopg.arrays import Floats
from robopg.bus.protocol import for_protocol
from robopg.emulate.damiao import damiao_behind_slcan
from robopg.emulate.device import Device
from robopg.emulate.dynamixel import dynamixel_chain
from robopg.emulate.faults import Fault
from robopg.emulate.feetech import feetech_chain
from robopg.emulate.line import Line
from robopg.emulate.native import NativeDevice
from robopg.emulate.physics import STEP, Mismatch, Physics
from robopg.emulate.record import Witness
from robopg.emulate.saboteur import Saboteur

DEVICES: dict[str, Callable[[Arm, Physics], Device]] = {
    "damiao": damiao_behind_slcan,
    "dynamixel": dynamixel_chain,
    "feetech": feetech_chain,
    "native": NativeDevice,
}


class Emulator:
    def __init__(
        self, arm: Arm, mismatch: Mismatch, seed: int, pose: Floats | None, start: float, witnesses: Sequence[Witness]
    ) -> None:
        build = for_protocol(arm, DEVICES, "robopg.devices")
        self.physics = Physics(arm, mismatch, seed, pose, start, witnesses)
        self.device = build(arm, self.physics)
        self.line = Line(self.device.boundary, seed)
        self._saboteur = Saboteur(arm, self.physics, self.device, self.line)

    def inject(self, fault: Fault | str) -> None:
        self._saboteur.add(Fault.from_text(fault) if isinstance(fault, str) else fault)

    def set_baud(self, baud: int) -> None:
        self.device.set_baud(baud)
        if twin := self._saboteur.twin:
            twin.device.set_baud(baud)

    def receive(self, data: bytes, now: float) -> None:
        self.device.receive(self.line.carry(data, "commands"), now)
        if twin := self._saboteur.twin:
            twin.device.receive(data, now)

    def advance(self, moment: float) -> bytes:
        """Take every whole step up to `moment`, and return what the device said meanwhile."""
        output, twin = b"", self._saboteur.twin
        while self.physics.time + STEP <= moment + 1e-9:
            self.physics.step()
            if twin:
                self._saboteur.advance()
                twin.advance(self.physics.time, self.line.unplugged)
            output += self.line.carry(self.device.advance(self.physics.time), "replies")
        return output

    def catch_up(self, moment: float, data: bytes) -> bytes:
        """Advance to `moment`, taking in the frames of `data` at an even rate on the way.

        For what piled up while this process was kept waiting. A real arm is never descheduled, and would not have had
        those commands in one jolt.
        """
        start, output = self.physics.time, b""
        steps, frames = (
            max(1, int((moment - start) / STEP)),
            [frame for frame in self.device.boundary.split(data) if frame],
        )
        for step in range(steps):
            due = frames[len(frames) * step // steps : len(frames) * (step + 1) // steps]
            self.receive(b"".join(due), self.physics.time)
            output += self.advance(min(moment, start + (step + 1) * STEP))
        return output
