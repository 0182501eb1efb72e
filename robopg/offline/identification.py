"""From logs to a fitted arm: choose clips, keep some apart, estimate on the rest, and judge on those kept apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from robopg.arm import Arm
from robopg.arrays import Bools, Floats
from robopg.errors import InputError
from robopg.logs.recording import Recording
from robopg.meter import Meter, unmetered
from robopg.offline.clips import SETTLING, Clip, Clips, cut, gathered
from robopg.offline.estimation import Estimate, Estimator
from robopg.offline.fitted_arm import changes
from robopg.offline.parameters import Parameters
from robopg.offline.shadow import Shadow, rms
from robopg.offline.stretches import Found, Stretch, merged_stretches, stretches
from robopg.settings import merged
from robopg.simulate.traits import Traits, declared_traits

_CLIP, _MOST_CLIPS, _HELD_OUT = 3.0, 64, 4
"""Seconds in a clip; how many of them are used, those with the most motion; and one in how many is kept apart."""
_SHORTEST = 10.0
_STILL = 0.05
_OF_MOTION = "kd", "armature", "damping"
"""A joint whose command never moves further than that, rad, shows nothing of these."""
_ROUNDS, _LAST_ROUNDS = (3, 2, 2), 2
_MOST_BLOCKED = 0.7
_MARGIN = 0.5
"""This much before and after a blocked stretch is set aside too, s."""


@dataclass(frozen=True, eq=False)
class Identification:
    parameters: Parameters
    estimate: Estimate
    determined: Bools
    changes: dict[str, Any]
    """To the arm file. None at all if they made the held-out error worse."""
    arm: Arm
    held_out: Clips
    before: Floats
    after: Floats
    """The errors there, of the declared arm and of `arm`."""
    set_aside: tuple[Stretch, ...]
    seconds: float
    """Of the clips that were fitted on."""

    def plausible_arms(self, count: int, rng: np.random.Generator) -> Traits:
        """Arms that move as unlike the fitted one as the real one did. That stands in for what the model lacks."""
        best, information, misfit = self.estimate
        spread = np.linalg.cholesky(
            np.linalg.inv(np.eye(len(best)) + information * min(1, max(1, self.determined.sum()) / misfit))
        )
        draws = rng.standard_normal((count // 2, len(best))) @ spread.T
        return self.parameters.traits(best * bool(self.changes) + np.vstack([draws, -draws]))


def identify(recordings: Sequence[Recording], arm: Arm, progress: Meter = unmetered) -> Identification:
    chosen, parameters, done = _liveliest(recordings, arm), Parameters(arm), count(1)
    apart = chosen[1::_HELD_OUT]
    del chosen[1::_HELD_OUT]
    clips, held_out = gathered(chosen, arm), gathered(apart, arm)
    moved = dict(zip(arm.joints, np.ptp(clips.measured.command, axis=0) > _STILL, strict=True))
    if not any(moved.values()):
        raise InputError(
            f"{recordings[0].path}: the arm is never told to move. Record a motion with: robopg drive --excite"
        )
    free = np.array([each.kind not in _OF_MOTION or moved.get(each.joint or "", True) for each in parameters.all])

    def step() -> None:
        progress(min(1.0, next(done) / (sum(_ROUNDS) + 1 + _LAST_ROUNDS)))

    shadow, scores, declared = Shadow(arm, clips), np.zeros(len(free)), declared_traits(arm)
    estimator = Estimator(parameters, shadow, step)
    unfitted, set_aside = shadow.errors(declared), list[Stretch]()
    for rounds in _ROUNDS:  # a first fit bends towards a blocked stretch, and hides part of it
        scores = estimator.refine(scores, free, rounds)
        shadow.clips = clips
        rows, set_aside = _blocked(clips, arm, unfitted, shadow.errors(parameters.traits(scores)))
        if len(rows) > _MOST_BLOCKED * len(clips.measured.clip):
            raise InputError(
                f"{recordings[0].path}: the arm is far from its commands most of the time, and no {arm.name} would be. "
                "Look at it with: robopg inspect"
            )
        shadow.clips = clips.without(rows)
    estimate = estimator.estimate(scores)
    determined = estimate.determined(free)
    estimate = estimate._replace(scores=estimator.refine(scores, determined, _LAST_ROUNDS))

    found = changes(parameters, estimate, determined)
    fitted = Arm.parse(merged(arm.model_dump(), found), f"{arm.name}, as fitted")
    before, after = (Shadow(each, held_out).errors(declared_traits(each)) for each in (arm, fitted))
    rows, more = _blocked(held_out, arm, before, after)
    before[rows] = after[rows] = np.nan
    if not rms(after) < rms(before):
        found, fitted, after = {}, arm, before
    progress(1)
    seconds = sum(clip.end - clip.start for clip in chosen)
    left_out = merged_stretches(set_aside + more)
    return Identification(parameters, estimate, determined, found, fitted, held_out, before, after, left_out, seconds)


def _blocked(clips: Clips, arm: Arm, *errors: Floats) -> Found:
    """Where every simulation is over half the `tracking` limit from the arm, and nearer than it to the command.

    The audit's `blocked` has no simulator, and so cannot tell a brief push from a slow servo's lag.
    """
    behind, far = clips.measured.command - clips.measured.position, arm.column("limits.tracking") / 2
    astray = np.all([(abs(each) > far) & (abs(behind - each) < abs(behind)) for each in errors], axis=0)
    return stretches(clips, arm, astray, _MARGIN)


def _liveliest(recordings: Sequence[Recording], arm: Arm) -> list[Clip]:
    """Each joint in turn takes the next few clips in which it moves most: the work has a bound, and misses no joint."""
    clips = list(cut(recordings, _CLIP))
    if sum(clip.end - clip.start - SETTLING for clip in clips) + SETTLING < _SHORTEST:
        raise InputError(
            f"{recordings[0].path} is too short: a fit takes {_SHORTEST:g} s, and is better with two minutes. "
            "A quarter of a second after each start or pause does not count."
        )
    moments: dict[Any, list[Floats]] = {}
    for clip in clips:
        moments.setdefault(clip.run, []).append(np.linspace(clip.start, clip.end, 16))
    paths = np.concatenate([run.command.at(np.array(times)) for run, times in moments.items()])
    travel, chosen = np.abs(np.diff(paths, axis=1)).sum(axis=1), []
    travel += 1e-3 * travel.mean(axis=1, keepdims=True)
    for turn in range(min(len(clips), _MOST_CLIPS)):
        best = int(travel[:, turn // _HELD_OUT % len(arm.joints)].argmax())
        chosen.append(clips[best])
        travel[best] = -1
    return chosen
