"""Requests that arrive in one turn of the event loop are answered together, at its end. None waits for company."""

import asyncio
from collections.abc import Sequence
from time import perf_counter

from robopg.serve.served import ServedPolicy
from robopg.serve.tally import Tally
from robopg.wire.generated.policy_pb2 import ActReply
from robopg.wire.rpc.call import Call
from robopg.wire.rpc.site import Site

LARGEST_BATCH = 64
"""A larger one saves next to nothing for each arm, and makes the first of them wait longer."""
_QUIET = 0.3
"""With no request for this long, no arm is moving, s."""


class Batcher:
    def __init__(self, site: Site, tally: Tally | None) -> None:
        self._site, self._tally = site, tally
        self._waiting: dict[tuple[ServedPolicy, bool], list[tuple[Call, int, list[float], float]]] = {}
        self._latest = -_QUIET

    def add(self, policy: ServedPolicy, is_state: bool, call: Call, sequence: int, row: list[float]) -> None:
        if not self._waiting:
            asyncio.get_running_loop().call_soon(self._answer_all)
        self._latest = now = perf_counter()
        self._waiting.setdefault((policy, is_state), []).append((call, sequence, row, now))

    def busy(self) -> bool:
        return bool(self._site.connections) and perf_counter() - self._latest < _QUIET

    def _answer_all(self) -> None:
        waiting, self._waiting = self._waiting, {}
        for (policy, is_state), requests in waiting.items():
            for first in range(0, len(requests), LARGEST_BATCH):
                self._reply(policy, is_state, *zip(*requests[first : first + LARGEST_BATCH], strict=True))

    def _reply(
        self,
        policy: ServedPolicy,
        is_state: bool,
        calls: Sequence[Call],
        sequences: Sequence[int],
        rows: Sequence[list[float]],
        arrivals: Sequence[float],
    ) -> None:
        try:
            outcomes = (policy.decide if is_state else policy.infer)(sequences, rows)
            for call, outcome, row, arrived in zip(calls, outcomes, rows, arrivals, strict=True):
                if not isinstance(outcome, ActReply):
                    call.end(outcome)
                    continue
                if self._site.stopping:
                    outcome.stopping = True
                call.reply(outcome.SerializeToString())
                if self._tally:  # after the reply has left
                    self._tally.add(policy, row if is_state else None, outcome, perf_counter() - arrived)
        except Exception as error:  # a GPU that is lost, say: no caller may be left waiting
            for call in calls:
                call.end(error)
