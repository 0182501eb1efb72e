"""emulate."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from robopg.cli.output import ArmName, Json, Seed, say, show


def emulate(
    link: Annotated[Path, Option(metavar="PATH", help="Where the serial port appears.")],
    arm: ArmName = "openarm",
    mass: Annotated[float, Option(help="Scales every link's mass.")] = 1.0,
    friction: Annotated[float, Option(help="Scales every joint's dry friction.")] = 1.0,
    gains: Annotated[float, Option(help="Scales the servos' kp and kd.")] = 1.0,
    delay: Annotated[float, Option(help="Seconds added before a command acts.")] = 0.0,
    record: Annotated[Path | None, Option(metavar="FILE", help="Keep what it received and did, as .npz.")] = None,
    faults: Annotated[
        list[str] | None, Option("--fault", metavar="KIND,...", help="Such as hot,joint=joint4,at=2. May be repeated.")
    ] = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Be an arm on a serial port until Ctrl-C, and then say whether it was driven within its limits."""
    import threading

    from robopg.emulate import Mismatch, emulate
    from robopg.interrupts import Interrupts

    mismatch = Mismatch.parse({"mass": mass, "friction": friction, "gains": gains, "delay": delay}, "emulate")
    stop = threading.Event()
    with Interrupts(lambda _: stop.set()):
        verdict = emulate(
            arm,
            link,
            mismatch=mismatch,
            record=record,
            faults=faults or (),
            seed=seed,
            ready=lambda: say(f"Listening on {link}"),
            stop=stop,
        )
    found = verdict.violations
    show(
        {
            "torque_was_on": verdict.torque_was_on,
            "limit_violations": len(found),
            "violations": found,
            "forced_by_faults": verdict.forced,
        },
        as_json,
    )
    raise Exit(bool(found))
