"""Whether an arm file that reads well also describes an arm that can start, work and park."""

import difflib
from dataclasses import dataclass

import numpy as np

from robopg.arm import Arm, ArmSource, load_arm
from robopg.arm.dynamics import Dynamics
from robopg.arm.geometry import BASE, FLOOR
from robopg.bus import PROTOCOLS, open_bus, protocol_of
from robopg.control.reach import Goals
from robopg.emulate import Lockstep
from robopg.errors import RobopgError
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
        if joint.limits.effort > (left := joint.limits.torque - joint.back_emf * joint.limits.speed):
            problems.append(f"{name} has {max(left, 0):.3g} N·m left at full speed, which is under its effort.")
        if not joint.link.capsules and np.linalg.norm(joint.link.center_of_mass):
            notes.append(f"{name} has no capsules, so its link avoids nothing.")
    strays = dict.fromkeys(name for pair in arm.workspace.ignore for name in pair)
    known = [BASE, FLOOR, *arm.joints, *arm.workspace.keep_out]
    for name in (name for name in strays if name not in known):
        # A name that is like no other is that of a keep-out which was taken away, and does no harm.
        if meant := difflib.get_close_matches(name, known, n=1, cutoff=0.75):
            problems.append(f"workspace.ignore has {name!r}, which names nothing. Did you mean {meant[0]!r}?")
    last = next(reversed(arm.joints))
    if unseen := [name for name in (BASE, FLOOR, *arm.workspace.keep_out) if not arm.workspace.checks(last, name)]:
        notes.append(f"workspace.ignore lets the tool run into {', '.join(unseen)}.")
    problems += _refusals(arm)
    if not (reachable := reachable_share(Goals(arm, arm.goal_box), arm.goal_box)):
        problems.append("The tool can reach next to nothing of goal_box.")
    if arm.workspace.floor is None and not arm.workspace.keep_out:
        notes.append("It has no floor and no keep-outs, so it avoids only itself.")
    if arm.bus is None:
        notes.append("It has no [bus], so it can be trained, but not driven: see docs/buses.md.")
    return Soundness(arm, reach_of(arm), reachable, problems, notes)


def _refusals(arm: Arm) -> list[str]:
    """What the driver would say on connecting, as it does to the emulator. Another package's bus may have none."""
    if arm.bus and arm.bus.protocol in PROTOCOLS:
        try:
            world = Lockstep(arm, pose=arm.column("home"))
            open_bus(arm, world.port, world.clock).connect()
        except RobopgError as error:
            return [str(error)]
    return []
