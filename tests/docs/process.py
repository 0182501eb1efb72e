"""One command, or some Python, as a process. It is forked from one that has imported all this, which saves seconds."""

import os
import runpy
import sys

import robopg.report.arm  # noqa: F401
from robopg import cli, importing, learn, serve  # noqa: F401
from robopg.offline import fit, rank  # noqa: F401
from tests.docs.hardware import Bench
from tests.docs.network import confine
from tests.docs.shrinking import shrink


def act(folder, ports, transcript, real_time, command):
    """`command` is the words of a `robopg` or a `python` command, or else blocks of Python."""
    os.chdir(folder)
    output = os.open(transcript, os.O_WRONLY | os.O_APPEND)
    os.dup2(output, 1)
    os.dup2(output, 2)
    sys.path.insert(0, str(folder))
    sys.stdin = bench = Bench(transcript)
    bench.in_real_time() if real_time else bench.in_lockstep()
    confine(ports)
    shrink()
    if command[0] == "robopg":
        sys.argv = command
        cli.main()
    elif command[0] == "python":
        sys.argv = command[1:]
        runpy.run_path(command[1], run_name="__main__")
    else:
        names = {"__name__": "__main__"}
        for block in command:
            exec(compile("\n" * block.line + block.text, block.page, "exec"), names)
