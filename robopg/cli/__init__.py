"""The command line: parse, call the Python function, print. Heavy imports wait inside the commands."""

import sys

import typer

from robopg.cli import (
    adopting,
    arms,
    bringup,
    demo,
    driving,
    emulating,
    evaluating,
    inspecting,
    learning,
    replaying,
    serving,
    sweeping,
    telling,
)
from robopg.cli.extras import install_advice
from robopg.cli.output import say
from robopg.errors import RobopgError
from robopg.interrupts import Interrupts, as_ctrl_c

_INTERRUPTED = 130
"""What typer makes of Ctrl-C."""

app = typer.Typer(
    help="Train a robot arm's policy, export it, serve it over gRPC and drive the arm behind a safety envelope.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command("demo")(demo.demo)
app.add_typer(arms.app, name="arm")
app.command("train")(learning.train)
app.command("export")(learning.export)
app.command("eval")(evaluating.evaluate)
app.command("adopt")(adopting.adopt)
app.command("compare")(learning.compare)
app.command("sweep")(sweeping.sweep)
app.command("serve")(serving.serve)
app.command("status")(serving.status)
app.command("rollback")(serving.rollback)
app.command("certs")(serving.certs)
app.command("emulate")(emulating.emulate)
app.command("check")(bringup.check)
app.command("calibrate")(bringup.calibrate)
app.command("locate-camera")(bringup.locate_camera)
app.command("drive")(driving.drive)
app.command("tell", context_settings={"ignore_unknown_options": True})(telling.tell)  # a goal may start with a minus
app.command("inspect")(inspecting.inspect)
app.command("convert")(inspecting.convert)
app.command("replay")(replaying.replay)
app.command("fit")(replaying.fit)
app.command("rank")(replaying.rank)


def main() -> None:
    try:
        with Interrupts(as_ctrl_c):
            status = app(sys.argv[1:] or ["--help"], prog_name="robopg", standalone_mode=False)
        if status == _INTERRUPTED:
            raise KeyboardInterrupt
        sys.exit(status)
    except RobopgError as error:
        message, status = str(error), error.exit_status
    except typer.TyperException as error:
        message, status = getattr(error, "format_message", error.__str__)(), 2
    except (typer.Abort, KeyboardInterrupt):
        message, status = "Stopped.", 1
    except ModuleNotFoundError as error:
        if not (advice := install_advice(error.name, sys.argv[1:])):
            raise
        message, status = advice, 2
    say(f"robopg: {message}")
    sys.exit(status)
