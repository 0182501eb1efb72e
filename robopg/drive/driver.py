"""A drive from start to end: the checks before torque, the loop, and the Python interface to it."""

import threading
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

from numpy.typing import ArrayLike

from robopg.arm import Arm, ArmSource, load_arm
from robopg.bus import Port, open_bus
from robopg.clock import Clock, SystemClock
from robopg.control.spec import GOAL
from robopg.drive.checked_policy import CheckedPolicy
from robopg.drive.dry_run import DryRunBus
from robopg.drive.excitation import Excitation
from robopg.drive.feeds import Sighting, checked_reading, in_base_frame
from robopg.drive.jobs import Job, planned
from robopg.drive.journal import Journal
from robopg.drive.loop import Loop
from robopg.drive.orders import Orders
from robopg.drive.pilot import Pilot
from robopg.drive.rollout import Rollout
from robopg.drive.service import taking_jobs
from robopg.drive.sources import Source, open_source
from robopg.drive.states import State, Status
from robopg.drive.supervisor import Supervisor
from robopg.drive.vitals import Vitals
from robopg.drive.work import Work
from robopg.errors import InputError, RobopgError
from robopg.interpreter import responsive_interpreter
from robopg.interrupts import Interrupts, as_ctrl_c
from robopg.kernels import load as load_kernels
from robopg.logs import Recorder
from robopg.policy.trained_range import at_home
from robopg.wire.credentials import credentials_for
from robopg.wire.rpc.roles import Role
from robopg.wire.rpc.site import Site


@dataclass(frozen=True)
class Summary:
    episodes: int
    success_rate: float | None
    """By the driver's own measurements. None with no episode, in an excitation, or if only the task's code can tell."""
    ticks: int
    missed_ticks: int
    late_replies: int
    fault: str | None
    parked: bool
    """If not, the arm was left holding."""
    log: Path | None
    """The last file: each new version of the policy starts another."""


class Driver:
    """Making one checks the policy, the arm and the bus, with torque off. It drives once: by `run`, or in the
    background of a `with` block, whose normal end parks the arm and whose exception leaves it holding.

    Every other method may be called from any thread.
    """

    def __init__(
        self,
        arm: ArmSource,
        port: str | Path | Port,
        *,
        server: str | Sequence[str] | None = None,
        policy: str | Path | Source | None = None,
        log: str | Path | None = None,
        speed: float = 1.0,
        dry_run: bool = False,
        excite: float | None = None,
        listen: str | None = None,
        feeds: str | None = None,
        tls: str | Path | None = None,
        insecure: bool = False,
        metrics: str | None = None,
        clock: Clock | None = None,
    ) -> None:
        """`speed` is the share of the speed limits to use; jobs get that much longer. `log` is a folder.

        `server` may be several addresses, to fail over between. With `listen`, jobs and inputs are also taken over gRPC
        at that address; `feeds` is for inputs alone, and only if the policy cannot do without. `tls`, the folder of a
        driver's certificate, guards both ends. `metrics` is an address for Prometheus.
        `excite`, in place of a policy, is the seconds of a motion to record for `robopg fit`.
        """
        if not 0.01 <= speed <= 1:
            raise InputError(f"speed is a share of the limits, from 0.01 to 1; got {speed}.")
        if dry_run and log is not None:
            raise InputError("A dry run takes no log: its pretended motion would pass for the arm's.")
        declared, self._clock, self._log = load_arm(arm), clock or SystemClock(), log
        self._camera = declared.camera
        self._orders, self._excitation = Orders(), None if excite is None else Excitation(declared, excite, speed)
        if self._excitation:
            if server or policy or listen or not (log or dry_run):
                raise InputError("An excitation needs a --log to go into, and takes no policy, server or jobs.")
            policy = Source(self._excitation, self._excitation.contract, digest="")
        self.summary: Summary | None = None
        self._started = threading.Lock()
        with ExitStack() as stack:
            if tls is not None:
                load_kernels()  # that is the peak of memory, so it comes before all that TLS needs
            credentials = credentials_for(tls, insecure)
            self._source = policy if isinstance(policy, Source) else open_source(server, policy, stack, tls)
            rollout = Rollout(self._source, partial(CheckedPolicy, declared=declared, speed=speed))
            self._rollout, first = stack.enter_context(closing(rollout)), rollout.current
            if rollout.servers:
                rollout.servers.greet(at_home(self._source.contract))
            bus = open_bus(declared, str(port) if isinstance(port, Path) else port, self._clock)
            bus = stack.enter_context(closing(DryRunBus(bus, self._clock) if dry_run else bus))
            bus.connect()
            self._journal = journal = Journal(first.trained)
            self._pilot = Pilot(first.step, self._source.actions, journal.decision)
            work = Work(rollout, self._pilot, self._orders, journal)
            self._supervisor = Supervisor(work, declared, bus, self._orders, journal, self._clock)
            self._loop = Loop(self._supervisor, self._pilot, journal, self._orders, self._clock, self.arm.tick)
            self.address: str | None = None
            """Where jobs are taken."""
            self.metrics_address: str | None = None
            if (address := listen or (feeds if first.spec.fed.keys() - {GOAL} else None)) is not None:
                site = Site(credentials.listening_as(Role.DRIVER) if credentials else None, insecure)
                self.address = stack.enter_context(taking_jobs(self, address, site, only_inputs=not listen))
            if metrics is not None:
                from robopg.wire.monitoring import monitoring

                vitals = Vitals(self._supervisor, self._pilot, journal, rollout, credentials)
                self.metrics_address = stack.enter_context(monitoring(vitals, metrics))
            stack.callback(self._supervisor.close)
            self._resources = stack.pop_all()

    @property
    def arm(self) -> Arm:
        """With the limits in force."""
        return self._rollout.current.arm

    @property
    def status(self) -> Status | None:
        """None before the first tick."""
        return self._loop.status

    @property
    def inputs(self) -> list[str]:
        """The names of those that the policy must be fed."""
        return list(self._rollout.current.spec.fed)

    def plan(self, episodes: int | None = None, goals: Iterable[ArrayLike] = (), seed: int = 0) -> list[Job]:
        """Queue episodes: to `goals` in turn, or else to goals that the task draws."""
        if self._excitation:
            if episodes is not None or list(goals) or seed < 0:
                raise InputError("An excitation is one episode with no goal, and its seed is 0 or more.")
            self._orders.jobs.episodes.clear()
            jobs = [Job(self._excitation.plan(seed), episode=True)]
        else:
            jobs = planned(self._rollout.current.goals, episodes, goals, seed)
        self._orders.jobs.plan(jobs)
        return jobs

    def feed(self, name: str, value: ArrayLike, age: float = 0.0, frame: str = "base") -> None:
        """Give the policy the latest reading of an input, which was true `age` seconds ago.

        A point is x, y and z in the arm's base frame, m, and a pose goes on with a quaternion w, x, y, z.
        With `frame="camera"`, it is in the frame of the arm file's `[camera]` instead.
        """
        current, now = self._rollout.current, self._clock.now()
        values = in_base_frame(checked_reading(current.spec, name, value, age), name, frame, self._camera)
        self._orders.feeds.put(name, Sighting(current.goals.inside(values) if name == GOAL else values, now - age))

    def submit(self, goal: ArrayLike) -> Job:
        """Queue a goal: a point or a pose, as the task has it. One outside the trained region is an `InputError`."""
        if self._excitation:
            raise InputError("An excitation takes no goals.")
        return self._orders.jobs.submit(self._rollout.current.goals.check(goal))

    def cancel(self) -> None:
        """Cancel the running job and all that wait. The arm brakes and holds."""
        self._orders.jobs.cancel()
        self._orders.cancel = True

    def grip(self, opening: float) -> None:
        """Move the gripper: 0 is closed and 1 open. It stops on what it holds, at the arm file's force cap."""
        if self.arm.gripper is None:
            raise InputError(f"{self.arm.name} has no gripper in its arm file.")
        if not 0 <= opening <= 1:
            raise InputError(f"A gripper's opening is from 0, closed, to 1, open; got {opening}.")
        if fault := self._supervisor.fault:
            raise RobopgError(fault)
        self._orders.grip = opening

    def reset(self) -> None:
        """Clear a latched fault, and wait until that is done. The arm stays where it is, and no old job resumes."""
        if self._supervisor.state is State.FAULT:
            self._orders.reset = True
            while self._orders.reset and not self._supervisor.finished:
                time.sleep(self.arm.tick)
        if fault := self._supervisor.fault:
            raise RobopgError(fault)

    def park(self) -> None:
        """Cancel the jobs, go to rest and switch torque off. After a fault, leave the arm holding instead."""
        self._orders.park = True

    def stop(self, cause: str = "Stopped by the program.") -> None:
        """Brake, and leave the arm holding."""
        self._orders.stop = self._orders.stop or cause

    def close(self) -> None:
        """Release the port and the server, for a driver that is not going to run."""
        self._resources.close()

    def run(self, *, wait: bool = False) -> Summary:
        """Torque on, home, the jobs, park. With `wait`, hold for more jobs until `park` or `stop`."""
        if not self._started.acquire(blocking=False):
            raise RobopgError("A Driver drives once. Make another.")
        self._orders.wait, journal, supervisor = wait, self._journal, self._supervisor
        with Interrupts(self._interrupted), responsive_interpreter(), self._resources:
            if self._log is not None:
                contract, digest = self._source.contract, self._source.digest
                recorder = Recorder(self._log, arm=self.arm, contract=contract, digest=digest, clock=self._clock)
                journal.recorder = self._resources.enter_context(recorder)
            self._loop.run()
        judged = self._rollout.current.task.judged and not self._excitation
        self.summary = Summary(
            episodes=journal.episodes,
            success_rate=journal.reached / journal.episodes if journal.episodes and judged else None,
            ticks=journal.ticks,
            missed_ticks=journal.missed_ticks,
            late_replies=self._pilot.late_replies,
            fault=supervisor.fault or journal.problem,
            parked=supervisor.state is State.OFF,
            log=journal.recorder.path if journal.recorder else None,
        )
        return self.summary

    def __enter__(self) -> Self:
        self._background = ExitStack()
        self._background.enter_context(Interrupts(as_ctrl_c))
        self._running = self._background.enter_context(ThreadPoolExecutor(1, "driver")).submit(self.run, wait=True)
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        with self._background, Interrupts(self._interrupted):
            if error_type:
                self.stop(f"Stopped by {error_type.__name__}.")
            self.park()
            self._running.result()

    def _interrupted(self, signal: str) -> None:
        self.stop(f"Stopped by {signal}.")


def drive(
    arm: ArmSource,
    port: str | Path | Port,
    *,
    episodes: int | None = None,
    goals: Iterable[ArrayLike] = (),
    seed: int = 0,
    **settings: Any,
) -> Summary:
    """Drive some episodes and park. `settings` are `Driver`'s. A fault is in the summary; the arm then holds."""
    with closing(Driver(arm, port, **settings)) as driver:
        driver.plan(episodes, goals, seed)
        return driver.run()
