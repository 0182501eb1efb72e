"""What a server or a driver has to tell, as records of the logger `robopg.events`.

Each has an `event` and its `fields`. A thread hands them over, so that no slow handler holds up a tick or a reply.
"""

import logging
import queue
import threading
from contextlib import suppress

LOGGER = logging.getLogger(__name__)
LOGGER.addHandler(logging.NullHandler())

_waiting: queue.Queue[logging.LogRecord | threading.Event] = queue.Queue(4096)
_started = threading.Lock()


def event(name: str, text: str, level: int = logging.INFO, /, **fields: object) -> None:
    """It never waits. If thousands are unwritten, it is dropped."""
    if LOGGER.isEnabledFor(level):
        extra = {"event": name, "fields": fields}
        _put(LOGGER.makeRecord(LOGGER.name, level, "", 0, text, (), None, extra=extra))


def warning(name: str, text: str, /, **fields: object) -> None:
    event(name, text, logging.WARNING, **fields)


def flush() -> None:
    """Wait until all is written, for a second at most."""
    _put(written := threading.Event())
    written.wait(1.0)


def printable(text: object) -> str:
    """File names and messages from elsewhere must not steer a terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in str(text))


def _put(item: logging.LogRecord | threading.Event) -> None:
    if _started.acquire(blocking=False):
        threading.Thread(target=_hand_over, name="events", daemon=True).start()
    with suppress(queue.Full):
        _waiting.put_nowait(item)


def _hand_over() -> None:
    while True:
        item = _waiting.get()
        if isinstance(item, threading.Event):
            item.set()
        else:
            LOGGER.handle(item)
