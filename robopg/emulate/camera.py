"""A camera over the emulated table, which feeds the part's place to a driver."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from queue import SimpleQueue

import numpy as np

from robopg.arm import Arm, Camera
from robopg.arrays import Floats
from robopg.control.spec import PART
from robopg.emulate.record import Event, Sample
from robopg.errors import InputError, RobopgError
from robopg.events import warning
from robopg.simulate.sight import Sight
from robopg.wire.driver_client import DriverClient

PLAIN = Camera(rate=(30, 30), delay=(0.05, 0.05), bias=(0.002, 0.002), noise=(0.001, 0.001), hidden=(0, 0))
_EVERY = 0.007

Deliver = Callable[[Floats, float], None]
"""Takes the part's pose, and when its picture was taken."""


def camera_from_text(text: str) -> Camera:
    """Such as `rate=15,delay=0.1`. What it leaves out is as in `PLAIN`."""
    pairs = (part.partition("=") for part in text.split(",") if part.strip())
    return Camera.parse(PLAIN.model_dump() | {name.strip().lower(): (it, it) for name, _, it in pairs}, "camera")


class PartCamera:
    """A `Witness`."""

    def __init__(self, arm: Arm, camera: Camera, deliver: Deliver, seed: int) -> None:
        if arm.part is None:
            raise InputError(f"{arm.name} has no [part] for a camera to see. openarm-table has.")
        self._camera, self._deliver, self._rng = camera, deliver, np.random.default_rng([seed, 4])
        self._sight: Sight | None = None
        self._shown = self._taken = -np.inf

    def received(self, event: Event) -> None:
        pass

    def moved(self, sample: Sample) -> None:
        if sample.time - self._shown < _EVERY:
            return
        self._shown, truth = sample.time, np.array([sample.part])
        if self._sight is None:
            self._sight = Sight(self._camera, truth, sample.time, self._rng)
            return
        self._sight.shown(sample.time, truth)
        value, age = self._sight.seen(sample.time)
        if (taken := sample.time - age.item()) > self._taken + 1e-6:
            self._taken = taken
            self._deliver(value[0], taken)


@contextmanager
def feeding(address: str, tls: str | Path | None) -> Iterator[Deliver]:
    """To the driver at `address` whenever there is one, from a thread, so that the arm never waits."""
    client, readings = DriverClient(address, tls=tls), SimpleQueue[tuple[Floats, float] | None]()

    def send() -> None:
        said = ""
        while reading := readings.get():
            try:
                if readings.empty():
                    client.feed(PART, reading[0], time.monotonic() - reading[1])
                    said = ""
            except RobopgError as error:
                if said != (said := str(error)):
                    warning("camera", f"The camera feeds nothing. {error}")

    thread = threading.Thread(target=send, name="camera", daemon=True)
    with closing(client):
        thread.start()
        try:
            yield lambda pose, taken: readings.put((pose, taken))
        finally:
            readings.put(None)
            thread.join(1)
