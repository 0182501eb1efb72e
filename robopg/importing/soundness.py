"""Whether an arm file that reads well also describes an arm that can start, work and park."""

from dataclasses import dataclass

import numpy as np

from robopg.arm import Arm, ArmSource, load_arm
from robopg.arm.dynamics import Dynamics
from robopg.bus import protocol_of
from robopg.control.reach import Goals
from robopg.importing.poses import Poses, reach_of, reachable_share
from robopg.simulate.model import build_model


@dataclass(frozen=True)
class Soundness:
    arm: Arm
    reach: float
    """m."""
    reachable: float
    """The share of the goal box."""
    problems: list[str]
    notes: list[str]

    @property
    def ok(self) -> bool:
        return not self.problems


def examine(source: ArmSource) -> Soundness:
    """A file that cannot be read, or simulated, raises `InputError`."""
    arm = load_arm(source)
    build_model(arm, arm.tick)
    home, problems, notes = arm.column("home"), [], []
    rest = np.clip(arm.column("rest"), arm.column("limits.lowest_command"), arm.column("limits.highest_command"))
    line = np.linspace(home, rest, 100)
    places = {"At home": slice(1), "At rest": slice(-1, None), "Between home and rest": slice(None)}
    for (first, second), near in Poses(arm).too_near(line).items():
        if where := next((place for place, index in places.items() if near[index].any()), None):
            problems.append(f"{where}, {first} is within the clearance of {second}.")

    loads, sags = np.abs(Dynamics(arm).gravity(line)).max(axis=0), arm.bus and protocol_of(arm).position_only
    for (name, joint), load, kp in zip(arm.joints.items(), loads, arm.gains()[0], strict=True):
        if load > joint.limits.effort:
            problems.append(f"{name} takes {load:.3g} N·m to hold between home and rest, over its effort.")
        if sags and load / kp > joint.limits.tracking:
            problems.append(f"{name} sags by {load / kp:.2g} rad between home and rest, over its tracking.")
        if not joint.link.capsules and np.linalg.norm(joint.link.center_of_mass):
            notes.append(f"{name} has no capsules, so its link avoids nothing.")
    if not (reachable := reachable_share(Goals(arm, arm.goal_box), arm.goal_box)):
        problems.append("The tool can reach next to nothing of goal_box.")
    if arm.workspace.floor is None and not arm.workspace.keep_out:
        notes.append("It has no floor and no keep-outs, so it avoids only itself.")
    if arm.bus is None:
        notes.append("It has no [bus], so it can be trained, but not driven.")
    return Soundness(arm, reach_of(arm), reachable, problems, notes)
