"""Long logs of seven joints at 500 Hz. Every value is a full double, so they compress badly."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from mcap.writer import Writer
from mcap_protobuf.schema import register_schema
from pyarrow import csv
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from robopg.arm import load_arm
from robopg.arrays import Floats
from robopg.logs.layout import FORMAT, TOPICS
from robopg.wire.generated.log_pb2 import LogDecision, LogSetup, LogTick

RATE, LAG = 500, 0.03
JOINTS = [f"joint{number}" for number in range(1, 8)]
STATE = "sensor_msgs/msg/JointState"
_START = 1_800_000_000 * 10**9


def blocks(seconds: int, seed: int = 0) -> Iterator[tuple[Floats, dict[str, Floats]]]:
    """Times and signals, a minute at a time."""
    rng, speeds = np.random.default_rng(seed), np.linspace(0.7, 1.9, len(JOINTS))
    for start in range(0, seconds, 60):
        time = np.arange(start * RATE, min(start + 60, seconds) * RATE) / RATE
        angle, (noise, shake) = (time[:, None] - LAG) * speeds, rng.normal(0, 1e-4, (2, len(time), len(JOINTS)))
        measured = {"position": np.sin(angle) + noise, "velocity": speeds * np.cos(angle) + shake}
        yield time, measured | {"torque": np.cos(angle) + noise, "command": np.sin(time[:, None] * speeds)}


def write_drive(path: Path, seconds: int) -> None:
    """As the recorder writes it, with a decision in every tenth tick."""
    arm = load_arm("openarm").model_copy(update={"rate": RATE})
    with path.open("wb") as file:
        writer = Writer(file, chunk_size=2**17, enable_data_crcs=True)
        writer.start()
        keys = {
            kind: writer.register_channel(it, "protobuf", register_schema(writer, kind)) for kind, it in TOPICS.items()
        }

        def add(time: float, message: LogSetup | LogTick | LogDecision) -> None:
            writer.add_message(keys[type(message)], round(time * 1e9), message.SerializeToString(), 0)

        add(0, LogSetup(format=FORMAT, arm=arm.model_dump_json()))
        for times, signals in blocks(seconds):
            more = signals["velocity"] * 1.01, signals["position"] * -1.1, signals["torque"] * 0.9
            rows = zip(times.tolist(), *(values.tolist() for values in (*signals.values(), *more)), strict=True)
            for row, (time, position, velocity, torque, sent, speed, bend, push) in enumerate(rows):
                command, episode = {"position": sent, "velocity": speed, "acceleration": bend}, int(time // 5)
                measured = {"position": position, "velocity": velocity}
                if row % 10 == 0:
                    state = {
                        "measurement": measured,
                        "command": command,
                        "inputs": [{"name": "goal", "value": [episode, 0, 1]}],
                    }
                    add(time, LogDecision(time=time, episode=episode, state=state, action=sent))
                rest = {"torque": torque, "feedforward": push, "limits": [row % 9] * 7, "sequence": row // 10}
                add(time, LogTick(time=time, measured_at=time, command=command, episode=episode, **measured, **rest))
        writer.finish()


def write_table(path: Path, seconds: int, seed: int = 0) -> None:
    def table(time: Floats, signals: dict[str, Floats]) -> pa.Table:
        columns = {f"{joint}_{name}": it[:, at] for name, it in signals.items() for at, joint in enumerate(JOINTS)}
        return pa.table({"time": time, **columns})

    with (csv.CSVWriter if path.suffix == ".csv" else pq.ParquetWriter)(path, table(*next(blocks(1))).schema) as writer:
        for block in blocks(seconds, seed):
            writer.write_table(table(*block))


def write_bag(path: Path, seconds: int, seed: int = 0) -> None:
    """States and commands, both at the full rate. The suffix is the kind: .bag, or .db3 or .ros2 for a ROS 2 folder."""
    old = path.suffix == ".bag"
    store = get_typestore(Stores.ROS1_NOETIC if old else Stores.ROS2_HUMBLE)
    state, header, stamp = (store.types[it] for it in (STATE, "std_msgs/msg/Header", "builtin_interfaces/msg/Time"))
    storage = rosbag2.StoragePlugin.SQLITE3 if path.suffix == ".db3" else rosbag2.StoragePlugin.MCAP
    serialize, none = store.serialize_ros1 if old else store.serialize_cdr, np.empty(0)
    with rosbag1.Writer(path) if old else rosbag2.Writer(path, version=9, storage_plugin=storage) as writer:
        topics = [
            writer.add_connection(topic, STATE, typestore=store) for topic in ("/joint_states", "/joint_commands")
        ]
        for times, signals in blocks(seconds, seed):
            for time, *measured, sent in zip(times.tolist(), *signals.values(), strict=True):
                now = _START + round(time * 1e9)
                head = header(*[0] * old, stamp(*divmod(now, 10**9)), "")
                for topic, values in zip(topics, (measured, (sent, none, none)), strict=True):
                    writer.write(topic, now, serialize(state(head, JOINTS, *values), STATE))
