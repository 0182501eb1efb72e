"""arm new and arm show."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option, Typer

from robopg.cli.output import Json, say, show
from robopg.errors import InputError

app = Typer(help="Write an arm file from a model, or check and draw one.", rich_markup_mode=None)


def _answer(metavar: str, meaning: str) -> Any:
    return Option(metavar=metavar, help=meaning, show_default=False)


@app.command("new")
def new(
    model: Annotated[Path, Argument(metavar="MODEL", help="An MJCF or URDF file.")],
    out: Annotated[Path, Option(metavar="FILE", help="The arm file to write. It must not exist.")],
    first: Annotated[str | None, _answer("JOINT", "The arm's first joint.")] = None,
    last: Annotated[str | None, _answer("JOINT", "Its last; to pick one arm of two, a part such as left.")] = None,
    tool: Annotated[str | None, _answer("POINT", "A site, a body, or x,y,z in the last link's frame, m.")] = None,
    servo: Annotated[
        str | None, _answer("MODELS", "A Dynamixel or Feetech model, one for each joint, or none.")
    ] = None,
    speed: Annotated[str | None, _answer("RAD/S", "The fastest that a joint is moved.")] = None,
    floor: Annotated[str | None, _answer("HEIGHT", "Of the table or floor, in the model's frame, m; or none.")] = None,
    home: Annotated[str | None, _answer("ANGLES", "Where work starts, rad.")] = None,
    rest: Annotated[str | None, _answer("ANGLES", "Where the arm stays put with torque off, rad.")] = None,
    yes: Annotated[bool, Option("--yes", help="Ask nothing: take cautious values, and mark them as assumed.")] = False,
    as_json: Json = False,
) -> None:
    """Write a commented arm file from a model, and ask for what the model cannot tell."""
    from robopg.importing import new_arm

    answers = {"last": last, "tool": tool, "servo": servo, "speed": speed, "floor": floor, "home": home, "rest": rest}
    made = new_arm(model, out, first=first, **answers, ask=None if yes else _ask)
    joints = list(made.arm.joints)
    if as_json:
        found = {"joints": joints, "assumed": made.assumed, "notes": made.notes, "problems": made.problems}
        show({"ok": not made.problems, "file": made.path, **found}, as_json)
    else:
        assumed = ", ".join(dict.fromkeys(name.rpartition(".")[2] for name in made.assumed))
        found = {"joints": ", ".join(joints), "assumed": assumed, "note": made.notes, "problem": made.problems}
        show({kind: value for kind, value in found.items() if value} | {"file": made.path}, as_json)
    raise Exit(bool(made.problems))


@app.command("show")
def draw(
    arm: Annotated[str, Argument(metavar="ARM", help="A built-in arm's name, or an arm file.")],
    out: Annotated[
        Path | None, Option(metavar="FILE", help="The picture: .png, .svg or .pdf. By default, NAME.arm.png here.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Check that an arm can start, work and park, and draw it with its limits and its workspace."""
    from robopg.report.arm import show_arm

    out = out or Path(f"{Path(arm).stem}.arm.png")
    found = show_arm(arm, out)
    figures = {"name": found.arm.name, "reach": found.reach, "goal_box_reachable": found.reachable, "picture": out}
    if as_json:
        lists = {"joints": list(found.arm.joints), "notes": found.notes, "problems": found.problems}
        show({"ok": found.ok, **figures, **lists}, as_json)
    else:
        findings = {"note": found.notes, "problem": found.problems, "ok": "yes" if found.ok else "no"}
        show(figures | {kind: value for kind, value in findings.items() if value}, as_json)
    raise Exit(not found.ok)


def _ask(question: str, cautious: str) -> str:
    say(f"{question} [{cautious}]" if cautious else question)
    if not (line := sys.stdin.readline()):
        raise InputError("Input ended, so nothing was written. Add --yes to take cautious values.")
    return line
