"""A log's clock: its rate, gaps, repeats and steps backwards."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from robopg.arrays import Bools, Floats
from robopg.logs import Recording, Signal
from robopg.offline.audit.findings import MOST_SPANS, Finding, Kind, Span, finding, times

_GAP = 1.5
_PAUSE = 10
"""In usual steps. A longer one does not count towards the rate."""


@dataclass(frozen=True)
class Stream:
    """The times of joints that are logged together, run by run."""

    joints: tuple[str, ...]
    times: list[Floats]

    @cached_property
    def steps(self) -> Floats:
        """Between rows put in order, without those of no length."""
        steps = np.concatenate([np.diff(_in_order(time)) for time in self.times])
        return steps if steps.all() else steps[steps > 0]

    @cached_property
    def rate(self) -> tuple[float, float] | tuple[None, None]:
        """Rows a second, and the usual step."""
        if not len(steps := self.steps):
            return None, None
        usual = float(np.median(steps))
        # Rows that come in bursts have a short usual step, and the waits between them are no pauses.
        pause = _PAUSE * max(usual, float(np.quantile(steps, 0.95, method="lower")))
        return 1 / float(steps[steps <= pause].mean()), usual


def _in_order(time: Floats) -> Floats:
    return time if (time[1:] >= time[:-1]).all() else np.sort(time, kind="stable")


def streams(recording: Recording, name: str) -> list[Stream]:
    """The one with most joints comes first."""
    signals: list[Signal | None] = [getattr(run, name) for run in recording.runs]
    found: dict[bytes, Stream] = {}
    for index, joint in enumerate(recording.joints):
        present = [~np.isnan(it.value[:, index]) & np.isfinite(it.time) if it else np.zeros(0, bool) for it in signals]
        key = np.packbits(np.concatenate(present)).tobytes()
        if key in found:
            found[key] = Stream((*found[key].joints, joint), found[key].times)
        elif any(key):
            found[key] = Stream(
                (joint,), [it.time[rows] if it else np.empty(0) for it, rows in zip(signals, present, strict=True)]
            )
    return sorted(found.values(), key=lambda stream: (len(stream.joints), sum(map(len, stream.times))), reverse=True)


def check_clock(recording: Recording, measured: list[Stream]) -> Iterator[Finding]:
    yield from _rate(recording, measured[0])
    if absent := [joint for joint in recording.joints if not any(joint in stream.joints for stream in measured)]:
        yield finding("missing", "{joints}: no position at all.", absent)
    for stream in measured:
        others = [other for other in measured if other is not stream]
        if (fuller := next((other for other in others if _most_of(stream, other)), None)) is None:
            yield from _steps(stream, "measurement", stream.joints if others else ())
            continue
        lacking = sum(map(len, fuller.times)) - sum(map(len, stream.times))
        yield finding(
            "missing", f"{{joints}}: no position in {lacking:,} rows that have others.", stream.joints, count=lacking
        )
    for stream in streams(recording, "command")[:1]:
        if not any(all(map(np.array_equal, stream.times, other.times)) for other in measured):
            yield from _steps(stream, "command", ())
            pairs = zip(stream.times, measured[0].times, strict=True)
            late = max((own[0] - time[0] for own, time in pairs if len(own) and len(time)), default=0)
            if late > 0.1 + 2 * (measured[0].rate[1] or 0):
                yield finding("late_commands", f"Commands start up to {late:.3g} s after the measurements.")


def _most_of(stream: Stream, other: Stream) -> bool:
    own, theirs = sum(map(len, stream.times)), sum(map(len, other.times))
    return theirs / 2 < own < theirs and all(
        np.isin(a, b).all() for a, b in zip(stream.times, other.times, strict=True)
    )


def _rate(recording: Recording, stream: Stream) -> Iterator[Finding]:
    if not (stated := recording.stated_rate) or not (rate := stream.rate[0]):
        return
    drift = max(abs(time - time[0] - np.arange(len(time)) / stated).max() for time in stream.times if len(time))
    if abs(rate / stated - 1) > 0.02:
        text = f"It states {stated:g} Hz and runs at {rate:.4g} Hz: counting rows would be off by up to {drift:.3g} s."
        yield finding("rate", text)
    elif recording.format.startswith("LeRobot") and drift < 0.01 / stated:
        yield finding("ideal_clock", "Its times are the frames' numbers over the rate, so a stall would not show.")


def _steps(stream: Stream, what: str, joints: tuple[str, ...]) -> Iterator[Finding]:
    subject = f"{{joints}}: the {what}" if joints else f"The {what}"

    def at(kind: Kind, text: str, clocks: list[Floats], found: list[Bools]) -> Iterator[Finding]:
        spans = [
            Span(run=run, start=time[row], end=time[row + 1])
            for run, (time, rows) in enumerate(zip(clocks, found, strict=True))
            for row in np.flatnonzero(rows)[:MOST_SPANS]
        ]
        if count := int(sum(rows.sum() for rows in found)):
            worst = max(abs(np.diff(time)[rows]).max(initial=0) for time, rows in zip(clocks, found, strict=True))
            yield finding(kind, subject + text.format(times(count), 1000 * worst), joints, spans, count)

    clocks = stream.times
    yield from at(
        "backwards", "'s time runs backwards {}, by up to {:.4g} ms.", clocks, [it[1:] < it[:-1] for it in clocks]
    )
    yield from at("repeated_time", "'s time repeats {}.", clocks, [it[1:] == it[:-1] for it in clocks])
    if usual := stream.rate[1]:
        clocks = list(map(_in_order, clocks))
        text = f" has a gap {{}}, the longest of {{:.4g}} ms where {1000 * usual:.4g} ms is usual."
        yield from at("gap", text, clocks, [np.diff(time) > _GAP * usual for time in clocks])
        steps = stream.steps
        if np.mean((steps < 0.9 * usual) | (steps > 1.1 * usual)) > 0.02:
            text = f"'s steps are uneven, from {1000 * steps.min():.3g} to {1000 * steps.max():.4g} ms."
            yield finding("uneven_clock", subject + text, joints)
