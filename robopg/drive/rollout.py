"""Taking a server's new version of the policy, or its new limits, between episodes."""

from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

from robopg.drive.checked_policy import CheckedPolicy
from robopg.drive.moves import Barred
from robopg.drive.sources import Source, source_of
from robopg.errors import InputError
from robopg.events import event, warning
from robopg.wire.client import description
from robopg.wire.generated.policy_pb2 import DescribeReply
from robopg.wire.replicas import Replicas


class _Change(NamedTuple):
    offer: DescribeReply | None
    """None if only the limits change."""
    limits: frozenset[str]


class Rollout:
    """The check takes several ticks, so a thread makes it. Only the control loop calls the methods."""

    def __init__(self, source: Source, check: Callable[[Source], CheckedPolicy]) -> None:
        self.current, self._check = check(source), check
        self.outcomes = Counter(taken=0, refused=0)
        self.servers = source.actions if isinstance(source.actions, Replicas) else None
        self._thread = ThreadPoolExecutor(1, "rollout")
        self._change = _Change(None, source.limits)
        self._checking: Future[CheckedPolicy] | None = None
        self._refused: tuple[str, frozenset[str]] | None = None
        """A digest, and the limits under which it was."""

    def waiting(self) -> bool:
        """Whether the next episode must wait for a server to come back."""
        return self.servers is not None and self.servers.regroup()

    def due(self) -> bool:
        if self._checking or not self.servers:
            return self._checking is not None
        offer, limits, source = self.servers.offer(), self.servers.limits, self.current.source
        if offer and (offer.digest == source.digest or (offer.digest, limits) == self._refused):
            offer = None
        self._change = _Change(offer, limits)
        return offer is not None or limits != source.limits

    def take(self) -> CheckedPolicy | None:
        """Call this while one is `due`, with the arm at rest. It gives a change once that has passed its check.

        A version may be refused. Limits may not: those that do not fit are `Barred`.
        """
        assert self.servers
        self._checking = check = self._checking or self._thread.submit(self._checked, *self._change)
        if not check.done():
            return None
        self._checking, (offer, limits) = None, self._change
        about = offer or self.current.source
        fields = {"policy": about.name, "version": about.version, "digest": about.digest}
        if error := check.exception():
            if offer is None:
                raise Barred(f"A server's limits do not fit this arm and its policy. {error}")
            self._refused = offer.digest, limits
            self.outcomes["refused"] += 1
            warning("policy_refused", f"Keeping the policy in use, and not version {offer.version}. {error}", **fields)
            return None
        self.current = check.result()
        self.servers.use(about.digest, self.current.spec.action_size)
        self.outcomes["taken"] += 1
        news = "" if offer else ", under the servers' new limits"
        event("policy_current", f"Driving with {about.name} version {about.version}{news}.", **fields)
        return self.current

    def close(self) -> None:
        self._thread.shutdown()

    def _checked(self, offer: DescribeReply | None, limits: frozenset[str]) -> CheckedPolicy:
        source = self.current.source
        if offer is None:
            return self._check(source._replace(limits=limits))
        checked = self._check(source_of(source.actions, description(offer, "the server"), limits))
        if other := [name for name, duty in checked.duties.items() if duty != self.current.duties[name]]:
            raise InputError(f"It differs in its {' and '.join(other)}, so it needs a new drive.")
        return checked
