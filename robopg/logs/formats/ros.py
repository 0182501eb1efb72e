"""ROS bags as a sheet for each topic. Columns are named as PlotJuggler names them: `/topic/joint/position`."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from mcap.writer import MCAP0_MAGIC

from robopg.errors import InputError
from robopg.logs.batch import Batch, Channel, Store, batch_of
from robopg.logs.container import McapFile
from robopg.logs.formats.db3 import Db3File
from robopg.logs.formats.ros1 import Ros1File
from robopg.logs.formats.ros_messages import Decoder, LayoutError, Leaf
from robopg.logs.formats.ros_types import full_name, layouts
from robopg.logs.mapping import LogMapping
from robopg.logs.sheet import Contents, Sheet
from robopg.logs.unpacking import ZSTD_MAGIC, Allowance
from robopg.meter import Meter, parts

_JOINT_TYPES = ("/JointState", "/JointTrajectoryControllerState")
_STAMP = {"header/stamp/sec": 10**9, "header/stamp/nanosec": 1}
_FORMATS = {Ros1File: "ROS 1 bag", Db3File: "ROS 2 db3", McapFile: "ROS MCAP"}


class _Topic:
    def __init__(self, name: str) -> None:
        self._name, self._store, self._rows = name, Store(), 0
        self._received, self._stamps = list[np.ndarray](), list[np.ndarray]()

    def add(self, batch: Batch, leaves: list[Leaf], allowance: Allowance) -> None:
        count, stamps = len(batch.time), np.zeros_like(batch.time)
        columns = defaultdict[str, list[Leaf]](list)
        for leaf in leaves:
            if leaf.path in _STAMP:
                stamps += leaf.values.astype(np.int64) * _STAMP[leaf.path]
            elif "header/" not in leaf.path:
                columns[f"{self._name}/{leaf.owner}{leaf.path}"].append(leaf)
        for name in (*columns, *(name for name in self._store.names() if name not in columns)):
            earlier = self._rows - self._store.size(name)  # before a new column's first sample
            allowance.spend(8 * (earlier + count))
            values = np.full(earlier + count, np.nan)
            for leaf in columns.get(name, ()):
                values[earlier:][leaf.rows if len(leaf.rows) < count else slice(None)] = leaf.values
            self._store.add(name, values)
        self._rows += count
        self._received.append(batch.time.copy())
        self._stamps.append(stamps)

    def sheet(self) -> Sheet:
        received, stamps = np.concatenate(self._received), np.concatenate(self._stamps)
        columns = {name: self._store[name] for name in self._store.names()}
        return Sheet(columns, topic=self._name, received=received, stamps=stamps if stamps.any() else None)


def read_bag(files: list[Path], mapping: LogMapping, progress: Meter) -> Contents:
    """Joint and controller states are decoded, and whatever else the mapping names."""
    places = [source.columns or "" for source in mapping.sources().values()]
    asked = [
        text for place in (*places, mapping.episode or "") for text in ([place] if isinstance(place, str) else place)
    ]

    def wanted(channel: Channel) -> bool:
        named = any(f"{text}/".startswith(f"{channel.topic}/") for text in asked)
        return channel.encoding in ("cdr", "ros1") and (named or channel.type.endswith(_JOINT_TYPES))

    contents, topics, others = Contents("", []), dict[str, _Topic](), dict[str, Channel]()
    for path, share in zip(files, parts(progress, [1] * len(files)), strict=True):
        allowance = Allowance(path)
        with _opened(path, allowance, wanted, share) as file:
            for batch in file.batches():
                for channel, own in _by_channel(batch, file.channels, wanted, allowance):
                    topics.setdefault(channel.topic, _Topic(channel.topic)).add(own, _leaves(own, channel), allowance)
            contents.format = _FORMATS[type(file)]
            contents.cut_short |= not file.finished
            others |= {channel.topic: channel for channel in file.channels.values()}
    if contents.cut_short and not topics:
        raise InputError("it was cut short before its first joint state.")
    contents.sheets = [topic.sheet() for topic in topics.values()]
    contents.unread = [name for name in others if name not in topics]
    if foreign := sorted({channel.encoding for channel in others.values()} - {"cdr", "ros1"}):
        contents.notes.append(f"Messages in {' and '.join(foreign)} were left out: only ROS's are read.")
        if not topics:
            raise InputError(f"its messages are in {' and '.join(foreign)}, and neither ROS's nor robopg's.")
    return contents


@contextmanager
def _opened(
    path: Path, allowance: Allowance, wanted: Callable[[Channel], bool], progress: Meter
) -> Iterator[Ros1File | Db3File | McapFile]:
    with TemporaryDirectory() as scratch, path.open("rb") as file:
        start = file.peek(16)
        if start.startswith(ZSTD_MAGIC) and path.name != "unpacked":
            with (plain := Path(scratch, "unpacked")).open("wb") as copy:
                copy.writelines(allowance.pieces(file, "zstd"))
            with _opened(plain, allowance, wanted, progress) as unpacked:
                yield unpacked
        elif start.startswith(MCAP0_MAGIC):
            yield McapFile(file, path, progress)
        elif start.startswith(b"#ROSBAG"):
            yield Ros1File(file, path, progress)
        elif start.startswith(b"SQLite") or len(start) < 16:  # a crash may leave a bag's last part empty
            yield Db3File(path, Path(scratch), wanted, progress)
        else:
            raise InputError("it is no ROS bag.")


def _by_channel(
    batch: Batch, channels: dict[int, Channel], wanted: Callable[[Channel], bool], allowance: Allowance
) -> Iterator[tuple[Channel, Batch]]:
    """Publishers of one type on one topic are taken together."""
    keys = defaultdict(list)
    for key, channel in channels.items():
        if wanted(channel):
            keys[channel.topic, channel.type].append(key)
    for alike in keys.values():
        if len((own := batch.only(np.isin(batch.channel, alike))).time):
            if channels[alike[0]].encoding == "cdr" and own.data.startswith(ZSTD_MAGIC, own.start[0]):
                own = batch_of(own.channel, own.time, [allowance.unpacked(data, "zstd") for data in own.messages()])
            yield channels[alike[0]], own


def _leaves(batch: Batch, channel: Channel) -> list[Leaf]:
    for types in layouts(channel):
        try:
            return Decoder(batch, types, channel.encoding == "cdr").decode(full_name(channel))
        except (LayoutError, IndexError, KeyError, TypeError):
            continue
    raise InputError(f"the messages on {channel.topic} cannot be decoded as {channel.type}.")
