"""A policy on an emulated arm, through a real server and a real serial port, judged by the emulator."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from robopg.arm import Arm, load_arm
from robopg.control.spec import PART
from robopg.drive import Driver, Job, Outcome, Summary
from robopg.emulate import Mismatch, Record, Verdict, judge, read_record
from robopg.emulate.judge import judged_span
from robopg.logs import Log, read_log
from robopg.logs.log import Episode
from robopg.policy import Policy
from robopg.workflows.processes import Running, running

_SHUT, _UNTIL_JUDGED, _UNTIL_SEEN = 0.1, 0.1, 0.8
UNLIKE_THE_MODEL = Mismatch(mass=1.1, friction=1.5, gains=0.85, delay=0.01)


class Trial(NamedTuple):
    summary: Summary
    log: Log
    reached: list[bool]
    """For each episode, by the emulator's true state."""
    verdict: Verdict
    rms_error: float
    """From the goal, over the time that is judged, m."""


def trial(
    policy: Path,
    arm: str,
    logs: Path,
    *,
    episodes: int,
    seed: int = 0,
    mismatch: Mismatch = UNLIKE_THE_MODEL,
    camera: str = "",
    driving: Callable[[Driver], None] = lambda _: None,
) -> Trial:
    """In real time. `driving` is called just before torque goes on.

    At a table, the part is put down anew before each episode, and fed by a `camera` as `robopg emulate` takes it.
    """
    with TemporaryDirectory() as scratch:
        link, record_file, feeds = Path(scratch, "arm"), Path(scratch, "record.npz"), f"unix:{scratch}/driver"
        options = [f"--arm={arm}", f"--link={link}", f"--record={record_file}", f"--seed={seed}"]
        options += [f"--{name}={value}" for name, value in mismatch]
        if filmed := PART in Policy(policy).contract.arm_section()[0].inputs:
            options += f"--feed={feeds}", f"--camera={camera}"
        with (
            running("serve", policy.absolute(), "--listen=127.0.0.1:0") as server,
            running("emulate", *options) as emulator,
            closing(Driver(arm, link, server=server.address, log=logs, feeds=feeds)) as driver,
        ):
            jobs = [] if filmed else driver.plan(episodes, seed=seed)
            driving(driver)
            if filmed:
                with driver:
                    jobs = list(_each_set_out(driver, emulator, episodes, seed))
            summary = driver.summary or driver.run()
        record = read_record(record_file)
    assert summary.log
    log = read_log(summary.log)
    task, ends = log.contract.arm_section()[1], list(zip(jobs, log.episodes, strict=False))
    spans = [judged_span(record, task, job.course or job.goal, episode.end) for job, episode in ends]
    verdicts = [
        span is not None and it.outcome != "fault" and bool(task.met(*span)) and _gentle(record, it, log.arm)
        for span, (_, it) in zip(spans, ends, strict=True)
    ]
    squares = [np.square(task.distance(*span[:2])).mean() for span in spans if span]
    return Trial(summary, log, verdicts, judge(record, load_arm(arm)), float(np.sqrt(np.mean(squares or np.nan))))


def _gentle(record: Record, episode: Episode, arm: Arm) -> bool:
    during = (record.time >= episode.start) & (record.time <= episode.end)
    return not (arm.table and (record.force[during] > arm.table.force).any())


def _each_set_out(driver: Driver, emulator: Running, episodes: int, seed: int) -> Iterator[Job]:
    """As a person would run them, who lets go of the last part, puts down the next, and resets any fault."""
    for episode in range(episodes):
        if driver.status and driver.status.reading.grip and driver.status.reading.grip > _SHUT:
            driver.grip(1)
        emulator.process.send_signal(signal.SIGUSR1)
        time.sleep(_UNTIL_SEEN)
        (job,) = driver.plan(1, seed=seed * episodes + episode)
        outcome = job.wait()
        time.sleep(_UNTIL_JUDGED)
        if job.distance is not None:
            yield job
        if outcome is Outcome.FAULT:
            driver.reset()
