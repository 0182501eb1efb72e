"""Which of a model's joints make an arm."""

import re
from itertools import pairwise

import mujoco

from robopg.errors import InputError
from robopg.settings import suggestion

FEWEST, MOST = 3, 14
_FINGER_JOINT, _FINGER_BODY = (
    re.compile(pattern, re.IGNORECASE) for pattern in ("gripper(?!_?(roll|rot))|finger|jaw|claw", "finger|jaw|claw")
)


class Tree:
    """Joints by MuJoCo's numbers, in which each comes after those that carry it. The world is −1."""

    def __init__(self, model: mujoco.MjModel) -> None:
        self._model = model
        self.names = [model.joint(joint).name or f"unnamed{joint + 1}" for joint in range(model.njnt)]
        self._parent = [int(model.dof_jntid[up]) if up >= 0 else -1 for up in model.dof_parentid[model.jnt_dofadr]]
        ties = (model.eq_type == mujoco.mjtEq.mjEQ_JOINT) & model.eq_active0.astype(bool) & (model.eq_obj2id >= 0)
        self.leaders = dict(zip(model.eq_obj1id[ties].tolist(), model.eq_obj2id[ties].tolist(), strict=True))
        """The joint that each mimic joint follows."""
        self._hinge = (model.jnt_type == mujoco.mjtJoint.mjJNT_HINGE).tolist()

    def arms(self) -> list[list[int]]:
        """The long runs of hinges, less any gripper. A run ends where it forks evenly, as at a hand or a torso."""
        runs: dict[int, list[int]] = {}
        beyond: dict[int, list[tuple[int, int]]] = {}
        for joint in filter(self._hinge.__getitem__, reversed(range(len(self.names)))):
            (depth, child), (second, _), *_ = sorted([*beyond.get(joint, []), (0, -1), (0, -1)], reverse=True)
            goes_on = depth > (second + 1 if second else 0)
            runs[joint] = [joint, *runs.pop(child)] if goes_on else [joint]
            beyond.setdefault(self._parent[joint], []).append((depth + 1, joint))
        for run in runs.values():
            while run and self._grips(run[-1]):
                run.pop()
        shortest = max([FEWEST, *(len(run) // 2 + 1 for run in runs.values())])
        long = sorted(run for run in runs.values() if len(run) >= shortest)
        return [run for run in long if not any(len(up) >= len(run) and up[-1] in self.above(run[0]) for up in long)]

    def matching(self, words: str) -> list[int]:
        """The arm that ends in the joint of that name, or else the one arm whose last joint has `words` in its name."""
        arms = self.arms()
        if words in self.names:
            last = self.names.index(words)
            line = [*self.above(last), last]
            starts = [arm[0] for arm in arms if arm[0] in line]
            starts = starts or [line[0], *(joint for up, joint in pairwise(line) if not self._hinge[up])]
            return line[line.index(starts[-1]) :]
        matches = [arm for arm in arms if words.lower() in self.names[arm[-1]].lower()]
        if len(matches) != 1:
            ends = ", ".join(self.names[arm[-1]] for arm in arms) or "nothing"
            raise InputError(f"{words!r} names no joint, and not just one of the arms, which end in {ends}.")
        return matches[0]

    def starting_at(self, name: str, last: int) -> list[int]:
        line = [*self.above(last), last]
        names = [self.names[joint] for joint in line]
        if name not in names:
            raise InputError(f"{name!r} is not a joint on the way to {names[-1]}.{suggestion(name, names)}")
        return line[names.index(name) :]

    def check(self, chain: list[int]) -> None:
        if not FEWEST <= len(chain) <= MOST:
            raise InputError(
                f"From {self.names[chain[0]]} to {self.names[chain[-1]]} are {len(chain)} joints, and {FEWEST} to "
                f"{MOST} can be imported. Choose the arm's ends with --first and --last."
            )
        for joint in chain:
            if not self._hinge[joint]:
                raise InputError(f"{self.names[joint]} is not a hinge. Leave it out with --first or --last.")
        for follower, leader in self.leaders.items():
            if follower in chain or (leader in chain and chain[-1] in self.above(follower)):
                raise InputError(
                    f"{self.names[follower]} mimics {self.names[leader]}, and so moves the tool with no motor of its "
                    "own. An arm file has one motor for each hinge, and cannot describe that."
                )

    def jaw(self, last: int) -> int | None:
        """The hinge that works the gripper beyond joint `last`, if a single one does, between two stops."""
        beyond = [joint for joint in range(last, len(self.names)) if last in self.above(joint)]
        driven = [joint for joint in beyond if self._grips(joint) and joint not in self.leaders]
        return driven[0] if len(driven) == 1 and self._hinge[driven[0]] and self._model.jnt_limited[driven[0]] else None

    def above(self, joint: int) -> list[int]:
        line = []
        while (joint := self._parent[joint]) >= 0:
            line.append(joint)
        return line[::-1]

    def _grips(self, joint: int) -> bool:
        body = self._model.body(self._model.jnt_bodyid[joint]).name
        tied = joint in self.leaders or joint in self.leaders.values()
        return tied or bool(_FINGER_JOINT.search(self.names[joint]) or _FINGER_BODY.search(body))
