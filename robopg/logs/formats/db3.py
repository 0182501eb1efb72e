"""The messages of a ROS 2 bag in SQLite, with those that a crash left in its write-ahead log."""

import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

from robopg.errors import InputError
from robopg.logs.batch import Batch, Channel, batch_of
from robopg.logs.unpacking import damaged
from robopg.meter import Meter

_ROWS = 8192


class Db3File:
    def __init__(self, path: Path, scratch: Path, wanted: Callable[[Channel], bool], progress: Meter) -> None:
        with path.open("rb") as file:
            header, size = file.read(100), path.stat().st_size
        page = int.from_bytes(header[16:18], "big")
        page = page if page >= 512 else 2**16
        journals = [it for end in ("-wal", "-journal") if (it := Path(f"{path}{end}")).is_file() and it.stat().st_size]
        self.finished = not journals and size >= max(page * int.from_bytes(header[28:32], "big"), page)
        self.channels: dict[int, Channel] = {}
        self._size, self._progress = size, progress
        self._address, self._wanted = f"{path.resolve().as_uri()}?immutable=1", wanted
        if not self.finished:  # SQLite recovers by writing, so it gets a copy, of whole pages
            for original in (path, *journals):
                shutil.copyfile(original, scratch / f"copy{original.name.removeprefix(path.name)}")
            with (scratch / "copy").open("r+b") as copy:
                copy.truncate(size - size % page)
            self._address = (scratch / "copy").resolve().as_uri()

    def batches(self) -> Iterator[Batch]:
        rows: list[tuple[int, int, bytes]] = []
        try:
            with closing(sqlite3.connect(self._address, uri=True)) as database:
                found, read = database.execute(self._query(database)), 0
                while True:
                    rows.extend(islice(found, _ROWS))  # which keeps the rows before an error
                    if len(rows) < _ROWS:
                        break
                    yield (batch := batch_of(*zip(*rows, strict=True)))
                    rows.clear()
                    self._progress((read := read + len(batch.data)) / self._size)
        except sqlite3.Error as error:
            if self.finished:
                raise damaged() from error
        if rows:
            yield batch_of(*zip(*rows, strict=True))

    def _query(self, database: sqlite3.Connection) -> str:
        database.execute("PRAGMA writable_schema = ON")  # or a file shorter than its header says is refused whole
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
        if self.finished and not tables >= {"topics", "messages"}:
            raise InputError("it is an SQLite file, but no ROS 2 bag.")
        definitions = {}
        if "message_definitions" in tables:
            query = "SELECT topic_type, encoded_message_definition, encoding FROM message_definitions"
            definitions = {kind: (str(text).encode(), language) for kind, text, language in database.execute(query)}
        for key, topic, kind, encoding in database.execute("SELECT id, name, type, serialization_format FROM topics"):
            self.channels[int(key)] = Channel(str(topic), str(kind), encoding, *definitions.get(kind, (b"", "")))
        keys = ",".join(str(key) for key, channel in self.channels.items() if self._wanted(channel))
        whole = "typeof(data) = 'blob' AND typeof(timestamp) = 'integer'"
        return f"SELECT topic_id, timestamp, data FROM messages NOT INDEXED WHERE topic_id IN ({keys}) AND {whole}"
