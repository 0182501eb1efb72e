"""Where a log goes beyond what an arm file allows."""

from collections.abc import Iterator

import numpy as np

from robopg.arm import Arm
from robopg.offline.audit.findings import Finding, finding, times
from robopg.offline.audit.tracks import Track, Tracks, stretches

_SLOPE_TIME = 0.02
"""s. Over a shorter time, an encoder's step or a late stamp looks like speed."""


def check_limits(tracks: Tracks, places: dict[str, int], arm: Arm) -> Iterator[Finding]:
    """`places` has each of the arm's joints among the recording's."""
    for name, joint in arm.joints.items():
        index, limits = places[name], joint.limits
        noise = joint.encoder.step + 6 * joint.encoder.noise
        position = tracks.of("position", index)
        for what, track, lowest, highest, allowance, unit in (
            ("position", position, limits.lower, limits.upper, noise, "rad"),
            ("command", tracks.of("command", index), limits.lower, limits.upper, noise, "rad"),
            (
                "speed",
                _speed(tracks.of("velocity", index), position),
                -limits.rated_speed,
                limits.rated_speed,
                0,
                "rad/s",
            ),
            ("torque", tracks.of("torque", index), -limits.torque, limits.torque, limits.torque / 1000, "N m"),
        ):
            if track and (track.value.min() < lowest - allowance or track.value.max() > highest + allowance):
                beyond = np.maximum(lowest - track.value, track.value - highest)
                first, after = stretches(beyond > allowance)
                text = (
                    f"{{joints}}: the {what} leaves {arm.name}'s {lowest:.4g} to {highest:.4g} {unit} "
                    f"{times(len(first))}, and reaches {track.value[beyond.argmax()]:.4g}."
                )
                spans = tracks.spans(track.time[first], track.time[after - 1])
                yield finding("limit", text, [tracks.joints[index]], spans, len(first))


def _speed(logged: Track | None, position: Track | None) -> Track | None:
    if position is None or (logged and logged.value.any()):
        return logged
    later = np.minimum(position.time + _SLOPE_TIME, np.repeat(position.bounds()[1], np.diff(position.edges)))
    return position._replace(value=(position.at(later) - position.value) / _SLOPE_TIME)
