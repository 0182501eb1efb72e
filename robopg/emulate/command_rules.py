"""The rules for the set-points that the host sends to one joint."""

import math
from collections import deque
from collections.abc import Iterator

from robopg.arm import Joint
from robopg.emulate.record import Event, Kind
from robopg.emulate.smoothness import MEMORY, ROUNDING, Finding, Stream

_JUMP = 0.01
"""The furthest that a first set-point may be from the joint, rad."""
_PAUSE_TICKS, _PAUSE_TICKS_AT_REST = 4, 1.5
_BUNCHING = 1.0
"""How much of a stream may arrive early, since an emulator that was stalled sees it all at once, s."""


class CommandRules:
    def __init__(self, joint: Joint, tick: float) -> None:
        self._joint, self._limits, self._tick, self._noise = joint, joint.limits, tick, 5 * joint.encoder.noise
        self._lowest, self._highest = joint.limits.lowest_command, joint.limits.highest_command
        self._streams: list[Stream] = []
        """After a pause there are two readings: the same host goes on, or one has started afresh where the joint is."""
        braking = self._limits.speed / self._limits.acceleration + 2 * self._limits.acceleration / self._limits.jerk
        self._trail: deque[float] = deque(maxlen=round(braking / tick) + _PAUSE_TICKS)
        self._floor = self._ceiling = self._previous = 0.0
        self._last_time = self._due = -math.inf

    def check(self, event: Event) -> Iterator[Finding]:
        if event.kind != Kind.SETPOINT:
            self._streams.clear()
            return
        target, gap = event.target, abs(event.target.position - event.true_position)
        # A servo that takes no velocity takes no feed-forward either, and so stands off its goal.
        afresh = _JUMP if target.velocity_step else self._limits.tracking
        if not self._streams:
            self._floor = self._ceiling = self._previous = target.position
            self._streams = [Stream(self._joint, self._tick, target.position)]
            if gap > _JUMP:
                yield "jump at enable", f"the first set-point was {gap:.3f} rad from the joint"
        elif self._after_a_pause(event) and gap <= afresh and abs(target.velocity) <= target.velocity_step:
            self._floor = self._ceiling = target.position
            self._streams[2:] = []
            self._streams.append(Stream(self._joint, self._tick, target.position))
        yield from self._lead(event)
        self._last_time, self._previous = event.time, target.position

        self._floor = min(max(self._floor, target.position), self._lowest)
        self._ceiling = max(min(self._ceiling, target.position), self._highest)
        slack = target.position_step * ROUNDING
        if not self._floor - slack <= target.position <= self._ceiling + slack:
            yield "commanded position", f"{target.position:.4f} rad is outside {self._lowest:g} to {self._highest:g}"

        # More commands than ticks would be a way round every limit below.
        self._due = max(self._due + self._tick / 1.01, event.time)
        if self._due > event.time + _BUNCHING:
            yield "command rate", f"set-points came faster than {1 / self._tick:g} a second"

        outcomes = [(stream, stream.add(target)) for stream in self._streams]
        smooth = [stream for stream, findings in outcomes if not findings]
        if not smooth:
            yield from outcomes[0][1]
        first, *others = smooth or self._streams[:1]
        self._streams = [first, *(stream for stream in others if stream.length < MEMORY)]

    def _after_a_pause(self, event: Event) -> bool:
        ticks = _PAUSE_TICKS_AT_REST if self._streams[0].at_rest else _PAUSE_TICKS
        return event.time - self._last_time > ticks * self._tick

    def _lead(self, event: Event) -> Iterator[Finding]:
        """A push may part a joint from its command; the command must then not add to that."""
        position, lead = event.target.position, event.target.position - event.true_position
        most = self._limits.lead + event.target.position_step + self._noise
        self._trail.append(event.true_position)
        if lead * (position - self._previous) <= 0 or abs(lead) <= most:
            return
        # Where a fault pulls the joint back, the command needs its braking time.
        if event.arrived or all((position - earlier) * math.copysign(1, lead) > most for earlier in self._trail):
            yield "lead", f"the command ran {abs(lead):.3f} rad ahead, over the limit of {self._limits.lead:g}"
