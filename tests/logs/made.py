"""Small logs with known values, written by other people's libraries."""

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from robopg.logs import LogMapping, read_recordings

ROWS = 200
TIME = np.arange(ROWS) / 100
COMMAND = np.sin(TIME[:, None] * [2.0, 3.1, 4.3] + [0.1, 0.5, 1.0]).round(6)
POSITION = np.sin((TIME[:, None] - 0.035) * [2.0, 3.1, 4.3] + [0.1, 0.5, 1.0]).round(6)
NAMES = ["pan", "lift", "a/long_name"]
START = 1_700_000_000 * 10**9
STATE = "sensor_msgs/msg/JointState"


def read(path, **mapping):
    (recording,) = read_recordings(path, LogMapping.parse(mapping, "test"))
    return recording


def text(header, columns, delimiter=","):
    rows = (delimiter.join(f"{value:.6f}" for value in row) for row in np.column_stack(columns))
    return "\n".join([header, *rows, ""] if header else [*rows, ""])


def written(path, content):
    path.parent.mkdir(exist_ok=True, parents=True)
    path.write_text(content, encoding="utf-8", newline="")
    return path


class Bag:
    """`kind` is bag, bz2 or lz4 for ROS 1; db3, mcap, or zstd-MODE for a ROS 2 folder."""

    def __init__(self, path, kind, definitions=None):
        self.old = kind in ("bag", "bz2", "lz4")
        self.store = get_typestore(Stores.ROS1_NOETIC if self.old else Stores.ROS2_HUMBLE)
        for name, definition in (definitions or {}).items():
            self.store.register(get_types_from_msg(definition, name))
        self.path, self.connections = path, {}
        if self.old:
            self.writer = rosbag1.Writer(path)
            self.writer.chunk_threshold = 8000
            if kind != "bag":
                self.writer.set_compression(rosbag1.Writer.CompressionFormat[kind.upper()])
        else:
            storage = rosbag2.StoragePlugin.MCAP if kind in ("mcap", "zstd-storage") else rosbag2.StoragePlugin.SQLITE3
            self.writer = rosbag2.Writer(path, version=9, storage_plugin=storage)
            if kind.startswith("zstd"):
                self.writer.set_compression(rosbag2.CompressionMode[kind[5:].upper()], rosbag2.CompressionFormat.ZSTD)

    def __enter__(self):
        self.writer.open()
        return self

    def __exit__(self, *_):
        self.writer.close()

    def new(self, kind, *fields):
        return self.store.types[kind.replace("/", "/msg/")](*fields)

    def header(self, time):
        stamp = self.new("builtin_interfaces/Time", *divmod(0 if time is None else START + round(time * 1e9), 10**9))
        return self.new("std_msgs/Header", *[0] * self.old, stamp, "base")

    def state(self, time, names, position):
        return self.new("sensor_msgs/JointState", self.header(time), list(names), np.array(position), *np.empty((2, 0)))

    def write(self, topic, time, message, publisher=None):
        key, kind = (topic, publisher if self.old else None), message.__msgtype__
        if key not in self.connections:
            own = {"callerid": publisher} if self.old else {}
            self.connections[key] = self.writer.add_connection(topic, kind, typestore=self.store, **own)
        serialize = self.store.serialize_ros1 if self.old else self.store.serialize_cdr
        self.writer.write(self.connections[key], START + round(time * 1e9) + 1_000_000, serialize(message, kind))


def plain_bag(path, kind):
    with Bag(path, kind) as bag:
        for time, position, command in zip(TIME, POSITION, COMMAND, strict=True):
            bag.write("/joint_states", time, bag.state(time, NAMES, position))
            bag.write("/joint_commands", time + 0.002, bag.state(time + 0.002, NAMES, command))
    return path
