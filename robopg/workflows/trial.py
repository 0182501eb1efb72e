"""A policy on an emulated arm, through a real server and a real serial port, judged by the emulator."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from robopg.arm import load_arm
from robopg.drive import Driver, Summary
from robopg.emulate import Mismatch, Verdict, judge, reached, read_record
from robopg.logs import Log, read_log
from robopg.workflows.processes import running

UNLIKE_THE_MODEL = Mismatch(mass=1.1, friction=1.5, gains=0.85, delay=0.01)


class Trial(NamedTuple):
    summary: Summary
    log: Log
    reached: list[bool]
    """For each episode, by the emulator's true state."""
    verdict: Verdict


def trial(
    policy: Path,
    arm: str,
    logs: Path,
    *,
    episodes: int,
    seed: int = 0,
    mismatch: Mismatch = UNLIKE_THE_MODEL,
    driving: Callable[[Driver], None] = lambda _: None,
) -> Trial:
    """In real time. `driving` is called just before torque goes on."""
    with TemporaryDirectory() as scratch:
        link, record_file = Path(scratch, "arm"), Path(scratch, "record.npz")
        unlike = (f"--{name}={value}" for name, value in mismatch)
        with (
            running("serve", policy.absolute(), "--listen=127.0.0.1:0") as server,
            running("emulate", f"--arm={arm}", f"--link={link}", f"--record={record_file}", *unlike),
            closing(Driver(arm, link, server=server.address, log=logs)) as driver,
        ):
            driver.plan(episodes, seed=seed)
            driving(driver)
            summary = driver.run()
        record = read_record(record_file)
    assert summary.log
    log = read_log(summary.log)
    _, task = log.contract.arm_section()
    verdicts = [reached(record, task, np.array(episode.goal), episode.end) for episode in log.episodes]
    return Trial(summary, log, verdicts, judge(record, load_arm(arm)))
