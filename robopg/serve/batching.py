"""Requests that arrive in one turn of the event loop are answered together, at its end. None waits for company."""

import asyncio
from collections.abc import Callable, Iterator, Sequence

from robopg.serve.served import Outcome
from robopg.wire.rpc.call import Call

Answer = Callable[[Sequence[int], Sequence[list[float]]], Iterator[Outcome]]

LARGEST_BATCH = 64
"""A larger one saves next to nothing for each arm, and makes the first of them wait longer."""


class Batcher:
    def __init__(self) -> None:
        self._waiting: dict[Answer, list[tuple[Call, int, list[float]]]] = {}

    def add(self, answer: Answer, call: Call, sequence: int, row: list[float]) -> None:
        """Requests with the same `answer` share a batch."""
        if not self._waiting:
            asyncio.get_running_loop().call_soon(self._answer_all)
        self._waiting.setdefault(answer, []).append((call, sequence, row))

    def _answer_all(self) -> None:
        waiting, self._waiting = self._waiting, {}
        for answer, requests in waiting.items():
            for first in range(0, len(requests), LARGEST_BATCH):
                _reply(answer, *zip(*requests[first : first + LARGEST_BATCH], strict=True))


def _reply(answer: Answer, calls: Sequence[Call], sequences: Sequence[int], rows: Sequence[list[float]]) -> None:
    try:
        for call, outcome in zip(calls, answer(sequences, rows), strict=True):
            if isinstance(outcome, Exception):
                call.end(outcome)
            else:
                call.reply(outcome.SerializeToString())
    except Exception as error:  # a GPU that is lost, say: no caller may be left waiting
        for call in calls:
            call.end(error)
