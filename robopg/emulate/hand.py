"""The person beside an emulated arm, for rehearsing a calibration."""

import queue
import re
import time

from robopg.arm import ArmSource, load_arm
from robopg.arrays import Floats
from robopg.bringup.directions import move_of
from robopg.emulate.physics import Physics
from robopg.errors import InputError

_MOVE_TIME = 0.25
"""A bus takes a quicker move for a fault of the encoder, s."""


class Hand:
    """Call it, from any thread, with `calibrate`'s words or just `rest`, `turn JOINT`, `close` or `open`."""

    def __init__(self, arm: ArmSource) -> None:
        self._arm, self._moves = load_arm(arm), queue.SimpleQueue[tuple[Floats, float | None]]()

    def __call__(self, words: str) -> None:
        arm, pose, fingers = self._arm, self._arm.column("rest"), None
        turned = [re.search(rf"\bturn {re.escape(name)}(\s|$)", words) is not None for name in arm.joints]
        if any(turned):
            pose[turned.index(True)] += move_of(arm, turned.index(True)).angle
        elif arm.gripper and (grip := re.search(r"\b(close|open)\b(?:.* (\d+)/([1-9]\d*))?", words, re.IGNORECASE)):
            opening = min(int(grip[2]) / int(grip[3]), 1) if grip[2] else float(grip[1].lower() == "open")
            fingers = arm.gripper.angle(opening)
        elif not re.search(r"\brest\b", words):
            raise InputError(f"Say rest, close, open, or turn and one of: {', '.join(arm.joints)}.")
        self._moves.put((pose, fingers))
        time.sleep(_MOVE_TIME)

    def act(self, physics: Physics) -> None:
        """In the emulator's thread. No hand moves an arm that has torque on."""
        while not self._moves.empty():
            pose, fingers = self._moves.get()
            if not any(physics.enabled):
                physics.hold(pose)
                if physics.fingers and fingers is not None:
                    physics.fingers.position = fingers
