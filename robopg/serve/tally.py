"""The counts of a server's answers. They are kept only where there are metrics to give."""

from collections import Counter
from functools import reduce
from operator import or_

from robopg.serve.served import ServedPolicy
from robopg.wire.generated.policy_pb2 import ActReply
from robopg.wire.metrics import Durations

_LOT = 32
"""Counted together, while the code is in the processor's cache, replies take a fraction of the time."""


class Tally:
    def __init__(self) -> None:
        self.requests: Counter[tuple[str, str]] = Counter()
        self.out_of_range: Counter[str] = Counter()
        self.limits: Counter[int] = Counter()
        self.durations = Durations()
        self._uncounted: list[tuple[ServedPolicy, list[float] | None, ActReply, float]] = []

    def add(self, policy: ServedPolicy, state: list[float] | None, reply: ActReply, seconds: float) -> None:
        self._uncounted.append((policy, state, reply, seconds))
        if len(self._uncounted) >= _LOT:
            self.count()

    def count(self) -> None:
        for policy, state, reply, seconds in self._uncounted:
            self.requests[policy.name, policy.version] += 1
            self.durations.add(seconds)
            if state:
                self.limits[reduce(or_, reply.limits[:])] += 1
                if policy.out_of_range(state):
                    self.out_of_range[policy.name] += 1
        self._uncounted.clear()

    def keep_only(self, versions: set[tuple[str, str]]) -> None:
        """Prometheus keeps a series for each label, and a server that runs for months meets versions without end."""
        self.count()
        for gone in self.requests.keys() - versions:
            del self.requests[gone]
        for name in self.out_of_range.keys() - {name for name, _ in versions}:
            del self.out_of_range[name]
