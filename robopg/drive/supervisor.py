"""The state machine that decides, each tick, what the arm should do."""

from collections.abc import Callable

import numpy as np

from robopg.arm import Arm
from robopg.arm.kinematics import Kinematics
from robopg.arrays import Floats
from robopg.bus import Bus, BusError
from robopg.clock import Clock
from robopg.control.envelope import STALE_TICKS
from robopg.control.reach import Reach
from robopg.drive.attempt import Attempt
from robopg.drive.jobs import Outcome
from robopg.drive.journal import Journal
from robopg.drive.motion import Motion
from robopg.drive.orders import Orders
from robopg.drive.pilot import Pilot
from robopg.drive.states import TRANSITIONS, State
from robopg.drive.watch import Watch, out_of_range
from robopg.errors import RobopgError

PATIENCE = 2.0
"""Going this long without a usable action is a fault, s."""
_STUCK = 1.0
_STALL_POLLS = 3
_FAREWELL_TICKS = 10
"""The last command is repeated: if only its frame were lost, a servo would keep a speed and a braking torque."""


class Supervisor:
    """Each state is a method that returns the joint speeds it wants. All of them go through the envelope."""

    def __init__(
        self,
        arm: Arm,
        declared: Arm,
        task: Reach,
        bus: Bus,
        pilot: Pilot,
        orders: Orders,
        journal: Journal,
        clock: Clock,
    ) -> None:
        """`arm` has the limits in force, and `declared` the arm file's own."""
        self._declared = declared
        self._arm, self._task, self._bus, self._pilot = arm, task, bus, pilot
        self._jobs, self._orders, self._journal, self._clock = orders.jobs, orders, journal, clock
        self._kinematics = Kinematics(arm)
        self._home = arm.column("home")
        self._rest = np.clip(arm.column("rest"), *map(arm.column, ("limits.lowest_command", "limits.highest_command")))
        self.state, self.cause = State.OFF, ""
        self.fault: str | None = None
        self.attempt: Attempt | None = None
        self._homed, self._ticks_at_rest, self._polls_left = False, 0, 0
        self._relief: Floats | None = None
        self._route: list[Floats] | None = None
        self._behaviours: dict[State, Callable[[], Floats]] = {
            State.ENABLING: self._enabling,
            State.HOMING: self._homing,
            State.WAITING: self._waiting,
            State.RUNNING: self._running,
            State.PAUSED: self._running,
            State.FAULT: self._faulted,
            State.STOPPING: self._stopping,
            State.PARKING: self._parking,
            State.RELEASING: self._releasing,
        }

    @property
    def finished(self) -> bool:
        return self.state in (State.OFF, State.HELD)

    def engage(self) -> None:
        """Hear from every motor, and only then put torque on, at the measured pose."""
        self._connected = False
        self.reading = self._bus.connect()
        if problem := out_of_range(self._declared, self.reading):
            raise BusError(problem)
        self.motion, self._watch = Motion(self._arm, self.reading), Watch(self._arm, self.reading)
        self._now, self.fault = self._clock.now(), None
        self._enter(State.ENABLING, "Torque ramps on.")
        self._jobs.accept()
        self._bus.enable(self.motion.setpoint)
        self._connected = True

    def tick(self, now: float, missed: int) -> bool:
        """Returns whether a command went out."""
        self._now = now
        if not self._connected:
            self._bide()
            return False
        self.reading = self._bus.read()
        self._age = max(0.0, now - float(self.reading.stamp.min()))
        self._fresh = self._age <= STALE_TICKS * self._arm.tick
        if missed >= STALE_TICKS:
            self._polls_left = _STALL_POLLS
            self._pilot.restart()
            self._pilot.failing_since = None
            self._watch.stalled()
        # After a stall the arm may be anywhere, so measure first. With no answer, braking blind beats doing nothing.
        if self._polls_left and not self._fresh:
            self._polls_left -= 1
            self._bus.poll()
            return False
        self._polls_left = 0
        problem = self._watch.fault(self.reading, self.motion.command, self._age, self.motion.slack)
        if problem := problem or self._journal.problem:
            self.trip(problem)
        if self._orders.stop and self.state is not State.STOPPING:
            self._leave(self._orders.stop)
        velocity = self._behaviours[self.state]()
        if self.state is State.OFF or not self._connected:
            return False
        self._bus.write(self.motion.advance(velocity, self.reading, self._age, self._orders.grip))
        self._ticks_at_rest = self._ticks_at_rest + 1 if self.motion.at_rest else 0
        return True

    def trip(self, cause: str) -> None:
        """Latch a fault. The first cause is the one that is kept."""
        if State.FAULT in TRANSITIONS[self.state]:
            self.fault, self._relief, self._orders.reset = cause, None, False
            self._end_jobs(Outcome.FAULT, cause)
            self._enter(State.FAULT, cause)

    def abandon(self, cause: str) -> None:
        """The bus is gone: nothing more can be done for the arm."""
        self.trip(cause)
        self.fault = self.fault or cause
        if not self.finished:
            if self.state is not State.STOPPING:
                self._leave(cause)
            self._enter(State.HELD, "The servos keep the last command that reached them.")

    def close(self) -> None:
        """Leave no job unanswered, however the drive ended."""
        self._jobs.refuse(Outcome.CANCELLED, self.fault or "The driver has ended.")

    def _enabling(self) -> Floats:
        if self._fresh and self.motion.ramp_on():
            self._enter(*((State.WAITING, "") if self._homed else (State.HOMING, "Moving to the home pose.")))
        return self.motion.still

    def _homing(self) -> Floats:
        if (velocity := self._travel("home", [self._home])) is None:
            self._homed = True
            self._enter(State.WAITING, "")
        return self.motion.still if velocity is None else velocity

    def _waiting(self) -> Floats:
        if not self._orders.park and (job := self._jobs.take()):
            self.attempt = Attempt(job, self._task, self._kinematics, self._now, self._arm.tick)
            self._enter(State.RUNNING, "Going to {:.3f}, {:.3f}, {:.3f}.".format(*job.goal))
            return self._running()
        self._pilot.failing_since = None
        if self._orders.park or not self._orders.wait:
            self._end_jobs(Outcome.CANCELLED, "The arm is parking.")
            self._enter(State.PARKING, "Moving to the rest pose.")
        return self.motion.still

    def _running(self) -> Floats:
        attempt, pilot = self.attempt, self._pilot
        assert attempt
        outcome = attempt.outcome(self._now, self.reading, self._fresh)
        if outcome := Outcome.CANCELLED if self._orders.park else outcome:
            self._end_attempt(outcome, "")
            self._enter(State.WAITING, f"The goal's outcome: {outcome}.")
            return self.motion.still
        if self._fresh:
            episode = self._journal.episodes
            velocity = pilot.steer(self._now, self.motion, self.reading, self._age, attempt.job.goal, episode)
        else:
            pilot.restart()
            velocity = self.motion.still
        if pilot.failing_since is not None and self._now - pilot.failing_since >= PATIENCE:
            self.trip(f"No usable action for {PATIENCE:g} s. {pilot.failure}")
            return self.motion.still
        gap = "The measurement is stale." if not self._fresh else pilot.failing_since is not None and pilot.failure
        if bool(gap) != (self.state is State.PAUSED):
            self._enter(State.PAUSED if gap else State.RUNNING, gap or "The gap has closed.")
        return velocity

    def _faulted(self) -> Floats:
        if self._relief is None:
            if not self.motion.at_rest:
                return self.motion.still
            trusted = self._fresh and self.reading.enabled.all()
            self._relief = (
                self._watch.relief(self.reading, self.motion.command) if trusted else self.motion.setpoint.position
            )
        velocity = self.motion.towards(self._relief)
        if velocity is not None and self._ticks_at_rest * self._arm.tick < _STUCK:
            return velocity
        if self._orders.park or not self._orders.wait:
            self._leave(self.cause)
        elif self._orders.reset:
            self._reset()
        return self.motion.still

    def _bide(self) -> None:
        """After a reset that failed, the bus takes no commands, and the servos keep their last one, at rest."""
        if self._orders.stop or self._orders.park:
            self.abandon(self.cause)
        elif self._orders.reset:
            self._reset()

    def _reset(self) -> None:
        try:
            if problem := self._journal.problem:
                raise RobopgError(problem)
            self.engage()
        except RobopgError as error:
            self.trip(str(error))
            self.fault = self.cause = str(error)
            self._journal.event(self._now, self.state, f"The reset failed. {error}")
        self._orders.reset = False

    def _stopping(self) -> Floats:
        if self._ticks_at_rest >= _FAREWELL_TICKS:
            self._enter(State.HELD, "The arm is left holding, with torque on.")
        return self.motion.still

    def _parking(self) -> Floats:
        if (velocity := self._travel("rest", [self._rest], [self._home, self._rest])) is None and self._fresh:
            self._enter(State.RELEASING, "Torque ramps off.")
        return self.motion.still if velocity is None else velocity

    def _releasing(self) -> Floats:
        if self.motion.strength == 0:
            self._bus.disable()
            self._enter(State.OFF, "Parked.")
        self.motion.ramp_off()
        return self.motion.still

    def _travel(self, name: str, *choices: list[Floats]) -> Floats | None:
        """Come to rest, choose a clear route, and follow it. None at its end."""
        if self._route is None and self.motion.at_rest:
            self._route = self.motion.route(*choices)
            if self._route is None:
                self.trip(f"No straight way to the {name} pose is clear of the floor, the keep-outs and the arm.")
        if self._route is None:
            return self.motion.still
        while self._route:
            if (velocity := self.motion.towards(self._route[0])) is None:
                self._route.pop(0)
            elif self._fresh and self._ticks_at_rest * self._arm.tick >= _STUCK:
                self.trip(f"The envelope bars the way to the {name} pose.")
                return self.motion.still
            else:
                return velocity
        return None

    def _leave(self, cause: str) -> None:
        self.fault = self.fault or cause
        self._end_jobs(Outcome.CANCELLED, cause)
        self._enter(State.STOPPING, cause)

    def _end_jobs(self, outcome: Outcome, cause: str) -> None:
        self._jobs.refuse(outcome, cause)
        if self.attempt:
            self._end_attempt(outcome, cause)

    def _end_attempt(self, outcome: Outcome, cause: str) -> None:
        assert self.attempt
        attempt, self.attempt = self.attempt, None
        self._pilot.restart()
        self._journal.episode(attempt, self._now, outcome)
        attempt.job.finish(outcome, attempt.distance, cause)

    def _enter(self, state: State, cause: str) -> None:
        assert state in TRANSITIONS[self.state], (self.state, state)
        self.state, self.cause, self._ticks_at_rest, self._route = state, cause, 0, None
        self._journal.event(self._now, state, cause)
