"""The fixed-rate loop: tick the supervisor, and write down what it did."""

from robopg.bus import BusError
from robopg.clock import Clock
from robopg.drive.journal import Journal
from robopg.drive.metronome import ticks
from robopg.drive.orders import Orders
from robopg.drive.pilot import Pilot
from robopg.drive.states import State, Status
from robopg.drive.supervisor import Supervisor


class Loop:
    def __init__(
        self, supervisor: Supervisor, pilot: Pilot, journal: Journal, orders: Orders, clock: Clock, period: float
    ) -> None:
        self._supervisor, self._pilot, self._journal, self._orders = supervisor, pilot, journal, orders
        self._clock, self._period = clock, period
        self.status: Status | None = None

    def run(self) -> None:
        supervisor = self._supervisor
        try:
            try:
                supervisor.engage()
            except BusError as error:
                if supervisor.state is State.OFF:
                    raise
                supervisor.trip(str(error))  # some motors may be on: they must be left holding properly
            self._tick_to_the_end()
        except BusError as error:
            if supervisor.state is State.OFF:
                raise
            supervisor.abandon(str(error))
        except BaseException as error:  # a bug, ours or in an action source, must not leave a servo with a speed
            if not supervisor.finished:
                supervisor.trip(f"The driver failed: {error!r}")
                self._orders.stop = "The driver failed."
                self._tick_to_the_end()
            raise

    def _tick_to_the_end(self) -> None:
        supervisor, journal, pilot, skipped = self._supervisor, self._journal, self._pilot, 0
        for now, missed in ticks(self._clock, self._period):
            sent = supervisor.tick(now, missed)
            journal.missed_ticks += missed
            skipped += missed + (not sent)
            reading, motion, attempt = supervisor.line.reading, supervisor.motion, supervisor.work.attempt
            if sent:
                journal.tick(
                    now,
                    measured_at=reading.stamp.min(),
                    position=reading.position,
                    velocity=reading.velocity,
                    torque=reading.torque,
                    command=motion.command,
                    feedforward=motion.setpoint.torque,
                    limits=motion.limits,
                    episode=journal.episode_in_log if attempt else -1,
                    sequence=pilot.in_force,
                    missed=skipped,
                )
                skipped = 0
            self.status = Status(
                supervisor.state,
                supervisor.cause,
                reading,
                motion.setpoint,
                motion.limits,
                attempt.job.goal if attempt else None,
                attempt.distance if attempt else None,
                journal.episodes,
                journal.reached,
                journal.ticks,
                journal.missed_ticks,
                pilot.late_replies,
                pilot.latency,
            )
            if supervisor.finished:
                return
