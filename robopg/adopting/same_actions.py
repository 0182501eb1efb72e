"""Whether actions mean in the environment what the contract says: each trial holds one, and watches the joints."""

import math
from collections.abc import Iterator

import numpy as np

from robopg.adopting.trials import Trials
from robopg.arrays import Floats
from robopg.bringup.rigid import rms
from robopg.control.spec import GRIPPER
from robopg.errors import InputError

_SETTLING, _STEPPING = 1.0, 0.3
"""How long a position is held, and steps go on, s."""
_TRAVEL = 0.2
_SCALE_ERROR, _OFFSET_ERROR, _SCATTER = 0.1, 0.03, 0.25


class Pushes:
    """Each is a random action for a while, and then a neutral one."""

    def __init__(self, trials: Trials) -> None:
        self._trials, self._action, arm = trials, trials.mapping.action, trials.mapping.arm
        action, period, rng = self._action, trials.spec.period, np.random.default_rng(0)
        self._stepped = action.origin != "zero"
        settling, moved = math.ceil(_SETTLING / period), action.moved
        self._steps = math.ceil(_STEPPING / period) if self._stepped else 1
        low, high = trials.bounds[:, action.of_joints]
        widest = np.minimum(_TRAVEL / np.abs(action.scale) / self._steps, (high - low) / 4)
        neutral = ((not self._stepped) * arm.column("home")[moved] - action.offset) / action.scale
        neutral = np.clip(neutral, low + widest, high - widest)
        lowest, highest = (arm.column(f"limits.{end}_command")[moved] for end in ("lowest", "highest"))
        rows = []
        for trial in range(4 * len(moved) + 12):
            start, change = trials.reset()["position"], widest * rng.uniform(-1, 1, len(moved))
            end = self._stepped * start[moved] + self._asked(neutral + change)
            change[(end < lowest) | (end > highest)] *= -1  # away from a stop
            pushed, led = self._hold(neutral + change, trial % 2, self._steps if self._stepped else settling)
            released, _ = self._hold(neutral, trial % 2, settling)
            if not trials.fallen:
                opening = trials.truths[-1].get(GRIPPER, np.zeros(1)).item()
                rows.append((neutral + change, start, pushed, released, led, trial % 2, opening))
        if len(rows) < 2 * len(moved) + 6:
            raise InputError("The environment ends its episodes too soon for the joints to settle after an action.")
        self._actions, self._start, self._pushed, self._released, self._led, self._opened, self._opening = map(
            np.array, zip(*rows, strict=True)
        )

    def problems(self) -> Iterator[str]:
        action, names = self._action, list(self._trials.mapping.arm.joints)
        during, after = (np.abs(self._gains(each, self._start)).max() for each in (self._pushed, self._released))
        if (stays := after > during / 2) != self._stepped:
            seen = 'keep the ground that an action gained: set "command" or "measured"'
            yield (
                "The action's origin is wrong. The joints " + (seen if stays else 'go to a position: set "zero"') + "."
            )
            return
        done = {"zero": self._pushed, "command": self._released - self._start, "measured": self._led}[action.origin]
        if np.isnan(done[:, action.moved]).any():
            raise InputError(
                "Steps from the measured position are checked by the servos' targets: see docs/adopting.md."
            )
        gains, asked = self._gains(np.nan_to_num(done)) / self._steps, self._asked(self._actions)
        for index, (joint, column) in enumerate(zip(action.moved, np.flatnonzero(action.of_joints), strict=True)):
            strongest, gain, scale = np.abs(gains[index]).argmax(), gains[index, joint], action.scale[index]
            error, start = done[:, joint] - asked[:, index], f"Action {column}, for {names[joint]}:"
            if strongest != joint:
                yield f"{start} order. It moves {names[strongest]}."
            elif abs(gain / scale - 1) > _SCALE_ERROR:
                cause = "sign" if gain / scale < 0 else "scale, or origin" if self._stepped else "scale"
                yield f"{start} {cause}. The joint moves as with scale = {gain:.3g}, not {scale:.3g}."
            elif abs(error.mean()) > _OFFSET_ERROR:
                offset = action.offset[index] + error.mean() / self._steps
                yield f"{start} offset. The joint moves as with offset = {offset:.3g}, not {action.offset[index]:.3g}."
            elif rms(error - error.mean()) > _SCATTER * asked[:, index].std():
                yield f"{start} the joint ends {rms(error):.2g} rad from where it is sent. Is it a position at all?"
        closed, opened = (np.median(self._opening[self._opened == way]) for way in (0, 1))
        if action.gripper and not closed < 0.3 < 0.7 < opened:
            yield f"The gripper's action: closed gives the opening {closed:.2f} and open {opened:.2f}, not 0 and 1."

    def _asked(self, actions: Floats) -> Floats:
        return self._steps * (self._action.offset + self._action.scale * actions)

    def _hold(self, values: Floats, opening: int, steps: int) -> tuple[Floats, Floats]:
        """Where the joints end, and the sum of how far ahead of them their targets were set."""
        trials, action = self._trials, self._action.zero + self._action.span * opening
        action[self._action.of_joints], led = values, np.zeros(len(trials.mapping.arm.joints))
        for _ in range(steps):
            if not trials.fallen:
                before = trials.truths[-1]["position"]
                led += trials.step(action)["target"] - before
        return trials.truths[-1]["position"], led

    def _gains(self, outcome: Floats, *others: Floats) -> Floats:
        """(actions, joints), by least squares."""
        causes = np.column_stack([self._actions, *others])
        causes = causes - causes.mean(axis=0)
        return np.linalg.lstsq(causes, outcome - outcome.mean(axis=0), rcond=1e-6)[0][: self._actions.shape[1]]
