"""Whether the environment's arm is ours: at its joint angles, its tool and its axes must be where ours are."""

from collections.abc import Iterator
from itertools import combinations, compress, product

import numpy as np

from robopg.adopting.trials import Trials
from robopg.arm import Placement
from robopg.arm.kinematics import AXIS, FRAME_SIZE, TURN, Kinematics, chain_of, place
from robopg.arrays import Floats
from robopg.bringup.rigid import aligned, rms
from robopg.control.task import length

_NEAR, _PARALLEL, _AT_HOME = 0.003, np.cos(np.radians(3)), 0.03
_EXACT = 3e-4
_SAMPLES, _MOST_SIGNS = 24, 12


def arm_problems(trials: Trials) -> Iterator[str]:
    arm, rows = trials.mapping.arm, np.linspace(0, len(trials.truths) - 1, _SAMPLES).astype(int)
    poses, tools, axes = (trials.column(name)[rows] for name in ("position", "tool", "axis"))
    kinematics, frames = Kinematics(arm), np.empty((len(arm.joints), FRAME_SIZE))
    if (error := rms(length(kinematics.tool(poses) - tools))) > _NEAR:
        causes = list(_causes(trials, kinematics, poses, tools))
        least = min(max(min(causes)[0], _EXACT), _NEAR)
        likely = ". Or ".join([words for left, words in causes if left <= least][:2])
        unknown = "Check env.base, env.points.tool, and the signs and zeros in env.joints; or else it is another arm."
        cause = f"Likely cause: {likely}." if likely else unknown
        yield f"At the same joint angles, the environment's tool is {error * 1e3:.0f} mm from {arm.name}'s. {cause}"
        return
    place(chain_of(arm), poses[-1], frames)
    for name, cosine in zip(arm.joints, np.vecdot(frames[:, AXIS:TURN], axes[-1]), strict=True):
        if cosine < _PARALLEL:
            cause = f"sign: negate env.joints.{name}.scale" if cosine < -_PARALLEL else "an offset of a joint before it"
            yield f"{name} has another axis in the environment. Likely cause: {cause}."


def idle_problems(trials: Trials) -> Iterator[str]:
    arm, positions = trials.mapping.arm, np.median(trials.column("position"), axis=0)
    for index in trials.mapping.action.held:
        name, joint = list(arm.joints.items())[index]
        if abs(positions[index] - joint.home) > _AT_HOME:
            yield (
                f"No action moves {name}, so it would stay at home, {joint.home:g} rad; the environment has it at "
                f"{positions[index]:.3f}. Make that its home, or add it to action.joints."
            )


def _causes(trials: Trials, kinematics: Kinematics, poses: Floats, tools: Floats) -> Iterator[tuple[float, str]]:
    """Each with the error that it leaves, the simplest first."""
    names, moved = list(trials.mapping.arm.joints), trials.mapping.action.moved

    def left(changed: Floats) -> float:
        return rms(length(kinematics.tool(changed) - tools))

    for flips in sorted(product((0, 1), repeat=min(len(moved), _MOST_SIGNS)), key=sum):
        flipped = list(compress(moved, flips))
        advice = f"sign. Negate scale in env.joints for {', '.join(names[it] for it in flipped)}"
        yield left(poses * np.where(np.isin(range(len(names)), flipped), -1, 1)), advice
    for first, second in combinations(moved, 2):
        swapped = poses.copy()
        swapped[:, [first, second]] = poses[:, [second, first]]
        yield left(swapped), f"order. {names[first]} and {names[second]} are swapped in env.joints"
    frame, errors = aligned(kinematics.tool(poses), tools)
    pose = (trials.mapping.file.env.base.outward(frame).round(4) + 0.0).tolist()
    yield rms(errors), f"frame. Set env.base = {{ position = {pose[:3]}, orientation = {pose[3:]} }}"
    ends = [Placement.at(pose).inverse for pose in kinematics.pose(poses)]
    beyond = np.array([end.outward(tool) for end, tool in zip(ends, tools, strict=True)])
    tool = ((beyond.mean(axis=0) + trials.mapping.arm.tool).round(4) + 0.0).tolist()
    yield rms(length(beyond - beyond.mean(axis=0))), f"the tool point. Give an arm file with tool = {tool}"
    shifts = np.linspace(-np.pi, np.pi, 6000)
    for unit, name in zip(np.eye(len(names)), names, strict=True):
        shift = shifts[length(kinematics.tool(poses + shifts[:, None, None] * unit) - tools).mean(axis=1).argmin()]
        yield left(poses + shift * unit), f"offset. Add {shift:.3f} to env.joints.{name}.offset"
