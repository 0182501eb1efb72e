"""Protobuf messages into a new MCAP file."""

import os
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from google.protobuf.message import Message
from mcap.writer import Writer
from mcap_protobuf.schema import register_schema

from robopg.errors import InputError
from robopg.logs.layout import SUFFIX, TOPICS
from robopg.wire.generated.log_pb2 import LogSetup


class LogWriter:
    """Every method may wait for the disk, and raise `OSError`."""

    def __init__(self, folder: Path, setup: LogSetup) -> None:
        """Returns once `setup` is on the disk."""
        self.path = folder / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}{SUFFIX}"
        self._origin, self._unix_origin = setup.time, time.time_ns()
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._file = self.path.open("xb")
        except OSError as error:
            raise InputError(f"Cannot write a log in {folder}: {error.strerror}.") from error
        # Small chunks, because the index of each is built in one go, with the GIL held.
        self._mcap = Writer(self._file, chunk_size=2**17, enable_data_crcs=True)
        try:
            self._mcap.start()
            self._channels = {
                kind: self._mcap.register_channel(topic, "protobuf", register_schema(self._mcap, kind))
                for kind, topic in TOPICS.items()
            }
            self.add(setup.time, setup)
            self.flush()
        except OSError as error:
            self.close()
            self.path.unlink()
            raise InputError(f"Cannot write a log in {folder}: {error.strerror}.") from error

    def add(self, moment: float, message: Message) -> None:
        stamp = self._unix_origin + round((moment - self._origin) * 1e9)
        self._mcap.add_message(self._channels[type(message)], stamp, message.SerializeToString(), stamp)

    def flush(self) -> None:
        self._mcap.flush()
        os.fsync(self._file.fileno())

    def finish(self) -> None:
        """Add the index and the footer."""
        self._mcap.finish()
        self.flush()

    def close(self) -> None:
        with suppress(OSError):  # closing repeats a write that has failed, and has been reported
            self._file.close()
