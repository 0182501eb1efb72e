"""The state machine that decides, each tick, what the arm should do."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np

from robopg.arm import Arm
from robopg.arrays import Floats
from robopg.bus import Bus, BusError
from robopg.clock import Clock
from robopg.control.envelope import STALE_TICKS
from robopg.drive.jobs import Outcome
from robopg.drive.journal import Journal
from robopg.drive.line import Line
from robopg.drive.motion import Motion
from robopg.drive.moves import Barred, Move
from robopg.drive.orders import Orders
from robopg.drive.pilot import PATIENCE
from robopg.drive.routes import straight
from robopg.drive.states import TRANSITIONS, State
from robopg.drive.watch import Watch, out_of_range
from robopg.drive.work import Work
from robopg.errors import RobopgError

_FAREWELL_TICKS = 10
"""The last command is repeated: if only its frame were lost, a servo would keep a speed and a braking torque."""
_UNCONFIRMED = "The servos keep the last command that reached them."


class Supervisor:
    """Each state is a method that returns the joint speeds it wants, or None to brake. All go through the envelope."""

    def __init__(self, work: Work, declared: Arm, bus: Bus, orders: Orders, journal: Journal, clock: Clock) -> None:
        """`declared` has the arm file's own limits."""
        self.work, self._declared, self._bus, self._arm = work, declared, bus, work.policy.arm
        self._jobs, self._orders, self._journal, self._clock = orders.jobs, orders, journal, clock
        self.state, self.cause = State.OFF, ""
        self.fault: str | None = None
        self._homed = self._connected = self._catching_up = False
        self._ticks_at_rest, self._since = 0, 0.0
        self._move: Move | None = None
        self._behaviours: dict[State, Callable[[], Floats | None]] = {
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

    @property
    def _free_to_move(self) -> bool:
        return self.line.fresh and not (self.line.silent or self._catching_up)

    def engage(self) -> None:
        """Hear from every motor, and only then put torque on, at the measured pose."""
        self._connected = False
        reading = self._bus.connect()
        if problem := out_of_range(self._declared, reading):
            raise BusError(problem)
        if self._orders.stop:
            raise RobopgError(self._orders.stop)
        self.line, self.motion = Line(self._arm, self._bus, reading), Motion(self._arm, reading)
        self._start_afresh()
        self._now, self._first_time, self.fault = self._clock.now(), self.state is State.OFF, None
        if not self._first_time:
            self._orders.grip = None
        self._enter(State.ENABLING, "Torque ramps on.")
        self._jobs.accept()
        self._connected = True
        self._bus.enable(self.motion.setpoint)

    def tick(self, now: float, missed: int) -> bool:
        """Returns whether a command went out."""
        self._now = now
        if not self._connected:
            self._bide()
            return False
        self._measure(missed)
        if self._orders.stop and self.state not in (State.STOPPING, State.RELEASING):
            self._leave(self._orders.stop)
        try:
            velocity = self._behaviours[self.state]()
        except Barred as barred:
            self.trip(str(barred))
            velocity = None
        line, motion = self.line, self.motion
        if self.state is State.OFF or not self._connected:
            return False
        if line.silent:
            line.ask()
            return False
        velocity = motion.still if velocity is None else velocity
        line.send(motion.advance(velocity, line.reading, line.age, self._orders.grip), now)
        self._ticks_at_rest = self._ticks_at_rest + 1 if motion.at_rest else 0
        return True

    def trip(self, cause: str) -> None:
        """Latch a fault. The first cause is the one that is kept."""
        if State.FAULT in TRANSITIONS[self.state]:
            self.fault, self._orders.reset = cause, False
            self._halt(State.FAULT, Outcome.FAULT, cause)

    def abandon(self, cause: str) -> None:
        """The bus is gone: nothing more can be done for the arm."""
        self.trip(cause)
        self.fault = self.fault or cause
        if not self.finished:
            if self.state is not State.STOPPING:
                self._leave(cause)
            self._enter(State.HELD, _UNCONFIRMED)

    def close(self) -> None:
        """Leave no job unanswered, however the drive ended."""
        self._jobs.refuse(Outcome.CANCELLED, self.fault or "The driver has ended.")

    def _measure(self, missed: int) -> None:
        line = self.line
        line.listen(self._now, braking=self._ticks_at_rest < _FAREWELL_TICKS)
        if missed >= STALE_TICKS:
            self.work.pilot.stalled(self._now, missed * self._arm.tick)
        # A controller that braked by itself waits where the command comes to rest, and must be met there.
        self._catching_up = (self._catching_up or missed >= STALE_TICKS) and not self.motion.at_rest
        if line.found_again:
            line.resume()
            self.motion.restart(line.reading)
            self._start_afresh()
        elif line.silent or missed >= STALE_TICKS:
            self._watch.stalled()
        problem = self._watch.fault(line.reading, self.motion.command, line.age, self.motion.slack)
        if problem := problem or self._journal.problem:
            self.trip(problem)

    def _start_afresh(self) -> None:
        self._watch = Watch(self._arm, self.line.reading)
        self._move, self._ticks_at_rest = None, 0

    def _enabling(self) -> None:
        if self.motion.settled:
            self._enter(*((State.HOMING, "Moving to the home pose.") if self._first_time else (State.WAITING, "")))

    def _homing(self) -> Floats | None:
        if self._orders.cancel:
            self._enter(State.WAITING, "Cancelled.")
        elif (velocity := self._follow(Move("home", self.work.policy.routes.home))) is not None:
            return velocity
        else:
            self._homed = True
            self._enter(State.WAITING, "")
        return None

    def _waiting(self) -> Floats | None:
        self._orders.cancel = False
        going_on = not self._orders.park and (self._orders.wait or self._jobs.pending())
        if going_on and not self._up_to_date():
            return None
        if not self._orders.park and self._jobs.pending():
            if not self._homed:
                self._enter(State.HOMING, "Moving to the home pose.")
            elif job := self._jobs.take():
                self.work.begin(job, self._now)
                self._enter(State.RUNNING, "Going to {:.3f}, {:.3f}, {:.3f}.".format(*job.goal))
                return self._running()
            return None
        self.work.idle()
        if self._orders.park or not self._orders.wait:
            self._jobs.refuse(Outcome.CANCELLED, "The arm is parking.")
            self._enter(State.PARKING, "Moving to the rest pose.")
        return None

    def _up_to_date(self) -> bool:
        ready, policy = self.work.up_to_date(self._now, self.motion.at_rest), self.work.policy
        if policy.arm is not self._arm:
            self._arm, self._watch = policy.arm, Watch(policy.arm, self.line.reading)
            self.motion.envelope = policy.step.envelope
        return ready

    def _running(self) -> Floats | None:
        work, heard, velocity = self.work, self._free_to_move, None
        assert work.attempt
        outcome = work.attempt.outcome(self._now, self.line.reading, heard)
        if outcome := Outcome.CANCELLED if self._orders.park else outcome:
            self._enter(State.WAITING, f"The goal's outcome: {outcome}.")
            work.end(self._now, outcome, work.attempt.job.cause)
            return None
        if heard:
            velocity = work.steer(self._now, self.motion, self.line)
        else:
            work.pilot.restart()
        if fault := work.fault(self._now):
            self.trip(fault)
            return None
        gap = work.gap if heard else "The measurement is stale, or was."
        if bool(gap) != (self.state is State.PAUSED):
            self._enter(State.PAUSED if gap else State.RUNNING, gap or "The gap has closed.")
        return velocity

    def _faulted(self) -> Floats | None:
        velocity = self._relieve()
        if self._orders.park or not self._orders.wait:
            self._leave(self.cause)
        elif self._orders.reset and (self.line.silent or self._ticks_at_rest >= _FAREWELL_TICKS):
            self._reset()
            return None
        return velocity

    def _stopping(self) -> Floats | None:
        if self._ticks_at_rest >= _FAREWELL_TICKS:
            self._enter(State.HELD, "The arm is left holding, with torque on.")
        elif self.line.silent and self._now - self._since >= PATIENCE:
            self._enter(State.HELD, _UNCONFIRMED)
        return self._relieve()

    def _parking(self) -> Floats | None:
        if self._watch.holds(self._orders.grip):  # no route was checked for whatever that is
            self._enter(State.STOPPING, "The arm stays where it is, with torque on: the gripper holds something.")
            return None
        velocity = self._follow(Move("rest", self.work.policy.routes.rest))
        if velocity is None and self.line.fresh:
            if self._arm.bus and self._arm.bus.stay_on:
                self._enter(State.STOPPING, "Torque stays on: the arm would not stay put here without it.")
            else:
                self._enter(State.RELEASING, "Torque ramps off.")
        return velocity

    def _releasing(self) -> None:
        if self.motion.strength == 0:
            self._bus.disable()
            self._enter(State.OFF, "Parked.")
        self.motion.ramp_off()

    def _follow(self, move: Move) -> Floats | None:
        """Go on with this state's move, or else begin `move`."""
        self._move = self._move or move
        return self._move.velocity(self.motion) if self._free_to_move else self.motion.still

    def _relieve(self) -> Floats | None:
        """Brake, and then stop pushing on whatever is in the way."""
        if self._move or self.motion.at_rest:
            with suppress(Barred):
                relief = self._watch.relief(self.line.reading, self.motion.command, self.line.fresh)
                return self._follow(Move("relief", partial(straight, self.motion.envelope, relief)))
        return None

    def _bide(self) -> None:
        """After a reset that failed, the bus takes no commands, and the servos keep their last one."""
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

    def _leave(self, cause: str) -> None:
        self.fault = self.fault or cause
        move = self._move if self.state is State.FAULT else None
        self._halt(State.STOPPING, Outcome.CANCELLED, cause)
        self._move = move

    def _halt(self, state: State, outcome: Outcome, cause: str) -> None:
        """The state changes first, so that whoever is woken by a job's end finds it."""
        self._enter(state, cause)
        if self._watch.gripper_moving:
            self._orders.grip = float(np.clip(self.line.reading.grip or 0, 0, 1))
        self._jobs.refuse(outcome, cause)
        self.work.end(self._now, outcome, cause)

    def _enter(self, state: State, cause: str) -> None:
        assert state in TRANSITIONS[self.state], (self.state, state)
        if self.state in (State.ENABLING, State.HOMING):  # no action was due, whatever stalled
            self.work.idle()
        self.state, self.cause, self._since, self._move = state, cause, self._now, None
        if state is State.STOPPING and not self.line.silent:
            self._ticks_at_rest = 0
        self._journal.event(self._now, state, cause)
