"""A server's metrics, and its answers to probes."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

from robopg.serve.catalogue import Catalogue
from robopg.serve.shelf import Shelf
from robopg.serve.streams import Streams
from robopg.serve.tally import Tally
from robopg.wire.credentials import Credentials
from robopg.wire.metrics import Metric, by_limit, expiry
from robopg.wire.rpc.site import Site
from robopg.wire.rpc.status import Code, Refusal

_STUCK = 5.0


@dataclass(frozen=True)
class Vitals:
    site: Site
    catalogue: Catalogue
    shelf: Shelf
    streams: Streams
    tally: Tally
    credentials: Credentials | None

    def healthy(self) -> bool:
        return self.site.last_beat is None or time.monotonic() - self.site.last_beat < _STUCK

    def ready(self) -> bool:
        return self.site.last_beat is not None and self.healthy() and not self.site.stopping

    def metrics(self) -> Iterator[Metric]:
        return (metric._replace(name=f"robopg_server_{metric.name}") for metric in self._metrics())

    def _metrics(self) -> Iterator[Metric]:
        site, tally, current = self.site, self.tally, self.catalogue.current.values()
        requests = {(policy.name, policy.version): 0 for policy in current} | dict(tally.requests)
        yield Metric("requests_total", "Requests that were answered.", requests, ["policy", "version"])
        errors = {code.name: site.errors[code] for code in Code if code}
        yield Metric("errors_total", "Calls that the server ended with an error.", errors, ["code"])
        yield Metric("request_seconds", "From a decoded request to its reply's leaving.", tally.durations)
        yield Metric("streams", "Open Control streams.", len(self.streams.open))
        yield Metric("max_streams", "The limit on those.", self.streams.most)
        refused = {reason: site.refusals[reason] for reason in Refusal}
        yield Metric("refused_total", "Connections and calls that a guard kept out.", refused, ["reason"])
        yield Metric("limited_total", "Replies in which a limit acted.", by_limit(tally.limits), ["limit"])
        outside = {policy.name: 0 for policy in current} | dict(tally.out_of_range)
        yield Metric("out_of_range_total", "States with a joint or goal beyond training.", outside, ["policy"])
        info = {(policy.name, policy.version, policy.digest): 1 for policy in current}
        yield Metric("policy_info", "Each policy's current version.", info, ["policy", "version", "digest"])
        yield Metric("policy_loads_total", "Files that were loaded or refused.", dict(self.shelf.loads), ["outcome"])
        yield from expiry(self.credentials)
