"""A simulated arm that is sent a log's commands."""

import numpy as np

from robopg.arm import Arm
from robopg.arrays import Floats
from robopg.offline.clips import Clips
from robopg.simulate.mechanisms import Mechanisms
from robopg.simulate.traits import Traits


class Shadow:
    """Each clip runs free: nothing but its start comes from the measurements."""

    def __init__(self, arm: Arm, clips: Clips) -> None:
        self.clips = clips
        self._mechanisms = Mechanisms(arm, len(clips.position), threads=0)

    def positions(self, traits: Traits) -> Floats:
        """Where an arm with these traits is at each measurement: (rows, joints)."""
        clips, rows = self.clips, self.clips.measured
        self._mechanisms.reset(traits, clips.position, clips.velocity)
        inputs = traits.kp * clips.commands[0] + traits.kd * clips.commands[1] + clips.commands[2]
        whole, part = divmod(traits.lag.item(), 1)
        first, ticks = clips.lead - int(whole), inputs.shape[1] - clips.lead
        due = (1 - part) * inputs[:, first : first + ticks] + part * inputs[:, first - 1 : first + ticks - 1]
        path = self._mechanisms.follow(due + clips.compensation)[0].reshape(-1, due.shape[2])
        # The path begins one tick after the start.
        row, share = rows.clip * ticks + rows.ticks.astype(int) - 1, rows.ticks[:, None] % 1
        return (1 - share) * path.take(row, axis=0) + share * path.take(row + 1, axis=0)

    def errors(self, traits: Traits) -> Floats:
        """Simulated less measured, and NaN where there is nothing to compare."""
        return self.positions(traits) - self.clips.measured.position


def rms(errors: Floats, axis: int | None = None) -> Floats:
    """Of those that are not NaN; 0 of none."""
    return np.sqrt(np.nansum(errors**2, axis) / np.maximum(np.isfinite(errors).sum(axis), 1))
