"""Finding signs and offsets with a person's help."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from robopg.arm import Arm
from robopg.arm.wiring import Gripper
from robopg.arrays import Floats
from robopg.bringup.directions import move_of, rest_pose
from robopg.bringup.encoders import Encoders, counts_turns
from robopg.bringup.stored import homing
from robopg.bus import Servo
from robopg.bus.axis import axes
from robopg.errors import RobopgError

Ask = Callable[[str], object]
"""Shows a person what to do, and returns when they have done it."""

_ATTEMPTS = 5
_AT_REST, _IN_HAND = np.radians(0.6), np.radians(3)
_REPEATABLE = np.radians(4)
_TOO_LITTLE, _TOO_MUCH, _BY_THE_WAY = 1 / 3, 1.9, 0.5
"""Shares of the motion that was asked for; and for another joint, of the motion that was made."""
_LEAST_TRAVEL = 0.1


def held_still(
    arm: Arm, encoders: Encoders, ask: Ask, words: str, steady: float, objection: Callable[[Floats], str | None]
) -> Floats:
    """Ask until the arm is still and there is no objection to where it is."""
    complaint = None
    for _ in range(_ATTEMPTS):
        ask(f"{complaint} {words}" if complaint else words)
        angle, unrest = encoders.look()
        moving = axes(arm)[int(unrest.argmax())].name
        complaint = f"{moving} was still moving." if unrest.max() > steady else objection(angle)
        if complaint is None:
            return angle
    raise RobopgError(f"{complaint} Gave up after {_ATTEMPTS} tries; nothing was written.")


class Guide:
    def __init__(self, arm: Arm, servos: list[Servo | None], encoders: Encoders, ask: Ask) -> None:
        self._arm, self._encoders, self._ask, self._axes = arm, encoders, ask, axes(arm)
        self._servos, self._between = servos, encoders.between
        self._count, self._gear = len(arm.joints), np.array([axis.motor.gear for axis in self._axes])

    def run(self) -> dict[str, Any]:
        """The settings to lay over the arm file."""
        facing = "Forward, left and right are the arm's own."
        first = self._pose(f"Put the arm in its rest pose. {rest_pose(self._arm)} {facing}", _AT_REST)
        signs = [self._sign(index, first) for index in range(self._count)]
        gripper = {"gripper": self._ends(self._arm.gripper)} if self._arm.gripper else {}
        again = self._pose("Put the arm back in its rest pose.", _AT_REST, lambda now: self._astray(now, first))
        rest = first + self._between(first, again) / 2
        joints = {
            name: {"motor": self._motor(index, signs[index], rest[index], joint.rest)}
            for index, (name, joint) in enumerate(self._arm.joints.items())
        }
        return {"joints": joints, **gripper}

    def _pose(self, words: str, steady: float, objection: Callable[[Floats], str | None] = lambda _: None) -> Floats:
        return held_still(self._arm, self._encoders, self._ask, words, steady, objection)

    def _sign(self, index: int, rest: Floats) -> int:
        move, axis, instead = move_of(self._arm, index), self._axes[index], []
        asked = abs(move.angle)

        def objection(angle: Floats) -> str | None:
            turned = self._turned(angle, rest)
            own, turned[index] = turned[index], 0.0
            other, most = self._axes[int(turned.argmax())], turned.max()
            if own < _TOO_LITTLE * asked <= most:
                instead.append(other)
                if instead.count(other) == 3:
                    raise RobopgError(
                        f"Each time that {axis.name} was asked for, id {other.motor.id} moved, which the arm file "
                        f"gives to {other.name}. The ids are swapped: set {axis.name}'s motor.id to "
                        f"{other.motor.id}, and correct {other.name}'s. Nothing was written."
                    )
                return f"{other.label} moved, and {axis.label} did not."
            if own < _TOO_LITTLE * asked:
                return f"{axis.label} moved by only {np.degrees(own):.0f}°. If it did turn, check its motor.gear."
            if own > _TOO_MUCH * asked:
                return f"{axis.label} moved by {np.degrees(own):.0f}°. If it turned less, check its motor.gear."
            # The gripper's fingers may flop about.
            if (most := turned[: self._count].max()) > _BY_THE_WAY * own:
                return f"{self._axes[int(turned[: self._count].argmax())].name} moved too, by {np.degrees(most):.0f}°."
            return None

        words = f"From the rest pose, {move.words}. Hold it there, with the other joints as at rest."
        turn = self._between(rest, self._pose(words, _IN_HAND, objection))[index]
        return 1 if turn * move.angle > 0 else -1

    def _ends(self, gripper: Gripper) -> dict[str, Any]:
        """`closed` keeps its value, and `open` its side of it."""
        span = gripper.open - gripper.closed
        first = last = self._pose("Close the gripper fully.", _IN_HAND)
        # Each part is well under half a turn of the motor, so that its direction is certain.
        parts = 1 if counts_turns(self._axes[-1]) else math.ceil(abs(span) * gripper.motor.gear / (math.tau / 3))
        travel = 0.0
        for part in range(1, parts + 1):
            words = "Open the gripper fully." if part == parts else f"Open the gripper {part}/{parts} of the way."
            now = self._opened(words, last)
            travel, last = travel + self._between(last, now)[-1], now
        opened = gripper.closed + math.copysign(travel / gripper.motor.gear, span)
        motor = self._motor(self._count, 1 if travel * span > 0 else -1, first[-1], gripper.closed)
        return {"open": round(opened, 4), "motor": motor}

    def _opened(self, words: str, before: Floats) -> Floats:
        unmoved = f"The {self._axes[-1].label} did not move."
        return self._pose(
            words, _IN_HAND, lambda now: unmoved if self._turned(now, before)[-1] < _LEAST_TRAVEL else None
        )

    def _astray(self, angle: Floats, rest: Floats) -> str | None:
        turned = self._turned(angle, rest)[: self._count]
        if turned.max() <= _REPEATABLE:
            return None
        return (
            f"{self._axes[int(turned.argmax())].name} is {np.degrees(turned.max()):.0f}° from where it rested at "
            "first. If the first pose was the wrong one, start again."
        )

    def _turned(self, angle: Floats, start: Floats) -> Floats:
        return np.abs(self._between(start, angle)) / self._gear

    def _motor(self, index: int, sign: int, angle: float, position: float) -> dict[str, Any]:
        offset = round(float(position - sign * angle / self._gear[index]), 4)
        return {"sign": sign, "offset": offset, **homing(self._servos[index])}
