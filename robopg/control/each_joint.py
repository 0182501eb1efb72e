"""The envelope's first stage: the limits that each joint keeps by itself."""

from robopg.arrays import Floats
from robopg.control.limit import Limit
from robopg.control.profile import (
    CHANGE,
    HIGHEST,
    LEAD,
    LOWEST,
    MOST,
    SPEED,
    after_tick,
    braking_bound,
    braking_span,
    landing_acceleration,
    next_acceleration,
)
from robopg.kernels import inner

_POSITION, _SPEED, _LEAD = Limit.POSITION.value, Limit.SPEED.value, Limit.LEAD.value
_ACCELERATION, _JERK = Limit.ACCELERATION.value, Limit.JERK.value
_HALVINGS = 5


@inner
def joint_tick(
    position: float, velocity: float, acceleration: float, target: float, measured: float, limits: Floats, dt: float
) -> tuple[float, int]:
    """One joint's next acceleration, and the limits that shaped it."""
    lowest, highest, lead = limits[LOWEST], limits[HIGHEST], limits[LEAD]
    speed, most, change = limits[SPEED], limits[MOST], limits[CHANGE]
    acted = _SPEED if abs(target) > speed else 0
    target = min(max(target, -speed), speed)
    wanted = next_acceleration(velocity, acceleration, target, most, change, dt)
    if wanted != landing_acceleration(target - velocity, change, dt):
        acted |= _ACCELERATION if abs(wanted) == most else _JERK
    if target == 0.0:
        return wanted, acted

    low, high = max(lowest, measured - lead), min(highest, measured + lead)
    reached, moving = after_tick(position, velocity, wanted, dt)
    room = braking_bound(moving, wanted, most, change, dt)
    if low <= reached - room and reached + room <= high:
        return wanted, acted

    # A joint that starts outside its range, or that a push has left too far from its command, may do anything that is
    # no worse than braking. So it can only come back, and the command is never dragged along.
    braking_low, braking_high = braking_span(position, velocity, acceleration, most, change, dt)
    low, high = min(low, braking_low), max(high, braking_high)
    safe, trial = next_acceleration(velocity, acceleration, 0.0, most, change, dt), wanted
    for halving in range(_HALVINGS + 1):
        reached, moving = after_tick(position, velocity, trial, dt)
        span_low, span_high = braking_span(reached, moving, trial, most, change, dt)
        if low <= span_low and span_high <= high:
            safe = trial
            if halving == 0:
                break
        else:
            if halving == 0:
                at_range = highest <= measured + lead if span_high > high else lowest >= measured - lead
                acted |= _POSITION if at_range else _LEAD
            wanted = trial
        trial = (safe + wanted) / 2
    return safe, acted
