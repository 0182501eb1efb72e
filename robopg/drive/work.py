"""The policy's part of a drive: which version is in use, and the job that it is on."""

from robopg.arrays import Floats
from robopg.drive.attempt import Attempt
from robopg.drive.checked_policy import CheckedPolicy
from robopg.drive.jobs import Job, Outcome
from robopg.drive.journal import Journal
from robopg.drive.line import Line
from robopg.drive.motion import Motion
from robopg.drive.orders import Orders
from robopg.drive.pilot import PATIENCE, Pilot
from robopg.drive.rollout import Rollout


class Work:
    def __init__(self, rollout: Rollout, pilot: Pilot, orders: Orders, journal: Journal) -> None:
        self._rollout, self.pilot, self._orders, self._journal = rollout, pilot, orders, journal
        self.attempt: Attempt | None = None

    @property
    def policy(self) -> CheckedPolicy:
        return self._rollout.current

    def up_to_date(self, now: float, at_rest: bool) -> bool:
        """Whether a job may start. A new version of the policy is taken first, with the arm at rest."""
        waiting, due = self._rollout.waiting(), self._rollout.due()
        if not (waiting or due):
            return True
        self.idle()
        if due and at_rest and (checked := self._rollout.take()):
            self.pilot.follow(checked.step)
            self._journal.new_policy(now, checked)
        return False

    def idle(self) -> None:
        """No action is due, so none is missing."""
        self.pilot.failing_since = None

    def begin(self, job: Job, now: float) -> None:
        self.attempt = Attempt(job, self.policy, self._orders.feeds, now)

    def steer(self, now: float, motion: Motion, line: Line) -> Floats:
        """This tick's joint speeds. What the policy asks of the gripper becomes the order for it."""
        assert self.attempt
        velocity = self.pilot.steer(now, motion, line.reading, line.age, self.attempt, self._journal.episode_in_log)
        if self.pilot.opening is not None:
            self._orders.grip = self.pilot.opening
        return velocity

    @property
    def gap(self) -> str:
        """Why there is no action to follow, if there is none."""
        return self.pilot.holding or ("" if self.pilot.failing_since is None else self.pilot.failure)

    def fault(self, now: float) -> str | None:
        if self.pilot.failing_since is not None and now - self.pilot.failing_since >= PATIENCE:
            return f"No usable action for {PATIENCE:g} s. {self.pilot.failure}"
        return None

    def end(self, now: float, outcome: Outcome, cause: str) -> None:
        """The job in progress, if there is one."""
        attempt, self.attempt = self.attempt, None
        if attempt:
            self.pilot.restart()
            self._journal.episode(attempt, now, outcome)
            attempt.job.finish(outcome, attempt.distance, cause)
