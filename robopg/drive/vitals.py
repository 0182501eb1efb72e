"""A driver's metrics, and its answers to probes."""

from collections.abc import Iterator
from dataclasses import dataclass

from robopg.drive.jobs import Outcome
from robopg.drive.journal import Journal
from robopg.drive.pilot import Pilot
from robopg.drive.rollout import Rollout
from robopg.drive.states import State
from robopg.drive.supervisor import Supervisor
from robopg.wire.credentials import Credentials
from robopg.wire.metrics import Metric, by_limit, expiry

_TAKES_GOALS = (State.ENABLING, State.HOMING, State.WAITING, State.RUNNING, State.PAUSED)


@dataclass(frozen=True)
class Vitals:
    supervisor: Supervisor
    pilot: Pilot
    journal: Journal
    rollout: Rollout
    credentials: Credentials | None

    def healthy(self) -> bool:
        """Even after a fault: a restart would clear it with nobody looking."""
        return True

    def ready(self) -> bool:
        return self.supervisor.state in _TAKES_GOALS

    def metrics(self) -> Iterator[Metric]:
        return (metric._replace(name=f"robopg_driver_{metric.name}") for metric in self._metrics())

    def _metrics(self) -> Iterator[Metric]:
        journal, servers, now = self.journal, self.rollout.servers, self.supervisor.state
        yield Metric("ticks_total", "Commands sent to the bus.", journal.ticks)
        yield Metric("missed_ticks_total", "Ticks for which the loop woke too late.", journal.missed_ticks)
        yield Metric("late_replies_total", "Decisions with no action in time.", self.pilot.late_replies)
        yield Metric("round_trip_seconds", "From a request to the reply that was used.", journal.round_trips)
        yield Metric("limited_total", "Ticks in which a limit acted.", by_limit(journal.limits), ["limit"])
        yield Metric("faults_total", "Faults, and resets that failed.", journal.faults)
        yield Metric("failovers_total", "Moves to another server.", servers.failovers if servers else 0)
        episodes = {outcome.name.lower(): journal.outcomes[outcome] for outcome in Outcome}
        yield Metric("episodes_total", "Jobs and episodes that have ended.", episodes, ["outcome"])
        yield Metric("out_of_range_total", "Decisions with a joint or goal beyond training.", journal.out_of_range)
        yield Metric("state", "1 for the supervisor's state.", {state: state is now for state in State}, ["state"])
        yield Metric("server_up", "Whether a server answers.", servers.answering if servers else {}, ["server"])
        source = self.rollout.current.source
        info = {(source.name, source.version, source.digest): 1}
        yield Metric("policy_info", "The version in use.", info, ["policy", "version", "digest"])
        yield Metric("rollouts_total", "New versions, taken or refused.", dict(self.rollout.outcomes), ["outcome"])
        yield from expiry(self.credentials)
