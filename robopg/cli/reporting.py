"""The options that servers and their clients share, and a running command's events on standard error."""

import json
import logging
import math
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal

from typer import Exit, Option

from robopg import events
from robopg.cli.output import say
from robopg.errors import RobopgError

Tls = Annotated[Path | None, Option("--tls", metavar="DIR", help="A certificate's folder, from robopg certs.")]
Insecure = Annotated[bool, Option("--insecure", help="Listen off loopback with no TLS.")]
Metrics = Annotated[str | None, Option(metavar="ADDR", help="Give /metrics, /healthz and /readyz over HTTP.")]
LogFormat = Annotated[Literal["text", "json"], Option(help="json: one object a line, on standard error.")]


@contextmanager
def reporting(log_format: str, left_out: Collection[str] = ()) -> Iterator[None]:
    """Text leaves out some events. In JSON, the error that ends the command is an event too."""
    handler, level = _Lines(log_format == "json", left_out), events.LOGGER.level
    events.LOGGER.setLevel(logging.INFO)
    logging.root.addHandler(handler)
    try:
        yield
    except RobopgError as error:
        if log_format == "text":
            raise
        events.event("failed", str(error), logging.ERROR)
        raise Exit(error.exit_status) from error
    finally:
        events.flush()
        logging.root.removeHandler(handler)
        events.LOGGER.setLevel(level)


class _Lines(logging.Handler):
    def __init__(self, as_json: bool, left_out: Collection[str]) -> None:
        super().__init__()
        self._as_json, self._left_out = as_json, left_out

    def handle(self, record: logging.LogRecord) -> bool:
        """Without the handler's lock, for which leaving would wait on a terminal that has stopped reading."""
        self.emit(record)
        return True

    def emit(self, record: logging.LogRecord) -> None:
        name, text = getattr(record, "event", "error"), self.format(record)
        if self._as_json:
            time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
            line = {"time": time, "level": record.levelname.lower(), "event": name, "message": text}
            for key, value in getattr(record, "fields", {}).items():
                line[key] = None if isinstance(value, float) and not math.isfinite(value) else value
            say(json.dumps(line))
        elif name not in self._left_out:
            say(text)
