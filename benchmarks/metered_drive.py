"""`robopg drive` as users run it, but on a clock that meters it. It imports little else, so its memory is the driver's.

It takes the command's flags, and prints a second JSON object after the command's own.
"""

import json
import sys
import time
from array import array

from benchmarks.resident import resident
from robopg import cli
from robopg.clock import SystemClock
from robopg.drive import driver


class MeteredClock(SystemClock):
    """A tick's work is all that the loop's thread does between two sleeps."""

    def __init__(self) -> None:
        self.work, self.memory = array("f"), list[float]()
        self._woke = time.thread_time()
        self._next_look = self.now() + 30

    def sleep_until(self, moment: float) -> None:
        self.work.append(time.thread_time() - self._woke)
        if moment > self._next_look:
            self._next_look += 30
            self.memory.append(resident("self"))
        super().sleep_until(moment)
        self._woke = time.thread_time()


if __name__ == "__main__":
    clock = MeteredClock()
    driver.SystemClock = lambda: clock
    sys.argv[1:1] = ["drive", "--yes", "--json"]
    try:
        cli.main()
    finally:
        peak = resident("self", "VmHWM")
        print(json.dumps({"peak": peak, "memory": clock.memory, "work": clock.work.tolist()}))
