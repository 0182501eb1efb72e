"""Whether an arm file that reads well also describes an arm that can start, work and park."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress

import numpy as np

from robopg.arm import Arm, ArmSource, load_arm
from robopg.arm.dynamics import Dynamics
from robopg.arm.geometry import BASE, FLOOR
from robopg.arrays import Floats
from robopg.bus import PROTOCOLS, open_bus, protocol_of
from robopg.control.goals import Goals
from robopg.drive.routes import rest_pose
from robopg.emulate import Lockstep
from robopg.errors import RobopgError
from robopg.importing.poses import Poses, anywhere, droop, reach_of, reachable_share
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
    line = np.linspace(arm.column("home"), rest_pose(arm), 100)
    problems = [*_collisions(arm, line), *_weaknesses(arm, line), *falls(arm), *_refusals(arm)]
    if not (reachable := reachable_share(Goals(arm, arm.goal_box), arm.goal_box)):
        problems.append("The tool can reach next to nothing of goal_box.")
    return Soundness(arm, reach_of(arm), reachable, problems, list(_notes(arm)))


def _collisions(arm: Arm, line: Floats) -> Iterator[str]:
    places = {"At home": slice(1), "At rest": slice(-1, None), "Between home and rest": slice(None)}
    for (first, second), near in Poses(arm).too_near(line).items():
        if where := next((place for place, index in places.items() if near[index].any()), None):
            yield f"{where}, {first} is within the clearance of {second}."


def _weaknesses(arm: Arm, line: Floats) -> Iterator[str]:
    loads, sags = np.abs(Dynamics(arm).gravity(line)).max(axis=0), arm.bus and protocol_of(arm).position_only
    for (name, joint), load, kp in zip(arm.joints.items(), loads, arm.gains()[0], strict=True):
        if load > joint.limits.effort:
            yield f"{name} takes {load:.3g} N·m to hold between home and rest, over its effort."
        if sags and load / kp > joint.limits.tracking:
            yield f"{name} sags by {load / kp:.2g} rad between home and rest, over its tracking."
        if joint.limits.effort > (left := joint.limits.torque - joint.back_emf * joint.limits.speed):
            yield f"{name} has {max(left, 0):.3g} N·m left at full speed, which is under its effort."
    if sags and (most := droop(arm, anywhere(arm, 500))) > arm.workspace.clearance:
        yield f"The tool sags by up to {most:.2g} m, over workspace.clearance: it could strike what it should avoid."


def falls(arm: Arm) -> Iterator[str]:
    """Parking ends with torque off at rest. There, friction or a stop must bear each joint's weight."""
    rest, margins, dynamics = arm.column("rest"), arm.column("limits.margin"), Dynamics(arm)
    signs = np.sign(dynamics.gravity(rest))
    loads = signs * np.diag(dynamics.gravity(rest - np.diag(signs * margins)))  # once each has sunk by its margin
    stops = np.where(signs > 0, arm.column("limits.lower"), arm.column("limits.upper"))
    loose = (loads > arm.estimates("friction").min(axis=0)) & (np.abs(stops - rest) > margins)
    if arm.bus and not (arm.bus.brakes or arm.bus.stay_on) and loose.any():
        names = ", ".join(compress(arm.joints, loose))
        yield f"At rest, with torque off, nothing holds {names}: the arm would fall. Let it hang, or set bus.stay_on."


def _refusals(arm: Arm) -> Iterator[str]:
    """What the driver would say on connecting, as it does to the emulator. Another package's bus may have none."""
    if arm.bus and arm.bus.protocol in PROTOCOLS:
        try:
            world = Lockstep(arm, pose=arm.column("home"))
            open_bus(arm, world.port, world.clock).connect()
        except RobopgError as error:
            yield str(error)


def _notes(arm: Arm) -> Iterator[str]:
    space, last = arm.workspace, next(reversed(arm.joints))
    for name, joint in arm.joints.items():
        if not joint.link.capsules and any(joint.link.center_of_mass):
            yield f"{name} has no capsules, so its link avoids nothing."
    if unseen := [name for name in (BASE, FLOOR, *space.keep_out) if not space.checks(last, name)]:
        yield f"workspace.ignore lets the tool run into {', '.join(unseen)}."
    if space.floor is None and not space.keep_out:
        yield "It has no floor and no keep-outs, so it avoids only itself."
    if arm.bus and arm.bus.stay_on:
        yield "Torque stays on after parking: support the arm before cutting power."
    if arm.bus is None:
        yield "It has no [bus], so it can be trained, but not driven: see docs/buses.md."
