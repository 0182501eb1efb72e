"""The emulator on a pseudo-terminal, in real time."""

import os
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import nullcontext, suppress
from pathlib import Path

from robopg.arm import ArmSource, Camera, load_arm
from robopg.arrays import Floats
from robopg.emulate.camera import PLAIN, PartCamera, feeding
from robopg.emulate.core import Emulator
from robopg.emulate.faults import Fault
from robopg.emulate.hand import Hand
from robopg.emulate.judge import Judge, Verdict
from robopg.emulate.physics import EXACT, STEP, Mismatch
from robopg.emulate.record import Recorder, Witness
from robopg.emulate.terminal import Terminal, linked_terminal
from robopg.errors import InputError
from robopg.files import write_file

_IDLE_WAIT = 0.008
_STALLED_AFTER = 0.012


def emulate(
    arm: ArmSource,
    link: str | Path,
    *,
    mismatch: Mismatch = EXACT,
    faults: Iterable[Fault | str] = (),
    record: Path | None = None,
    seed: int = 0,
    pose: Floats | None = None,
    feed: str | None = None,
    camera: Camera = PLAIN,
    tls: str | Path | None = None,
    shuffle: threading.Event | None = None,
    hand: Hand | None = None,
    ready: Callable[[], None] | None = None,
    stop: threading.Event | None = None,
) -> Verdict:
    """Be the arm on a serial port at `link`, until `stop` is set or Ctrl-C. `ready` is called once it can be opened.

    A `camera` gives the part's pose to the driver at the address `feed`, with the certificate in the folder `tls`.
    Each time that `shuffle` is set, the part is put down somewhere else.
    """
    arm, stop = load_arm(arm), stop or threading.Event()
    judge, recorder = Judge(arm), Recorder(len(arm.joints))
    witnesses: list[Witness] = [judge, recorder] if record else [judge]
    emulator = Emulator(arm, mismatch, seed, pose, time.monotonic(), witnesses)
    for fault in faults:
        emulator.inject(fault)
    if record:
        _check_free(record)

    def meddle() -> None:
        if hand:
            hand.act(emulator.physics)
        if shuffle and shuffle.is_set() and arm.part and emulator.physics.tabletop:
            shuffle.clear()
            emulator.physics.tabletop.put_part()

    assert arm.bus
    with suppress(KeyboardInterrupt), feeding(feed, tls) if feed else nullcontext() as deliver:
        if deliver:
            witnesses.append(PartCamera(arm, camera, deliver, seed))
        while not stop.is_set():
            with linked_terminal(Path(link)) as terminal:
                if ready:
                    ready()
                ready = None
                _serve(emulator, terminal, arm.bus.baud, stop, meddle)
            while emulator.line.unplugged and not stop.wait(_IDLE_WAIT):
                emulator.advance(time.monotonic())
    emulator.physics.sample()
    if record:
        recorder.record().write(record)
    return judge.verdict()


def _serve(
    emulator: Emulator, terminal: Terminal, usual_baud: int, stop: threading.Event, meddle: Callable[[], None]
) -> None:
    """Until stopped or unplugged."""
    baud = -1
    while not (stop.is_set() or emulator.line.unplugged):
        meddle()
        # The physics catches up when there is something to do, rather than waking the process for every step.
        wait = STEP if emulator.device.busy else _IDLE_WAIT
        data = terminal.read(emulator.physics.time + wait - time.monotonic())
        if data and baud != (baud := terminal.baud(usual_baud)):
            emulator.set_baud(baud)
        now = time.monotonic()
        if now - emulator.physics.time > _STALLED_AFTER:
            output = emulator.catch_up(now, data)
        else:
            output = emulator.advance(now)
            emulator.receive(data, now)
        if output:
            terminal.write(output)


def _check_free(record: Path) -> None:
    """Find out now, not after the run, whether the record can be written."""
    if os.path.lexists(record):
        raise InputError(f"{record} exists. Remove it, or choose another file for the record.")
    write_file(record, b"")
    record.unlink()
