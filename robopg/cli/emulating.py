"""emulate."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from robopg.cli.output import ArmName, Json, Seed, say, show
from robopg.cli.reporting import Tls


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
    feed: Annotated[
        str | None, Option(metavar="ADDR", help="A driver, for a camera to feed the part's pose to.")
    ] = None,
    camera: Annotated[
        str, Option(metavar="NAME=VALUE,...", help="rate=30,delay=0.05,bias=0.002,noise=0.001,hidden=0 by default.")
    ] = "",
    tls: Tls = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Be an arm on a serial port until Ctrl-C, and then say whether it was driven within its limits.

    SIGUSR1 puts a scene's part down somewhere else.
    """
    import signal
    import threading

    from robopg.emulate import Mismatch, emulate
    from robopg.emulate.camera import camera_from_text
    from robopg.interrupts import Interrupts

    mismatch = Mismatch.parse({"mass": mass, "friction": friction, "gains": gains, "delay": delay}, "emulate")
    stop, shuffle = threading.Event(), threading.Event()
    signal.signal(signal.SIGUSR1, lambda *_: shuffle.set())
    with Interrupts(lambda _: stop.set()):
        verdict = emulate(
            arm,
            link,
            mismatch=mismatch,
            record=record,
            faults=faults or (),
            seed=seed,
            feed=feed,
            camera=camera_from_text(camera),
            tls=tls,
            shuffle=shuffle,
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
