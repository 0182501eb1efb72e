"""The envelope's second stage: a tick passes only if the whole arm's braking from it keeps every margin."""

from typing import Annotated, NamedTuple

import numpy as np

from robopg.arrays import Flags, Floats
from robopg.control.margins import Margins, fill_margins
from robopg.control.profile import CHANGE, MOST, after_tick, next_acceleration
from robopg.kernels import inner, stack

_ROUNDING = 1e-9
_ATTEMPTS = 4


class Work(NamedTuple):
    """Scratch that may be too large for the stack."""

    trial: Annotated[Floats, "longest state"]
    braking: Annotated[Floats, "longest state"]
    """Paths: a state for each tick."""
    values: Annotated[Floats, "rows"]
    floors: Annotated[Floats, "rows"]


def new_work(margins: Margins, longest: int) -> Work:
    rows, size = margins.slopes.shape
    return Work(np.empty((longest, size)), np.empty((longest, size)), np.empty(rows), np.empty(rows))


@inner
def _plan(limits: Floats, dt: float, state: Floats, first: Floats, path: Floats) -> int:
    """One tick at the accelerations `first`, and then braking to rest. Returns how many ticks that is."""
    joints = len(limits)
    for joint in range(joints):
        path[0, joint], path[0, joints + joint] = after_tick(state[joint], state[joints + joint], first[joint], dt)
        path[0, 2 * joints + joint] = first[joint]
    for tick in range(1, len(path)):
        moving = False
        for joint in range(joints):
            position, velocity = path[tick - 1, joint], path[tick - 1, joints + joint]
            acceleration = path[tick - 1, 2 * joints + joint]
            if velocity != 0.0 or acceleration != 0.0:
                moving = True
                acceleration = next_acceleration(
                    velocity, acceleration, 0.0, limits[joint, MOST], limits[joint, CHANGE], dt
                )
                position, velocity = after_tick(position, velocity, acceleration, dt)
            path[tick, joint], path[tick, joints + joint], path[tick, 2 * joints + joint] = (
                position,
                velocity,
                acceleration,
            )
        if not moving:
            return tick
    return len(path)


@inner
def _walk(margins: Margins, path: Floats, work: Work, lower: bool) -> tuple[int, int]:
    """The first row that falls under its floor along `path`, and the tick; or (−1, −1).

    With `lower`, the floors are lowered to the path instead. Margins are worked out only where the state has moved
    far enough, by their slopes, to have used up what they had.
    """
    pairs, values, floors, weights = len(margins.shapes.pairs), work.values, work.floors, stack(path.shape[1])
    weights[:] = 0.0
    for moving, first, last in ((False, 0, pairs), (True, pairs, len(values))):
        known = 0
        for tick in range(len(path)):
            used = 0.0
            for column in range(len(weights)):
                used += weights[column] * abs(path[tick, column] - path[known, column])
            if tick > 0 and used < 1:
                continue
            known = tick
            fill_margins(margins, path[tick], moving, values)
            weights[:] = 0.0
            for row in range(first, last):
                if lower and values[row] < 0:  # a little lower, or rounding alone could pin the arm
                    floors[row] = min(floors[row], values[row] - _ROUNDING / 1000)
                elif not values[row] >= floors[row]:
                    return row, tick
                scale = 1 / max(values[row] - floors[row], _ROUNDING**2)
                for column in range(len(weights)):
                    weights[column] = max(weights[column], margins.slopes[row, column] * scale)
    return -1, -1


@inner
def keep_margins(
    margins: Margins, limits: Floats, dt: float, state: Floats, wanted: Floats, brake: Floats, work: Work, acted: Flags
) -> None:
    """Replace the accelerations in `wanted` by those in `brake`: none if that is safe, else few, else all."""
    joints, pairs = len(limits), len(margins.shapes.pairs)
    mixed = stack(3 * joints)
    work.floors[:] = 0.0
    braking = work.braking[:0]
    for attempt in range(_ATTEMPTS):
        trial = work.trial[: _plan(limits, dt, state, wanted, work.trial)]
        row, tick = _walk(margins, trial, work, False)
        if row >= 0 and attempt == 0:
            # An arm that starts outside a limit may do anything that is no worse than braking.
            braking = work.braking[: _plan(limits, dt, state, brake, work.braking)]
            _walk(margins, braking, work, True)
            row, tick = _walk(margins, trial, work, False)
        if row < 0:
            return

        # Brake the joints that are to blame and let the others go on, so that the arm slides along what it meets.
        broken, braked, blamed = work.values[row], braking[min(tick, len(braking) - 1)], False
        for joint in range(joints):
            if wanted[joint] != brake[joint]:
                for column in range(3 * joints):
                    mixed[column] = braked[column] if column % joints == joint else trial[tick, column]
                fill_margins(margins, mixed, row >= pairs, work.values)
                if work.values[row] > broken + _ROUNDING:
                    wanted[joint], blamed = brake[joint], True
                    acted[joint] |= margins.limits[row]
        if not blamed:
            break
    for joint in range(joints):
        if wanted[joint] != brake[joint]:
            wanted[joint] = brake[joint]
            acted[joint] |= margins.limits[row]
