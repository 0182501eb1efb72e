"""Whether an arm file that reads well also describes an arm that can start, work and park."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress, pairwise

import numpy as np

from robopg.arm import Arm, ArmSource, Box, load_arm
from robopg.arm.dynamics import Dynamics
from robopg.arm.geometry import BASE, FLOOR, Capsule
from robopg.arm.kinematics import reach_of
from robopg.arm.scene import uncovered
from robopg.arrays import Floats
from robopg.bus import PROTOCOLS, open_bus, protocol_of
from robopg.control.channels import ToolSpeedChannel
from robopg.control.envelope import Envelope, Limit
from robopg.control.goals import Goals
from robopg.control.spec import ControlSpec, Timing
from robopg.control.state import ArmState, Command
from robopg.control.step import ControlStep
from robopg.control.task import angle_between, length
from robopg.drive.routes import Routes, rest_pose
from robopg.emulate import Lockstep
from robopg.errors import RobopgError
from robopg.importing.poses import Poses, anywhere, droop, reachable_share, sagged
from robopg.simulate.model import build_model

_ENOUGH_OF_THE_BOX, _TIME_TO_GET_THERE, _NEAR, _ASKEW = 0.9, 5.0, 0.01, np.radians(20)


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
    arm = load_arm(source).touching(False)
    build_model(arm, arm.tick)
    rest, home = rest_pose(arm), arm.column("home")
    route = Routes(arm).home(rest)
    stops = reversed([rest, *(route or [home])])  # with no route, the straight line shows what is in the way
    line = np.vstack([np.linspace(start, end, 100) for start, end in pairwise(stops)])
    problems = [*_collisions(arm, line)]
    if not (route or problems):
        problems.append("The driver finds no way from rest to home that passes over the part. Move home, or the table.")
    problems += [*_weaknesses(arm, line), *falls(arm), *_refusals(arm)]
    if not (reachable := reachable_share(Goals(arm.touching(), arm.goal_box), arm.goal_box)):
        problems.append("The tool can reach next to nothing of goal_box.")
    elif arm.table and arm.hand and (share := _workable_share(arm.touching())) < _ENOUGH_OF_THE_BOX:
        problems.append(
            f"Turned as at home to within 20°, as work at the table needs, the hand reaches only {share:.0%} of "
            "goal_box. Move the box, or turn the hand at home."
        )
    return Soundness(arm, reach_of(arm), reachable, problems, list(_notes(arm)))


def _workable_share(arm: Arm) -> float:
    """Of the goals, those that the hand gets to from home by the tool's speed, as it does in the tasks at a table."""
    homes, low = np.tile(arm.column("home"), (100, 1)), np.array(arm.goal_box.low)
    if arm.table and arm.part:
        low[2] = min(arm.table.top + arm.part.size[2] / 2, arm.goal_box.high[2])
    goals = np.random.default_rng(0).uniform(low, arm.goal_box.high, (len(homes), 3))
    around = Box(low=tuple(low - reach_of(arm)), high=tuple(np.add(arm.goal_box.high, reach_of(arm))))
    channel = ToolSpeedChannel(scale=(0.25,) * 3, box=around)
    step = ControlStep(ControlSpec.declared(arm, ["tool_position"], {}, channel, Timing.at(20, arm)))
    command, tool = Command.at_rest(homes), step.kinematics.pose
    for _ in range(round(_TIME_TO_GET_THERE / step.spec.period)):
        state = ArmState(command.position, command.velocity, np.zeros(len(homes)), command, {})
        command = step.command(state, 15 * (goals - tool(command.position)[:, :3]))[0].end()
    ends = tool(command.position)
    return float(np.mean((length(ends[:, :3] - goals) < _NEAR) & (angle_between(ends, tool(homes)) < _ASKEW)))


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
    elif sags and (depth := _deepest_sag(arm)) > 0:
        yield (
            f"With the softest gains and the heaviest load of [randomisation], a link sags {depth:.2g} m into what it "
            "should avoid. Raise workspace.clearance, or shrink workspace.box."
        )


def _deepest_sag(arm: Arm) -> float:
    """Into the floor, a keep-out or the arm itself, from a clear pose. Negative if it touches nothing."""
    envelope, poses, space = Envelope(arm), anywhere(arm, 20_000), arm.workspace
    kinds = envelope.bounds.margins.shapes.pairs[:, 0]
    room = envelope.room(sagged(arm, poses[(envelope.room(poses) >= 0).all(axis=1)]))
    distances = room + np.where(kinds == Limit.SELF, space.between_links, space.clearance)
    return -float(distances[:, kinds != Limit.WORKSPACE].min(initial=np.inf))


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
    space, last = arm.surroundings, next(reversed(arm.joints))
    for name, joint in arm.joints.items():
        if not joint.link.capsules and any(joint.link.center_of_mass):
            yield f"{name} has no capsules, so its link avoids nothing."
    cover, tip = arm.joints[last].link.capsules, Capsule(start=arm.tool, end=arm.tool, radius=1e-6)
    if cover and uncovered(
        (tip,), tuple(it.model_copy(update={"radius": it.radius + space.clearance}) for it in cover)
    ):
        yield f"The tool point is well outside {last}'s capsules, so the tool avoids nothing. Give its shape in [hand]."
    if unseen := [name for name in (BASE, FLOOR, *space.keep_out) if not space.checks(last, name)]:
        yield f"workspace.ignore lets the tool run into {', '.join(unseen)}."
    if space.floor is None and not space.keep_out:
        yield "It has no floor and no keep-outs, so it avoids only itself."
    if arm.bus and arm.bus.stay_on:
        yield "Torque stays on after parking: support the arm before cutting power."
    if arm.bus is None:
        yield "It has no [bus], so it can be trained, but not driven: see docs/buses.md."
