"""An arm, its limits and its workspace, as one picture."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Polygon, Rectangle

from robopg.arm import Arm, ArmSource, Box
from robopg.arm.dynamics import Dynamics
from robopg.arm.geometry import Capsules
from robopg.arm.kinematics import FRAME_SIZE, ORIGIN, Kinematics, chain_of, in_base, place
from robopg.arrays import Floats
from robopg.importing import Soundness, examine
from robopg.importing.poses import Poses, anywhere
from robopg.report.drawing import BLUE, FAINT, GREEN, INK, MUTED, ORANGE, PURPLE, RED, new_figure, write_picture

_VIEWS = {"From the right": [0, 2], "From the front": [1, 2], "From above": [0, 1]}
_CLOUD, _PALE, _WOOD = "#c2cad3", "#9ccae6", "#8c6d46"


def show_arm(source: ArmSource, out: str | Path) -> Soundness:
    """Examine an arm, and draw it whether or not it is sound."""
    found = examine(source)
    write_picture(Path(out), arm_chart, found.arm)
    return found


def arm_chart(arm: Arm) -> Figure:
    poses, rows = anywhere(arm, 6000), 0.8 + 0.24 * len(arm.joints)
    points = Kinematics(arm).tool(poses[Poses(arm).usable(poses)])
    figure = new_figure(4.3 + rows)
    above, below = figure.subfigures(2, height_ratios=[4.3, rows], squeeze=False)[:, 0]
    above.suptitle(arm.name, x=0.01, ha="left", fontsize=12)
    # All views have one scale, and show the arm's own reach, however large the room.
    seen = np.vstack([points, arm.goal_box.low, arm.goal_box.high, _joints_at(arm, "home"), _joints_at(arm, "rest")])
    middle, half = (seen.min(axis=0) + seen.max(axis=0)) / 2, 0.6 * np.ptp(seen, axis=0).max()
    for axes, (title, view) in zip(above.subplots(1, 3), _VIEWS.items(), strict=True):
        axes.scatter(*points[:, view].T, s=3, color=_CLOUD, linewidths=0, rasterized=True)
        _draw_room(axes, arm, view)
        _draw_arm(axes, arm, "rest", ORANGE, view)
        _draw_arm(axes, arm, "home", BLUE, view)
        (left, right), (bottom, top) = middle[view, None] + [-half, half]
        across, up = (f"{'xyz'[axis]} (m)" for axis in view)
        axes.set(title=title, xlabel=across, ylabel=up, xlim=(left, right), ylim=(bottom, top), aspect="equal")
    keys = {"at home": BLUE, "at rest": ORANGE, "base": MUTED, "where the tool may go": _CLOUD, "floor, keep-out": RED}
    scene = ("table", _WOOD, arm.table), ("part", PURPLE, arm.part), ("hand", INK, arm.hand)
    keys |= {label: color for label, color, there in scene if there}
    handles = [Patch(color=color, alpha=0.6, label=label) for label, color in keys.items()]
    lines = [Line2D([], [], color=GREEN, label="goal box"), Line2D([], [], color=INK, ls="--", label="workspace box")]
    keyed = handles + lines[: 2 if arm.workspace.box else 1]
    above.legend(handles=keyed, loc="outside lower center", ncols=7 if len(keyed) <= 7 else 5)
    _draw_limits(below, arm, poses)
    return figure


def _frames_at(arm: Arm, pose: str) -> Floats:
    frames = np.empty((len(arm.joints), FRAME_SIZE))
    place(chain_of(arm), arm.column(pose), frames)
    return frames


def _joints_at(arm: Arm, pose: str) -> Floats:
    """And then the tool."""
    return np.vstack([_frames_at(arm, pose)[:, ORIGIN : ORIGIN + 3], Kinematics(arm).tool(arm.column(pose))])


def _draw_arm(axes: Axes, arm: Arm, pose: str, color: str, view: list[int]) -> None:
    def draw(capsules: Capsules, frame: Floats, shade: str, alpha: float = 0.3) -> None:
        for capsule in capsules:
            ends = np.array([in_base(frame, capsule.start), in_base(frame, capsule.end)])
            _draw_capsule(axes, ends[:, view], capsule.radius, shade, alpha)

    frames = _frames_at(arm, pose)
    for joint, frame in zip(arm.joints.values(), frames, strict=True):
        draw(joint.link.capsules, frame, color)
    draw(arm.hand.closed if arm.hand else (), frames[-1], INK, 0.5)
    line = _joints_at(arm, pose)[:, view]
    axes.plot(*line.T, color=color, marker="o", markersize=3, markevery=slice(-1))
    axes.plot(*line[-1], color=INK, marker="+")


def _draw_capsule(axes: Axes, ends: Floats, radius: float, color: str, alpha: float = 0.3) -> None:
    across, up = ends[0] - ends[1]
    angles = np.arctan2(up, across) + np.linspace(-np.pi / 2, np.pi / 2, 16)
    cap = radius * np.column_stack([np.cos(angles), np.sin(angles)])
    axes.add_patch(Polygon(np.vstack([ends[0] + cap, ends[1] - cap]), color=color, alpha=alpha, linewidth=0))


def _draw_room(axes: Axes, arm: Arm, view: list[int]) -> None:
    def draw(box: Box, color: str, fill: float = 0, style: str = "-") -> None:
        (left, bottom), (right, top) = np.array([box.low, box.high])[:, view]
        size, alpha = (right - left, top - bottom), fill or 1
        axes.add_patch(Rectangle((left, bottom), *size, color=color, fill=bool(fill), alpha=alpha, linestyle=style))

    space = arm.workspace
    for box in space.keep_out.values():
        draw(box, RED, fill=0.2)
    if arm.table:
        draw(arm.table.box, _WOOD, fill=0.6 if view[1] == 2 else 0.3)
    if arm.table and arm.part:  # at the middle of its region
        middle, half = np.add(arm.goal_box.low, arm.goal_box.high) / 2, np.divide(arm.part.size, 2)
        middle[2] = arm.table.top + half[2]
        if arm.part.shape == "sphere" or (arm.part.shape == "cylinder" and view[1] != 2):
            _draw_capsule(axes, np.array([middle, middle])[:, view], half[0], PURPLE, 1)
        else:
            draw(Box(low=tuple(middle - half), high=tuple(middle + half)), PURPLE, fill=1)
    if space.floor is not None and view[1] == 2:
        axes.axhspan(space.floor - 100, space.floor, color=RED, alpha=0.2, linewidth=0)
    for capsule in space.base:
        _draw_capsule(axes, np.array([capsule.start, capsule.end])[:, view], capsule.radius, MUTED)
    if space.box:
        draw(space.box, INK, style="--")
    draw(arm.goal_box, GREEN)


def _draw_limits(part: SubFigure, arm: Arm, poses: Floats) -> None:
    angles, speeds, torques = part.subplots(1, 3, sharey=True, width_ratios=[2, 1, 1])
    rows = np.arange(len(arm.joints))
    for low, high, color in ("lower", "upper", FAINT), ("lowest_command", "highest_command", _PALE):
        left = arm.column(f"limits.{low}")
        angles.barh(rows, arm.column(f"limits.{high}") - left, 0.6, left, color=color)
    angles.plot(arm.column("rest"), rows, "s", color=ORANGE)
    angles.plot(arm.column("home"), rows, "o", color=BLUE, markersize=4)
    for axes, physical, commanded in (speeds, "rated_speed", "speed"), (torques, "torque", "effort"):
        axes.barh(rows, arm.column(f"limits.{physical}"), 0.6, color=FAINT)
        axes.barh(rows, arm.column(f"limits.{commanded}"), 0.6, color=_PALE)
    torques.plot(np.abs(Dynamics(arm).gravity(poses)).max(axis=0), rows, "|", color=INK, markersize=10, clip_on=False)
    angles.set(title="Limits: physical in grey, of commands in blue", xlabel="angle (rad)")
    angles.use_sticky_edges = False
    angles.set_yticks(rows, list(arm.joints))
    angles.invert_yaxis()
    speeds.set_xlabel("speed (rad/s)")
    torques.set_xlabel("torque (N·m), | worst gravity")
