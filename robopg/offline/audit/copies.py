"""Commands that were made afterwards, from the measurements."""

import numpy as np

from robopg.logs import Recording
from robopg.offline.audit.tracks import Track, Tracks, some


def commands_are_states(recording: Recording) -> bool:
    """Whether its commands are only its next positions, its present ones, or the steps between. No fit can use them."""
    return copied(Tracks(recording)) is not None


def copied(tracks: Tracks) -> str | None:
    """What the commands of most moving joints are a copy of."""
    verdicts = []
    for joint in tracks.arm:
        if (position := tracks.of("position", joint)) and (command := tracks.of("command", joint)):
            verdicts += _verdict(position, command)
    copies = [verdict for verdict in verdicts if verdict]
    return copies[0] if 2 * len(copies) > len(verdicts) else None


def _verdict(position: Track, command: Track) -> list[str | None]:
    """Nothing for a joint that does not move."""
    rows = some(len(command.time), 20_000)
    now = (np.searchsorted(position.time, command.time[rows] + 1e-7) - 1).clip(0, len(position.time) - 2)
    state, following, sent = position.value[now], position.value[now + 1], command.value[rows]
    rounding = 3e-7 * abs(state).max()  # of single precision
    moving = (abs(following - state) > 10 * rounding) & position.unbroken()[now]
    if moving.sum() < 5:
        return []
    copies = {"the next position": following, "the position": state, "the step to the next position": following - state}
    return [next((name for name, copy in copies.items() if np.mean(abs(sent - copy)[moving] <= rounding) > 0.9), None)]
