"""The emulator on a pseudo-terminal, in real time."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from robopg.arm import ArmSource, load_arm
from robopg.arrays import Floats
from robopg.emulate.core import Emulator
from robopg.emulate.judge import Judge, Verdict
from robopg.emulate.physics import EXACT, STEP, Mismatch
from robopg.emulate.record import Recorder, Witness
from robopg.emulate.terminal import linked_terminal
from robopg.errors import InputError
from robopg.files import write_file

_IDLE_WAIT = 0.008
_STALLED_AFTER = 0.012


def emulate(
    arm: ArmSource,
    link: Path,
    *,
    mismatch: Mismatch = EXACT,
    record: Path | None = None,
    seed: int = 0,
    pose: Floats | None = None,
    ready: Callable[[], None] | None = None,
    stop: threading.Event | None = None,
) -> Verdict:
    """Be the arm on a serial port at `link`, until `stop` is set or Ctrl-C. `ready` is called once it can be opened."""
    arm, stop = load_arm(arm), stop or threading.Event()
    judge, recorder = Judge(arm), Recorder(len(arm.joints))
    witnesses: list[Witness] = [judge, recorder] if record else [judge]
    emulator = Emulator(arm, mismatch, seed, pose, time.monotonic(), witnesses)
    if record:
        _check_free(record)
    with suppress(KeyboardInterrupt), linked_terminal(link) as terminal:
        if ready:
            ready()
        while not stop.is_set():
            # The physics catches up when there is something to do, rather than waking the process for every step.
            wait = STEP if emulator.device.busy else _IDLE_WAIT
            data = terminal.read(emulator.physics.time + wait - time.monotonic())
            now = time.monotonic()
            if now - emulator.physics.time > _STALLED_AFTER:
                output = emulator.catch_up(now, data)
            else:
                output = emulator.advance(now)
                emulator.receive(data, now)
            if output:
                terminal.write(output)
    emulator.physics.sample()
    if record:
        recorder.record().write(record)
    return judge.verdict()


def _check_free(record: Path) -> None:
    """Find out now, not after the run, whether the record can be written."""
    if os.path.lexists(record):
        raise InputError(f"{record} exists. Remove it, or choose another file for the record.")
    write_file(record, b"")
    record.unlink()
