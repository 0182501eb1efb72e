"""The policies in memory, by name and by digest. The curator's thread fills it, and the event loop reads it."""

import time
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from robopg.serve.served import ServedPolicy
from robopg.wire.rpc.status import Code, Status


class Entry(NamedTuple):
    """A version, as `PolicyVersion` in admin.proto describes it."""

    name: str
    version: str
    digest: str
    state: str
    problem: str = ""
    served: ServedPolicy | None = None


class Catalogue:
    def __init__(self) -> None:
        self.current: Mapping[str, ServedPolicy] = {}
        """By name. It is replaced, never changed."""
        self.entries: list[Entry] = []
        self.in_memory: set[tuple[str, str]] = set()
        """Each name and version. It too is replaced."""
        self.wanted: set[str] = set()
        """Digests that were asked for, and are only on the disk."""
        self._keys: dict[str, ServedPolicy | None] = {}

    def publish(self, current: Mapping[str, ServedPolicy], entries: Iterable[Entry], complete: bool) -> None:
        """A lone policy needs no name, if `current` is `complete`."""
        self.entries = list(entries)
        self.in_memory = {(each.name, each.version) for each in self.entries if each.served}
        keys: dict[str, ServedPolicy | None] = {each.digest: None for each in self.entries if each.state == "stored"}
        keys.pop("", None)
        keys |= {each.digest: each.served for each in self.entries if each.served}
        keys |= {**current, **{policy.digest: policy for policy in current.values()}}
        if complete and len(current) == 1:
            (keys[""],) = current.values()
        self._keys = keys
        if current != self.current:
            self.current = current

    def find(self, key: str) -> ServedPolicy:
        keys = self._keys
        if policy := keys.get(key):
            policy.needed_at = time.monotonic()
            return policy
        if key in keys:
            self.wanted.add(key)
            raise Status(Code.UNAVAILABLE, "That version is being loaded.")
        cause = f"No policy has the name or digest {key!r:.80}" if key else "Name one of the policies"
        raise Status(Code.NOT_FOUND, f"{cause}; there are: {', '.join(sorted(self.current)):.400}.")
