"""How long after its command a joint is measured there."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from robopg.arrays import Floats
from robopg.logs import Recording
from robopg.offline.audit.tracks import Track, Tracks, some

_COARSE = np.r_[-25:50, 50:501:4] / 100
"""s. A wider search would find the next turn of a motion that repeats."""
_SAMPLES = 8000
_STILL = 1e-9


class Lag(NamedTuple):
    seconds: float | None
    """The shift L with the least RMS of measured(t) − command(t − L), over all joints but grippers."""
    by_joint: dict[str, float | None]
    """None where the command never moves, or the joint does not follow it."""
    rms_before: float | None
    rms_after: float | None


class _Pair:
    """Samples of one joint's measurement, and the command to hold against them."""

    def __init__(self, measured: Track, command: Track, scale: float, window: tuple[float, float] | None) -> None:
        rows = some(len(measured.time), _SAMPLES)
        run, (start, end) = measured.run_of(rows), measured.bounds()
        # The arm may begin far from its first command.
        skip, until = window or (np.minimum(1.0, (end - start)[run] / 10), np.inf)
        first, last = (bound[run] for bound in command.bounds())
        time = measured.time[rows]
        kept = (time - start[run] >= skip - 1e-5) & (time - start[run] <= until) & (time >= first) & (time <= last)
        self.time, self.value, self._first, self._last = time[kept], measured.value[rows][kept], first[kept], last[kept]
        self.longest = float(np.nanmax(end - start)) / 3
        self._command, self._scale = command, scale
        self.moves = len(self.time) > 2 and min(np.ptp(command.at(self.time)), np.ptp(self.value)) > _STILL

    def squares(self, lags: Floats, every: int = 1, inside: bool = True) -> Floats:
        """The mean squared error at each lag. With `inside`, only of samples that have a command at all of them."""
        rows = np.arange(0, len(self.time), every)
        covered = (self.time[rows] - lags.max() >= self._first[rows]) & (
            self.time[rows] - lags.min() <= self._last[rows]
        )
        rows = rows[covered] if inside and covered.any() else rows
        asked = (self.time[rows, None] - lags).clip(self._first[rows, None], self._last[rows, None])
        return np.mean(np.square(self.value[rows, None] - self._scale * self._command.at(asked)), axis=0)


def lag(
    recording: Recording,
    signals: tuple[str, str] = ("position", "command"),
    scales: Mapping[int, float] | None = None,
    window: tuple[float, float] | None = None,
) -> Lag:
    """`scales` multiply some joints' commands. `window` is in s from each run's start; by default, all after 1 s."""
    tracks, pairs = Tracks(recording), dict[int, _Pair]()
    for joint in range(len(tracks.joints)):
        if (measured := tracks.of(signals[0], joint)) and (command := tracks.of(signals[1], joint)):
            pairs[joint] = _Pair(measured, command, (scales or {}).get(joint, 1.0), window)
    pairs = {joint: pair for joint, pair in pairs.items() if len(pair.time)}
    grid = _COARSE[abs(_COARSE) <= max([0.02, *(pair.longest for pair in pairs.values())])]
    moving = {joint: pair for joint, pair in pairs.items() if pair.moves}
    curves = {joint: pair.squares(grid, 1 + len(pair.time) // 2000, inside=False) for joint, pair in moving.items()}

    def best(joints: list[int]) -> float | None:
        if not joints or (middle := _lowest(grid, np.sum([curves[joint] for joint in joints], axis=0))) is None:
            return None
        for reach in (0.04, 0.005, 0.0005):
            lags = middle + np.linspace(-reach, reach, 11)
            middle = lags[np.sum([pairs[joint].squares(lags) for joint in joints], axis=0).argmin()]
        return round(float(middle), 4) + 0.0

    def rms(shift: float | None) -> float | None:
        arm = [pairs[joint] for joint in tracks.arm if joint in pairs]
        return (
            float(np.sqrt(np.mean([it.squares(np.array([shift])) for it in arm])))
            if arm and shift is not None
            else None
        )

    seconds = best([joint for joint in tracks.arm if joint in moving])
    by_joint = {name: best([joint] if joint in moving else []) for joint, name in enumerate(tracks.joints)}
    return Lag(seconds, by_joint, rms(0.0), rms(seconds))


def _lowest(grid: Floats, curve: Floats) -> float | None:
    """Of the dips that are about as deep as any, the first that is not ahead of the command."""
    dips = 1 + np.flatnonzero((curve[1:-1] <= curve[:-2]) & (curve[1:-1] < curve[2:]))
    dips = dips[curve[dips] <= curve.min() + 0.02 * np.ptp(curve)]
    if not len(dips):
        return None
    chosen = next((dip for dip in dips if grid[dip] >= -0.01), dips[-1])
    basin = curve <= curve.min() + 0.1 * np.ptp(curve)  # noise leaves many dips in one
    same = np.flatnonzero(basin & (np.cumsum(~basin) == np.cumsum(~basin)[chosen]))
    return float(grid[same[curve[same].argmin()]])
