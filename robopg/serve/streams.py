"""The open Control streams, and the versions that they hold."""

import time

from robopg.events import event
from robopg.serve.catalogue import Catalogue
from robopg.serve.served import ServedPolicy
from robopg.wire.rpc.call import Call
from robopg.wire.rpc.site import Site
from robopg.wire.rpc.status import Code, Refusal, Status


class Stream:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self.opened, self.requests = time.monotonic(), 0
        self.latest: ServedPolicy | None = None
        self._held: dict[str, ServedPolicy] = {}
        """By the name or digest that was asked for: one version of each policy."""

    def policy(self, key: str) -> ServedPolicy:
        """The same key gives the same version for as long as the stream lasts."""
        self.requests += 1
        self.latest = policy = self._held.get(key) or self._take(key)
        return policy

    def close(self) -> None:
        for policy in self._held.values():
            policy.streams -= 1

    def _take(self, key: str) -> ServedPolicy:
        policy = self._catalogue.find(key)
        for other in [other for other, held in self._held.items() if held.name == policy.name]:
            self._held.pop(other).streams -= 1
        self._held[key] = policy
        policy.streams += 1
        return policy


class Streams:
    def __init__(self, catalogue: Catalogue, site: Site, most: int) -> None:
        self._catalogue, self._site, self.most = catalogue, site, most
        self.open: dict[Call, Stream] = {}

    def begin(self, call: Call) -> None:
        refuse_if_stopping(self._site)
        if len(self.open) >= self.most:
            raise Status(Code.RESOURCE_EXHAUSTED, f"The server is full, with {self.most} streams.", Refusal.STREAMS)
        self.open[call] = Stream(self._catalogue)
        call.when_over.append(lambda: self._end(call))
        address, name, _ = call.peer
        event("stream_opened", f"A stream opened from {address} {name}".rstrip(), client=address, certificate=name)

    def _end(self, call: Call) -> None:
        stream, (address, name, _) = self.open.pop(call), call.peer
        stream.close()
        text = f"The stream from {address} closed after {stream.requests} requests."
        event("stream_closed", text, client=address, certificate=name, requests=stream.requests)


def refuse_if_stopping(site: Site) -> None:
    if site.stopping:
        raise Status(Code.UNAVAILABLE, "The server is stopping.", Refusal.STOPPING)
