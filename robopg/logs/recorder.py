"""Recording a drive without ever making it wait for the disk."""

from collections.abc import Callable
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread
from time import monotonic, sleep
from typing import Self

import numpy as np
from google.protobuf.message import Message

from robopg import __version__
from robopg.arm import Arm
from robopg.arrays import Flags, Floats, Singles
from robopg.clock import Clock
from robopg.control.state import ArmState, Command
from robopg.logs.layout import FORMAT
from robopg.logs.writer import LogWriter
from robopg.policy import Contract
from robopg.wire.generated.log_pb2 import LogDecision, LogEpisode, LogEvent, LogSetup, LogTick
from robopg.wire.state import command_fields, state_fields

BACKLOG = 8192
"""The most messages that wait for the disk: half a minute of a 200 Hz bus."""

_FLUSH_PERIOD = 1.0
_CLOSING_TIME = 30.0
# Python lets a busy thread keep the GIL for 5 ms, a whole tick. So a backlog is written in slices, with pauses.
_SLICE, _PAUSE = 5e-4, 1e-4


class Recorder:
    """A new log in `folder`. Times are `clock`'s.

    The methods only queue, and a thread does the rest, so arrays must not change once they are passed in.
    """

    def __init__(self, folder: str | Path, *, arm: Arm, contract: Contract, digest: str, clock: Clock) -> None:
        self._folder = Path(folder)
        self._writer = LogWriter(self._folder, _setup_message(clock.now(), arm, contract, digest))
        self.path = self._writer.path
        self.problem: str | None = None
        """Why the log is not complete. It is final once the recorder is closed."""
        self._digest, self._clock = digest, clock
        self._queue: SimpleQueue[tuple[float, Callable[[], Message]] | None] = SimpleQueue()
        self._thread = Thread(target=self._run, name="recorder", daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if problem := self.problem:  # past the bound, so that a log with a gap always says so
            now = self._clock.now()
            self._queue.put((now, lambda: _event_message(now, "recorder", problem)))
        self._queue.put(None)
        self._thread.join(_CLOSING_TIME)
        if self._thread.is_alive():
            self.problem = f"The end of {self.path} is missing: the disk did not take it in {_CLOSING_TIME:g} s."

    def start_file(self, time: float, *, arm: Arm, contract: Contract, digest: str) -> None:
        """Finish this file and go on in another, which becomes `path`."""
        self._digest = digest
        self._queue.put((time, lambda: _setup_message(time, arm, contract, digest)))

    def tick(
        self,
        time: float,
        *,
        measured_at: float,
        position: Floats,
        velocity: Floats,
        torque: Floats,
        command: Command,
        feedforward: Floats,
        limits: Flags,
        episode: int,
        sequence: int,
        missed: int,
    ) -> None:
        """One bus tick, as `Ticks` describes it. Arrays are (joints,), and `command` is a batch of one."""
        self._put(
            time,
            lambda: LogTick(
                time=time,
                measured_at=measured_at,
                position=position.tolist(),
                velocity=velocity.tolist(),
                torque=torque.tolist(),
                command=command_fields(command),
                feedforward=feedforward.tolist(),
                limits=limits.tolist(),
                episode=episode,
                sequence=sequence,
                missed=missed,
            ),
        )

    def decision(
        self,
        time: float,
        *,
        sequence: int,
        episode: int,
        state: ArmState,
        action: Singles | None,
        latency: float | None,
    ) -> None:
        """One request, a batch of one. `action` and `latency` are None if no reply came in time."""
        digest = self._digest
        self._put(
            time,
            lambda: LogDecision(
                time=time,
                sequence=sequence,
                episode=episode,
                state=state_fields(state),
                action=None if action is None else action.ravel().tolist(),
                latency=latency,
                digest=digest,
            ),
        )

    def episode(self, index: int, *, start: float, end: float, goal: Floats, distance: float, outcome: str) -> None:
        self._put(
            end,
            lambda: LogEpisode(
                index=index, start=start, end=end, goal=np.ravel(goal).tolist(), distance=distance, outcome=outcome
            ),
        )

    def event(self, time: float, state: str, text: str) -> None:
        self._put(time, lambda: _event_message(time, state, text))

    def _put(self, time: float, build: Callable[[], Message]) -> None:
        if self._queue.qsize() < BACKLOG:
            self._queue.put((time, build))
        elif self.problem is None:
            self.problem = f"{self.path} has a gap: the disk fell {BACKLOG} messages behind."

    def _run(self) -> None:
        try:
            self._drain()
            self._writer.finish()
        except Exception as error:  # whatever it is, the driver must hear of it
            cause = error.strerror if isinstance(error, OSError) else repr(error)
            self.problem = f"Cannot write {self.path}: {cause}."
        finally:
            self._writer.close()

    def _drain(self) -> None:
        flushed = rested = monotonic()
        while True:
            idle, urgent = self._queue.empty(), False
            try:
                entry = self._queue.get(timeout=_FLUSH_PERIOD / 10)
            except Empty:
                pass
            else:
                if entry is None:
                    return
                time, build = entry
                message = build()
                if isinstance(message, LogSetup):
                    self._writer.finish()
                    self._writer.close()
                    self._writer = LogWriter(self._folder, message)
                    self.path = self._writer.path
                else:
                    self._writer.add(time, message)
                urgent = isinstance(message, LogEpisode | LogEvent)
            if urgent or monotonic() - flushed > _FLUSH_PERIOD:
                flushed = monotonic()
                self._writer.flush()
            if idle:
                rested = monotonic()
            elif monotonic() - rested > _SLICE:
                sleep(_PAUSE)
                rested = monotonic()


def _setup_message(time: float, arm: Arm, contract: Contract, digest: str) -> LogSetup:
    described = {"arm": arm.model_dump_json(), "contract": contract.model_dump_json()}
    return LogSetup(format=FORMAT, time=time, robopg=__version__, digest=digest, **described)


def _event_message(time: float, state: str, text: str) -> LogEvent:
    # A fault may quote a path that is not UTF-8, which protobuf refuses.
    return LogEvent(time=time, state=state, text=text.encode(errors="backslashreplace").decode())
