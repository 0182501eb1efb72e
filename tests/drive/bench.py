"""A driver on an emulator in lockstep, with things that happen at set times."""

import time
from functools import cached_property

import numpy as np

from robopg.arm import load_arm
from robopg.drive import Driver, State
from robopg.emulate import Lockstep, judge
from robopg.logs import read_log

CRUISING = 0.4
"""From a job's start until the `runner` policy has been at full speed for a while, s."""


class Bench:
    """It is the driver's clock, and so can act between any two ticks."""

    def __init__(self, arm, logs, *, real=None, at_home=True, paced=False, world=None, emulator=None, **settings):
        self.arm, self._paced, self._cues, self.started = load_arm(arm), paced, [], None
        pose = self.arm.column("home") if at_home else None
        self.world = world or Lockstep(real or self.arm, pose=pose, **(emulator or {}))
        self.driver = None
        self.driver = Driver(self.arm, self.world.port, clock=self, log=logs, **settings)

    def now(self):
        return self.world.clock.now()

    def sleep_until(self, moment):
        state = self.driver and self.driver.status and self.driver.status.state
        if self._paced and state in (State.RUNNING, State.PAUSED):
            time.sleep(max(0, moment - self.now()))
        self.world.clock.sleep_until(moment)
        if self.started is None and state in (State.RUNNING, State.PAUSED):
            self.started = self.now()
        while self.started is not None and self._cues and self.now() >= self.started + self._cues[0][0] - 1e-9:
            self._cues.pop(0)[1]()
        assert self.now() < 600, "the drive does not end"

    def at(self, seconds, action):
        """`seconds` after the first job starts."""
        self._cues = sorted([*self._cues, (seconds, action)], key=lambda cue: cue[0])
        return self

    def run(self, episodes=1, goals=(), wait=False):
        self.driver.plan(episodes, goals)
        self.summary = self.driver.run(wait=wait)
        self.ended = self.now()
        self.world.clock.sleep_until(self.ended + 1.0)  # to see what the arm does once it is left alone
        self.record = self.world.record()
        return self.summary

    @cached_property
    def log(self):
        return read_log(self.summary.log)

    @cached_property
    def verdict(self):
        return judge(self.record, self.arm)

    def entered(self, state):
        return next(event.time for event in self.log.events if event.state == state)

    def assert_holding(self):
        assert_holding(self.record, self.arm)

    def assert_braked_by(self, deadline):
        assert_braked_by(self.record, self.arm, deadline)


def assert_holding(record, arm):
    """Powered, still, and nowhere near having fallen to its rest pose."""
    assert record.enabled[-1].all()
    assert np.abs(record.velocity[-1]).max() < 0.05
    assert record.position[-1, 3] > arm.joints["joint4"].rest + 0.3


def assert_braked_by(record, arm, deadline):
    """The shoulder was at full speed, and its commands then went no further than two more ticks and the braking.

    Under a jerk limit j and an acceleration limit a, stopping from v takes v²/2a + v·a/2j.
    """
    limits, events = arm.joints["joint1"].limits, record.events
    sent = events[(events["joint"] == 0) & (events["kind"] == 0) & (events["sent"] > 0)]
    before = sent[sent["time"] <= deadline + arm.tick * 0.9]["position"]
    assert (before[-1] - before[-11]) / (10 * arm.tick) > 0.95 * limits.speed
    speed, step = limits.speed, sent["position_step"][-1]
    stopping = speed**2 / (2 * limits.acceleration) + speed * limits.acceleration / (2 * limits.jerk)
    after = sent[(sent["time"] > deadline) & (sent["time"] < deadline + 0.3)]["position"]
    assert after.max() - before[-1] <= 2 * arm.tick * speed + stopping + step
