"""The envelope's second stage: a tick passes only if the whole arm's braking from it keeps every margin."""

from typing import Annotated, NamedTuple

import numpy as np

from robopg.arrays import Flags, Floats
from robopg.control.margins import Margins, fill_margins
from robopg.control.profile import CHANGE, MOST, after_tick, next_acceleration
from robopg.kernels import inner, stack, stack_like
from robopg.kernels.lanes import LANES, as_lanes, empty_parts, every, where

_ROUNDING = 1e-9
_ATTEMPTS = 4


class Work(NamedTuple):
    """Scratch that may be too large for the stack."""

    paths: Annotated[Floats, "2 longest state"]
    """A trial's, and braking's: a state for each tick."""
    rows: Annotated[Floats, "2 rows"]
    """Each margin's value, and its floor."""
    path_lanes: Annotated[Floats, "longest state 8"]
    row_lanes: Annotated[Floats, "2 rows 8"]


def new_work(margins: Margins, longest: int) -> Work:
    rows, size = margins.slopes.shape
    return Work(np.empty((2, longest, size)), np.empty((2, rows)), empty_parts(longest, size), empty_parts(2, rows))


@inner
def _brake(limits: Floats, dt: float, path: Floats) -> int:
    """Fill in the braking from the first state of `path`. Returns how many ticks there are up to rest."""
    joints = len(limits)
    for tick in range(1, len(path)):
        moving, before, after = False, path[tick - 1], path[tick]
        for joint in range(joints):
            position, velocity, acceleration = before[joint], before[joints + joint], before[2 * joints + joint]
            if not every(abs(velocity) + abs(acceleration) == 0):
                moving, most, change = True, limits[joint, MOST], limits[joint, CHANGE]
                acceleration = next_acceleration(velocity, acceleration, 0.0, most, change, dt)
                position, velocity = after_tick(position, velocity, acceleration, dt)
            after[joint], after[joints + joint], after[2 * joints + joint] = position, velocity, acceleration
        if not moving:
            return tick
    return len(path)


@inner
def _plan(limits: Floats, dt: float, state: Floats, first: Floats, path: Floats) -> int:
    """One tick at the accelerations `first`, and then braking to rest. Returns how many ticks that is."""
    joints = len(limits)
    for joint in range(joints):
        path[0, joint], path[0, joints + joint] = after_tick(state[joint], state[joints + joint], first[joint], dt)
        path[0, 2 * joints + joint] = first[joint]
    return _brake(limits, dt, path)


@inner
def _carry_over(margins: Margins, moved: Floats, values: Floats, floors: Floats) -> bool:
    """Take off each pair's room the most that the joints' motion can have used. Returns whether that will do for all.

    A pair that would not last as far again becomes NaN, to be worked out anew.
    """
    all_last = True
    for pair in range(len(margins.shapes.pairs)):
        spent = 0.0
        for joint in range(len(margins.chain)):
            spent += margins.slopes[pair, joint] * moved[joint]
        lasts = every(values[pair] - 2 * spent > max(floors[pair], 0.0))
        values[pair] = values[pair] - spent if lasts else np.nan
        all_last &= lasts
    return all_last


@inner
def _walk(margins: Margins, path: Floats, values: Floats, floors: Floats, lower: bool) -> tuple[int, int]:
    """The first row that falls under its floor along `path`, and the tick; or (−1, −1).

    With `lower`, the floors are lowered to the path instead. Margins are worked out only where the state has moved
    far enough, by their slopes, to have used up what they had.
    """
    joints, pairs = len(margins.chain), len(margins.shapes.pairs)
    weights, moved = stack_like(path, 3 * joints), stack_like(path, 3 * joints)
    for pair in range(pairs):
        values[pair] = np.nan
    for moving, first, last, columns in ((False, 0, pairs, joints), (True, pairs, len(values), 3 * joints)):
        known = path[0]
        for tick in range(len(path)):
            used, state = 0.0, path[tick]
            for column in range(columns if tick else 0):
                moved[column] = abs(state[column] - known[column])
                used += weights[column] * moved[column]
            if tick and every(used < 1):
                continue
            if moving or not (tick > 0 and _carry_over(margins, moved, values, floors)):
                fill_margins(margins, state, moving, values)
            known = state
            for column in range(columns):
                weights[column] = 0.0
            for row in range(first, last):
                value = values[row]
                if lower:  # a little lower, or rounding alone could pin the arm
                    floors[row] = where(value < 0, min(floors[row], value - _ROUNDING / 1000), floors[row])
                if not every(value >= floors[row]):
                    return row, tick
                scale = 1 / max(value - floors[row], _ROUNDING**2)
                for column in range(columns):
                    weights[column] = max(weights[column], margins.slopes[row, column] * scale)
    return -1, -1


@inner
def unsafe_lane(margins: Margins, limits: Floats, dt: float, work: Work) -> int:
    """Of the states side by side in `work.path_lanes[0]`, one whose braking breaks a margin; or −1 if none does."""
    work.row_lanes[1][:] = 0.0
    path, rows = as_lanes(work.path_lanes), as_lanes(work.row_lanes)
    row, _ = _walk(margins, path[: _brake(limits, dt, path)], rows[0], rows[1], False)
    if row < 0:
        return -1
    for lane in range(LANES):
        if not work.row_lanes[0, row, lane] >= 0:
            return lane
    return 0


@inner
def keep_margins(
    margins: Margins, limits: Floats, dt: float, state: Floats, wanted: Floats, brake: Floats, work: Work, acted: Flags
) -> None:
    """Replace the accelerations in `wanted` by those in `brake`: none if that is safe, else few, else all."""
    joints, pairs = len(limits), len(margins.shapes.pairs)
    mixed, values, floors, braking = stack(3 * joints), work.rows[0], work.rows[1], work.paths[1]
    floors[:] = 0.0
    for attempt in range(_ATTEMPTS):
        trial = work.paths[0][: _plan(limits, dt, state, wanted, work.paths[0])]
        row, tick = _walk(margins, trial, values, floors, False)
        if row < 0:
            return
        broken = values[row]
        if attempt == 0:
            # An arm that starts outside a limit may do anything that is no worse than braking.
            braking = braking[: _plan(limits, dt, state, brake, braking)]
            _walk(margins, braking, values, floors, True)
            if floors[row] < 0:
                row, tick = _walk(margins, trial, values, floors, False)
                if row < 0:
                    return
                broken = values[row]

        # Brake the joints that are to blame and let the others go on, so that the arm slides along what it meets.
        braked, blamed = braking[min(tick, len(braking) - 1)], False
        for joint in range(joints):
            if wanted[joint] != brake[joint]:
                for column in range(3 * joints):
                    mixed[column] = braked[column] if column % joints == joint else trial[tick, column]
                values[row] = np.nan
                fill_margins(margins, mixed, row >= pairs, values)
                if values[row] > broken + _ROUNDING:
                    wanted[joint], blamed = brake[joint], True
                    acted[joint] |= margins.limits[row]
        if not blamed:
            break
    for joint in range(joints):
        if wanted[joint] != brake[joint]:
            wanted[joint] = brake[joint]
            acted[joint] |= margins.limits[row]
