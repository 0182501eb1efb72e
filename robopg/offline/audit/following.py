"""How the joints follow their commands."""

from collections.abc import Iterator

import numpy as np

from robopg.arrays import Bools, Floats
from robopg.offline.audit.copies import copied
from robopg.offline.audit.findings import Finding, finding, times
from robopg.offline.audit.tracks import Track, Tracks, blocks, stretches

# rad
_UNMOVED, _OFFSET, _POOR, _JUMP, _BLOCKED = 2e-3, 0.02, 0.01, 0.25, 0.15
_BLOCKED_TIME, _SETTLING, _LONG_LAG = 0.3, 1.0, 0.5


def check_commands(tracks: Tracks, radian: float, lag: float, scales: dict[int, float]) -> Iterator[Finding]:
    if all(run.command is None for run in tracks.recording.runs):
        yield finding("no_commands", "It has no commands, so there is no lag and nothing to fit.")
        return
    if copy := copied(tracks):
        yield finding(
            "next_state", f"Each command is only {copy}: there are no real commands, and any fit looks perfect."
        )
        return
    if abs(lag) > _LONG_LAG:
        yield finding(
            "long_lag", f"A lag of {lag:.4g} s is no servo's: the two clocks differ, or the motion has a lead-in."
        )
    unmoved, jumps, offsets, errors = [], {}, {}, {}
    for joint in tracks.arm:
        if not (position := tracks.of("position", joint)) or not (command := tracks.of("command", joint)):
            continue
        name = tracks.joints[joint]
        command = command._replace(value=command.value * scales[joint]) if joint in scales else command
        if np.ptp(command.value) < _UNMOVED * radian:
            unmoved.append(name)
        begun = command.edges[:-1][(np.diff(command.edges) > 0) & (np.diff(position.edges) > 0)]
        jumps[name] = abs(command.value[begun] - position.at(command.time[begun])).max(initial=0)
        error, known = _error(position, command, lag)
        if count := np.count_nonzero(known):
            offsets[name], errors[name] = abs(error.sum()) / count, np.sqrt(error @ error / count)
            sizes, every = np.abs(error, out=error), 1 + count // 50_000
            usual = np.median(some_sizes) if len(some_sizes := sizes[::every][known[::every]]) else 0.0
            yield from _blocked(tracks, joint, position, sizes, max(_BLOCKED * radian, 5 * usual))
    if unmoved:
        yield finding(
            "never_commanded", "{joints}: never commanded to move, so a fit learns little about them.", unmoved
        )
    if far := {name: size for name, size in jumps.items() if size > _JUMP * radian}:
        yield finding("jump", f"{{joints}}: the first command is up to {max(far.values()):.3g} from the arm.", far)
    if far := {name: size for name, size in offsets.items() if size > _OFFSET * radian}:
        text = f"{{joints}}: up to {max(far.values()):.2g} off on average, as with sag. That inflates the lag."
        yield finding("offset", text, far)
    for name, size in errors.items():
        others = [other for key, other in errors.items() if key != name]
        if others and size > max(_POOR * radian, 4 * max(others)):
            yield finding(
                "tracking", f"{{joints}}: {size:.2g} RMS off its command, and no other over {max(others):.2g}.", [name]
            )


def _error(position: Track, command: Track, lag: float) -> tuple[Floats, Bools]:
    """At each measurement, and whether it counts. It is 0 in a run's first second, and where there is no command."""
    error, known, (first, last) = np.empty(len(position.time)), np.empty(len(position.time), bool), command.bounds()
    for rows in blocks(len(error)):
        asked, run = position.time[rows] - lag, position.run_of(np.arange(rows.start, rows.stop))
        known[rows] = (asked >= first[run] + _SETTLING) & (asked <= last[run])
        error[rows] = np.where(known[rows], command.at(asked) - position.value[rows], 0)
    return error, known


def _blocked(tracks: Tracks, joint: int, position: Track, error: Floats, least: float) -> Iterator[Finding]:
    """Far from its command, and not catching up."""
    first, after = stretches(error > least)
    start, end = position.time[first], position.time[after - 1]
    long = np.flatnonzero(end - start >= _BLOCKED_TIME)
    peaks = np.array([first[it] + error[first[it] : after[it]].argmax() for it in long], np.int64)
    moment = position.time[peaks]
    held = abs(position.at(moment + 0.1) - position.at(moment - 0.1)) < error[peaks] / 4
    if held.any():
        worst, spans = peaks[held][error[peaks[held]].argmax()], tracks.spans(start[long[held]], end[long[held]])
        (at,), torque = tracks.spans(position.time[[worst]], position.time[[worst]]), tracks.of("torque", joint)
        text = f"{{joints}}: looks blocked {times(int(held.sum()))}"
        text += f", up to {error[worst]:.3g} short of its command at {at.start:.1f} s."
        text += f" Its torque peaks at {torque.peak():.3g}." if torque else ""
        yield finding("blocked", text, [tracks.joints[joint]], spans, int(held.sum()))
