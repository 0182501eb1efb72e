"""emulate."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from robopg.cli.output import ArmName, Json, Seed, say, show
from robopg.cli.reporting import Tls
from robopg.errors import InputError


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
    by_hand: Annotated[bool, Option("--by-hand", help="Move the limp arm as you type, to try calibrate.")] = False,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Be an arm on a serial port until Ctrl-C, and then say whether it was driven within its limits.

    SIGUSR1 puts a scene's part down somewhere else.
    """
    import signal
    import threading

    from robopg.emulate import Hand, Mismatch, emulate
    from robopg.emulate.camera import camera_from_text
    from robopg.interrupts import Interrupts

    mismatch = Mismatch.parse({"mass": mass, "friction": friction, "gains": gains, "delay": delay}, "emulate")
    stop, shuffle = threading.Event(), threading.Event()
    signal.signal(signal.SIGUSR1, lambda *_: shuffle.set())
    hand = Hand(arm) if by_hand else None
    if hand:
        threading.Thread(target=_take_dictation, args=[hand], daemon=True).start()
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
            hand=hand,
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


def _take_dictation(hand: Callable[[str], None]) -> None:
    say("Type what calibrate asks for: rest, turn JOINT, close or open.")
    # Not through sys.stdin, whose lock this thread would still hold as the interpreter ends.
    with open(sys.stdin.fileno(), errors="replace", closefd=False) as lines:
        for line in lines:
            try:
                hand(line)
            except InputError as error:
                say(error)
