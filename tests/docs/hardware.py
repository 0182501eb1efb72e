"""The arm behind a page's port, and the person at its terminal."""

import io
import os
import time
from dataclasses import replace
from pathlib import Path

from robopg.bus import PROTOCOLS
from robopg.clock import SystemClock
from robopg.drive import Driver, State
from tests.bringup.person import Person

_PACE = {State.RUNNING: 0.2, State.WAITING: 1, State.PAUSED: 1}


class Bench(io.TextIOBase):
    """As standard input, it confirms, moves the arm as it is asked to, and takes every default."""

    def __init__(self, transcript):
        self._transcript, self._person, self._driver = transcript, None, None

    def isatty(self):
        return True

    def readline(self):
        question = self._transcript.read_text().splitlines()[-1]
        print(flush=True)  # as a terminal echoes Enter
        if question.endswith("[y/N]"):
            return "y\n"
        if self._person:
            self._person(question)
        return "\n"

    def in_real_time(self):
        """A port is a link that the page has made, and never a device of this computer."""

        def only_links(open_port):
            def opened(arm, name):
                assert Path(name).is_symlink(), f"The page has not made the port {name}."
                assert os.readlink(name).startswith("/dev/pts/")  # noqa: PTH115
                return open_port(arm, name)

            return opened

        for name, protocol in PROTOCOLS.items():
            PROTOCOLS[name] = replace(protocol, open_port=only_links(protocol.open_port))

    def in_lockstep(self):
        """Any port has a new arm of the kind that is expected there. Time is the arm's."""
        for name, protocol in PROTOCOLS.items():
            PROTOCOLS[name] = replace(protocol, open_port=self._plug_in)
        SystemClock.now = lambda _: self._person.world.clock.now() if self._person else 0.0
        SystemClock.sleep_until = lambda _, moment: self._sleep_until(moment)
        make = Driver.__init__

        def made(driver, *arguments, **settings):
            make(driver, *arguments, **settings)
            self._driver = driver if settings.get("server") or settings.get("listen") else None

        Driver.__init__ = made

    def _plug_in(self, arm, _):
        self._person = self._person or Person(arm)
        return self._person.world.port

    def _sleep_until(self, moment):
        """Slowed while another process has to keep up, and down to real time once that has fallen behind."""
        clock, status = self._person.world.clock, self._driver and self._driver.status
        if status and status.state in _PACE:
            time.sleep(max(0, moment - clock.now()) * _PACE[status.state])
        clock.sleep_until(moment)
