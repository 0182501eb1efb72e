"""The server and the emulator as processes of their own."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from robopg.errors import RobopgError

_READY = "Listening on "


class Running(NamedTuple):
    process: "subprocess.Popen[str]"
    address: str


@contextmanager
def running(*arguments: object) -> Iterator[Running]:
    """`robopg` with these arguments, from the moment that it listens to the end of the block.

    It has a process group of its own, so that Ctrl-C reaches the driver alone, which then stops the arm first.
    """
    command = [sys.executable, "-m", "robopg", *map(str, arguments)]
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, process_group=0
    ) as child:
        try:
            assert child.stderr
            line = "It said nothing."
            for line in child.stderr:
                if line.startswith(_READY):
                    break
            else:
                raise RobopgError(f"{arguments[0]} did not start. {line.strip().removeprefix('robopg: ')}")
            yield Running(child, line.removeprefix(_READY).strip())
        finally:
            child.terminate()
            try:
                child.communicate(timeout=30)
            except subprocess.TimeoutExpired:
                child.kill()
