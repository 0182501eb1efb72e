"""Finding where an arm should start, work and rest, and which of its shapes cannot be kept apart."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from robopg.arm import Arm, Box
from robopg.arm.dynamics import Dynamics
from robopg.arm.geometry import BASE, FLOOR
from robopg.arm.kinematics import Kinematics, reach_of
from robopg.arrays import Bools, Floats
from robopg.control.envelope import Envelope
from robopg.control.goals import Goals
from robopg.control.limit import Limit
from robopg.errors import InputError

_ALWAYS = 0.9
"""Two shapes that are within the clearance in this share of all poses are close by design."""
_STEPS = 20
_CLEAR_TRIPS = 0.95


def neutral_pose(arm: Arm) -> Floats:
    """Zero, but for joints whose range lies well to one side of that."""
    lower, upper = arm.column("limits.lower"), arm.column("limits.upper")
    return np.where((lower < 0.1) & (upper > -0.1), np.clip(0, lower, upper), (lower + upper) / 2)


def anywhere(arm: Arm, count: int) -> Floats:
    lowest, highest = arm.column("limits.lowest_command"), arm.column("limits.highest_command")
    return np.random.default_rng(0).uniform(lowest, highest, (count, len(lowest)))


def droop(arm: Arm, poses: Floats) -> float:
    """The furthest that the tool sags from any of these poses, with no feed-forward, m."""
    jacobians, sags = Kinematics(arm).tool_and_jacobian(poses)[1], Dynamics(arm).gravity(poses) / arm.gains()[0]
    return float(np.linalg.norm(jacobians @ sags[..., None], axis=(1, 2)).max())


def sagged(arm: Arm, poses: Floats) -> Floats:
    """Where the softest and heaviest arm that training draws comes to rest at these commands, with no feed-forward."""
    ranges, settled = arm.randomisation, poses
    dynamics = Dynamics(arm.model_copy(update={"payload": max(arm.payload + ranges.payload[1], 0)}))
    for _ in range(3):
        loads = ranges.mass[1] * dynamics.gravity(settled)
        settled = poses - loads / (ranges.gains[0] * arm.gains()[0]) - ranges.bias * np.sign(loads)
    return settled


class Poses:
    """The same arm always gets the same answers."""

    def __init__(self, arm: Arm) -> None:
        self._arm, self._rng, self._reach = arm, np.random.default_rng(0), reach_of(arm)
        self._envelope, self._kinematics, self._dynamics = Envelope(arm), Kinematics(arm), Dynamics(arm)
        self._range = np.ceil(self._envelope.lowest * 100) / 100, np.floor(self._envelope.highest * 100) / 100

    def too_near(self, poses: Floats) -> dict[tuple[str, str], Bools]:
        """For each checked pair of names, in which poses they are within the clearance."""
        arm, shapes = self._arm, self._envelope.bounds.margins.shapes
        owners, boxes = (
            [[*arm.joints, BASE][int(link)] for link in shapes.capsules[:, -1]],
            [*arm.surroundings.keep_out],
        )
        near: dict[tuple[str, str], Bools] = {}
        for (kind, own, other), room in zip(shapes.pairs, self._envelope.room(poses).T, strict=True):
            if kind == Limit.WORKSPACE:
                pair = "the tool", "the edge of workspace.box"
            else:
                partner = owners[other] if kind == Limit.SELF else FLOOR if kind == Limit.FLOOR else boxes[other - 1]
                pair = owners[own], partner
            near[pair] = near.get(pair, False) | (room < 0)
        return near

    def close_by_design(self) -> list[tuple[str, str]]:
        return [pair for pair, near in self.too_near(anywhere(self._arm, 1000)).items() if near.mean() >= _ALWAYS]

    def usable(self, poses: Floats) -> Bools:
        """In range, clear of everything, and with torque to spare: (..., joints) gives (...)."""
        envelope = self._envelope
        clear = (envelope.room(poses) >= 0).all(axis=1).reshape(poses.shape[:-1])
        held = np.abs(self._dynamics.gravity(poses)) <= 0.9 * self._arm.column("limits.effort")
        return np.asarray(clear & (held & (envelope.lowest <= poses) & (poses <= envelope.highest)).all(axis=-1))

    def joined(self, starts: Floats, ends: Floats, steps: int = _STEPS) -> Bools:
        """Whether each straight line through joint space is usable."""
        return np.asarray(self.usable(np.linspace(starts, ends, steps)).all(axis=0))

    def home(self) -> Floats:
        """A plain pose with room all round it, in which the tool moves freely in every direction."""
        neutral = np.clip(neutral_pose(self._arm), *self._range)
        nudges = self._rng.uniform(-0.6, 0.6, (16, 1, len(neutral)))

        def merit(poses: Floats) -> Floats:
            tool, jacobian = self._kinematics.tool_and_jacobian(poses)
            freedom = np.linalg.svd(jacobian, compute_uv=False)[:, 2] / self._reach
            plain = 0.3 * tool[:, 0] / self._reach - 0.05 * np.abs(poses - neutral).sum(axis=1)
            return 5 * self.usable(poses) + self.usable(poses + nudges).mean(axis=0) + 4 * freedom + plain

        starts = np.clip(neutral + self._rng.standard_normal((200, len(neutral))), *self._range).round(2)
        return self._climb(merit, starts[merit(starts).argmax()], neutral)

    def rest(self, home: Floats) -> Floats:
        """The lowest pose on a clear straight line from home: from there, the arm has least far to fall."""
        scale = np.abs(self._dynamics.gravity(anywhere(self._arm, 100))).max()

        def merit(poses: Floats) -> Floats:
            line = np.linspace(home, poses, 2 * _STEPS)
            rise = np.vecdot(self._dynamics.gravity(line).mean(axis=0), poses - home) / scale
            return np.where(self.usable(line).all(axis=0), -rise - 0.01 * np.abs(poses - home).sum(axis=1), -np.inf)

        rest = self._climb(merit, home, home)
        # The search's coarse steps may have cut a corner.
        return next((pose for pose in np.linspace(rest, home, 30).round(3) if self.joined(home, pose, 400)), home)

    def goal_box(self, home: Floats) -> Box:
        """The largest cube about the tool at home in which the way from pose to pose is nearly always clear."""
        center = self._kinematics.tool(home).round(2)
        for half in (self._reach * 0.2 * 0.85 ** np.arange(12)).round(3):
            box = Box(low=(center - half).round(3).tolist(), high=(center + half).round(3).tolist())
            goals = Goals(self._arm, box)
            if reachable_share(goals, box) >= 0.8:
                poses = goals.sample(200, self._rng)[1]
                if self.joined(poses, np.roll(poses, 1, axis=0)).mean() >= _CLEAR_TRIPS:
                    break
        return box

    def _climb(self, merit: Callable[[Floats], Floats], best: Floats, plain: Floats) -> Floats:
        """Each round moves some joints at random, and tries each joint alone at its `plain` angle."""
        for spread in np.geomspace(0.8, 0.04, 20):
            moves = self._rng.normal(0, spread, (24, len(best))) * (self._rng.random((24, len(best))) < 0.4)
            plainer = np.where(np.eye(len(best), dtype=bool), plain, best)
            tried = np.vstack([best, np.clip(np.vstack([plainer, best + moves]), *self._range).round(2)])
            best = tried[merit(tried).argmax()]
        return best


def reachable_share(goals: Goals, box: Box) -> float:
    points, reached = np.random.default_rng(0).uniform(box.low, box.high, (100, 3)), 0
    for point in points:
        with suppress(InputError):
            goals.check(point)
            reached += 1
    return reached / len(points)
