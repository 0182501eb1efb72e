"""Measurements that do not move as a joint does."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from robopg.arrays import Floats
from robopg.offline.audit.findings import Finding, Span, finding, times
from robopg.offline.audit.tracks import Track, Tracks, blocks, stretches

_FROZEN_TIME, _FROZEN_ROWS = 0.25, 5
_FROZEN_MOTION = 0.05
"""rad. A cheap servo may sit through less."""
_STILL = 1e-3
"""rad."""
_NAMES = {
    "velocity": "velocities",
    "torque": "torques",
    "command_velocity": "commanded velocities",
    "feedforward": "commanded torques",
}


def check_motion(tracks: Tracks, radian: float, lag: float, scales: dict[int, float]) -> Iterator[Finding]:
    ranges, constant = [], []
    for joint, name in enumerate(tracks.joints):
        if not (position := tracks.of("position", joint)):
            continue
        if not (moved := np.ptp(position.value)):
            constant.append(name)
        if joint in tracks.arm:
            ranges.append(moved)
            yield from (
                _frozen(tracks, joint, position, _FROZEN_MOTION * radian / scales.get(joint, 1.0), lag) if moved else ()
            )
    if ranges and max(ranges) < _STILL * radian:
        yield finding("still", f"The arm stands still, within {max(ranges):.2g}: there is nothing to align or fit.")
    if constant:
        yield finding("frozen", "{joints}: the position never changes.", constant)


def _frozen(tracks: Tracks, joint: int, position: Track, least: float, lag: float) -> Iterator[Finding]:
    """The very same reading, while the command moves; with no commands, one that starts or ends abruptly."""
    unbroken = position.unbroken()
    first, last = stretches((position.value[1:] == position.value[:-1]) & unbroken)
    long = (last - first >= _FROZEN_ROWS) & (position.time[last] - position.time[first] >= _FROZEN_TIME)
    if not long.any():
        return
    first, last = first[long], last[long]
    if command := tracks.of("command", joint):
        begin, end = (bound[position.run_of(first)] for bound in command.bounds())
        ends = np.stack([position.time[first], position.time[last] - 0.1], axis=1) - lag
        rows = np.searchsorted(command.time, np.nan_to_num(ends.clip(begin[:, None], end[:, None]))).clip(
            max=len(command.time) - 1
        )
        frozen = np.array([np.ptp(command.value[start : stop + 1]) > least for start, stop in rows.tolist()])
    else:
        sizes: Floats = np.r_[0, abs(np.diff(position.value)) * unbroken, 0]
        moving = sizes[sizes > 0] if sizes.any() else np.ones(1)
        frozen = np.maximum(sizes[first], sizes[last + 1]) > max(10 * moving.min(), 0.2 * np.median(moving))
    if frozen.any():
        start, end = position.time[first[frozen]], position.time[last[frozen]]
        text = f"{{joints}}: the reading freezes {times(len(start))}, for up to {(end - start).max():.3g} s"
        text += ", while its command moves: the joint sticks, or the reading is stale." if command else "."
        yield finding("frozen", text, [tracks.joints[joint]], tracks.spans(start, end), len(start))


def check_repeats(tracks: Tracks) -> Iterator[Finding]:
    """A row that repeats in full motion is a sample that was read twice."""
    spans, count = [], 0
    for number, run in enumerate(tracks.recording.runs):
        time, value = run.position
        steps = np.zeros(len(time) - 1)
        for rows, joint in product(blocks(len(steps)), tracks.arm):
            np.fmax(steps[rows], abs(value[1:][rows, joint] - value[rows, joint]), out=steps[rows])
        whole = ~np.isnan(value[:, tracks.arm[0]])
        same = (steps == 0) & whole[1:] & whole[:-1]
        first, last = stretches(same)
        if not len(first):
            continue
        sizes, moving = np.r_[0, steps, 0], steps[steps > 0] if steps.any() else np.ones(1)
        sudden = np.minimum(sizes[first], sizes[last + 1]) > max(2.5 * moving.min(), 0.5 * np.median(moving))
        count += int(same.sum())
        spans += [
            Span(run=number, start=time[a], end=time[b])
            for a, b in zip(first[sudden][:100], last[sudden], strict=False)
        ]
    if spans:
        text = f"{count:,} rows of positions repeat the row before, some as if a sample was read twice."
        yield finding("repeated_rows", text, spans=spans, count=count)


def check_signals(tracks: Tracks) -> Iterator[Finding]:
    for signal, word in _NAMES.items():
        ranges = [(it.value.min(), it.value.max()) for joint in tracks.arm if (it := tracks.of(signal, joint))]
        if ranges and not np.any(ranges):
            yield finding("zeros", f"The {word} are all zero, which may only mean that nothing filled them in.")
        elif signal == "torque" and len(ranges) > 2 and np.min(ranges) == 0:
            yield finding("unsigned_torque", "No torque is ever negative: it may be a current with no sign.")
