"""Someone who works through a page from top to bottom, in an empty folder."""

import multiprocessing
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from itertools import groupby
from pathlib import Path

from tests.docs import process
from tests.docs.stock import provide

PROGRAMS = "as", "cat", "cc", "cp", "ld", "ln", "ls", "mkdir", "mv", "sleep", "tensorboard"
"""All that a block can start, beside robopg, python and what it builds."""
_PRELUDE = """set -euo pipefail
trap 'echo >&{asks}' EXIT
ask() {{ printf '%s\\0' "$PWD" "$@" >&{asks}; echo >&{asks}; read -r; }}
robopg() {{ ask robopg "$@"; }}
python() {{ ask python "$@"; }}
"""
_OUTSIDE = re.compile(r"""(?:^|[\s"'=:>])(~|\.\./|/(?!tmp/|dev/tty)\w)""")
_PATIENCE = 600

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload([process.__name__])


def follow(blocks, scratch, real_time=False):
    """Every command must succeed. One that listens goes on until the page ends, as if in another terminal."""
    with ExitStack() as stack:
        reader = _Reader(scratch, real_time, stack)
        for block in blocks:
            if named := re.match(r"# ([\w-]+\.\w+)\n", block.text):
                (reader.folder / named[1]).write_text(block.text)
        code = [reader.settled(block) for block in blocks if block.language in ("sh", "python")]
        for language, group in groupby(code, lambda block: block.language):
            if language == "python":
                reader.python(list(group))
            else:
                for block in group:
                    reader.shell(block)
        reader.interrupt()


class _Reader:
    def __init__(self, scratch, real_time, stack):
        self._scratch, self._real_time, self._stack, self._listeners = scratch, real_time, stack, []
        self.folder, self._ports, self._bin = (scratch / name for name in ("page", "ports", "bin"))
        for folder in (self.folder, self._ports, self._bin):
            folder.mkdir()
        for name in PROGRAMS:
            if found := shutil.which(name) or shutil.which(name, path=Path(sys.executable).parent):
                (self._bin / name).symlink_to(found)
        self._count = 0

    def settled(self, block):
        assert block.language != "sh" or not _OUTSIDE.search(block.text), f"{block} reaches outside its folder."
        return block._replace(text=block.text.replace("/tmp/", "tmp-"))

    def python(self, blocks):
        """Blocks with no shell between them share their names."""
        for block in blocks:
            provide(" ".join(re.findall(r"""(?:\w+=)?["'][^"'\n]*["']""", block.text)), self.folder)
        self._start(self.folder, blocks, may_listen=False)

    def shell(self, block):
        """Bash runs it, and hands each robopg command over."""
        provide(re.sub(r"#.*", "", block.text), self.folder)
        text = re.sub(r"(?m)^(robopg .*) &( +#.*)?$", r"\1", block.text)
        (ours, theirs), said = os.pipe(), self._transcript()
        with said.open("w") as output:
            bash = subprocess.Popen(
                [shutil.which("bash"), "-c", _PRELUDE.format(asks=theirs) + text],
                cwd=self.folder,
                env=os.environ | {"PATH": str(self._bin)},
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                pass_fds=[theirs],
                process_group=0,
            )
        os.close(theirs)
        self._stack.enter_context(bash)
        self._stack.callback(_kill_group, bash.pid)
        with os.fdopen(ours) as asks:
            while words := asks.readline().split("\0")[:-1]:
                self._start(words[0], words[1:], may_listen=True)
                os.write(bash.stdin.fileno(), b"\n")
        assert bash.wait() == 0, f"{block}: {said.read_text()}"

    def interrupt(self):
        for child, command, said in reversed(self._listeners):
            child.terminate()
            child.join(_PATIENCE)
            # A drive that is stopped exits with 1, and one that has just parked may be past its handlers.
            stopped = command[1] == "drive" and (child.exitcode == -signal.SIGTERM or "Stopped" in said.read_text())
            assert child.exitcode == 0 or stopped, f"{' '.join(command)}: {said.read_text()}"

    def _transcript(self):
        self._count += 1
        (said := self._scratch / f"said-{self._count}.txt").touch()
        return said

    def _start(self, folder, command, may_listen):
        said, began = self._transcript(), time.monotonic()
        child = _forks.Process(target=process.act, args=(folder, self._ports, said, self._real_time, command))
        child.start()
        self._stack.callback(child.kill)
        while child.is_alive() and time.monotonic() < began + _PATIENCE:
            if may_listen and "Listening on" in said.read_text():
                self._listeners.append((child, command, said))
                break
            child.join(0.02)
        else:
            assert child.exitcode == 0, f"{' '.join(map(str, command))}: {said.read_text()}"
        print(f"{time.monotonic() - began:5.1f} s ", *command)


def _kill_group(leader):
    with suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGKILL)
