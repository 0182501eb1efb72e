"""Taking a server's new version of the policy, between episodes."""

from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from robopg.drive.fitting import Fitting
from robopg.drive.sources import Source, source_of
from robopg.events import event, warning
from robopg.wire.client import description
from robopg.wire.generated.policy_pb2 import DescribeReply
from robopg.wire.replicas import Replicas


class Rollout:
    """The check takes several ticks, so a thread makes it. Only the control loop calls the methods."""

    def __init__(self, source: Source, fit: Callable[[Source], Fitting]) -> None:
        self.current, self._fit = fit(source), fit
        self.outcomes = Counter(taken=0, refused=0)
        self.servers = source.actions if isinstance(source.actions, Replicas) else None
        self._thread = ThreadPoolExecutor(1, "rollout")
        self._checking: tuple[DescribeReply, Future[Fitting]] | None = None
        self._seen: DescribeReply | None = None
        self._settled = source.digest, source.limits.model_dump_json() if source.limits else ""
        """The digest and the server's limits that were last taken or refused."""
        self._taken = self._settled

    def waiting(self) -> bool:
        """Whether the next episode must wait for a server to come back."""
        return self.servers is not None and self.servers.regroup()

    def due(self) -> bool:
        if self._checking:
            return True
        self._seen = self.servers.offer() if self.servers else None
        return self._seen is not None and _identity(self._seen) not in (self._taken, self._settled)

    def take(self) -> Fitting | None:
        """While one is `due`, with the arm at rest. None until it is checked; if it is refused, the current one."""
        assert self.servers
        if self._checking is None:
            assert self._seen
            self._checking = self._seen, self._thread.submit(self._checked, self._seen)
        offer, check = self._checking
        if not check.done():
            return None
        self._checking, self._settled = None, _identity(offer)
        fields = {"policy": offer.name, "version": offer.version, "digest": offer.digest}
        if error := check.exception():
            self.outcomes["refused"] += 1
            warning("policy_refused", f"Keeping the policy in use, and not version {offer.version}. {error}", **fields)
        else:
            self.current, self._taken = check.result(), self._settled
            self.servers.use(offer.digest)
            self.outcomes["taken"] += 1
            event("policy_current", f"Driving with {offer.name} version {offer.version}.", **fields)
        return self.current

    def close(self) -> None:
        self._thread.shutdown()

    def _checked(self, offer: DescribeReply) -> Fitting:
        return self._fit(source_of(self.current.source.actions, description(offer, "the server")))


def _identity(offer: DescribeReply) -> tuple[str, str]:
    return offer.digest, offer.arm_json
