"""Time and peak memory of `robopg inspect` on long logs, and a bag beside a plain rosbags loop.

The files go to TMPDIR one at a time. Ten hours take up to 11 GB there, about 8 GB of memory, and many minutes to write.
"""

import json
import subprocess
import sys
from collections import defaultdict
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
from rosbags.highlevel import AnyReader

from benchmarks.logs.files import LAG, RATE, write_bag, write_drive, write_table
from benchmarks.results import Row, interleaved, main_of_parts
from robopg.logs import read_recordings

_KINDS = {
    "our MCAP": ("log.mcap", write_drive),
    "Parquet": ("log.parquet", write_table),
    "CSV": ("log.csv", write_table),
    "ROS 2 bag": ("log.ros2", write_bag),
}
_CHILD = """
import atexit, sys
from benchmarks.resident import resident
from robopg.cli import main
atexit.register(lambda: print(resident("self", "VmHWM"), file=sys.stderr))
main()
"""


def inspected(path: Path, seconds: int) -> tuple[float, float]:
    """The whole command's seconds and MB, start-up included."""
    start, command = perf_counter(), [sys.executable, "-c", _CHILD, "inspect", path, "--unit", "rad", "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    took, result = perf_counter() - start, json.loads(done.stdout)
    assert result["rows"] == seconds * RATE
    assert abs(result["lag_s"] - LAG) < 1e-3
    return took, float(done.stderr.split()[-1])


def long_logs(lengths: tuple[int, ...], quick: bool) -> dict[str, Row]:
    rows = {}
    for kind, (name, write) in _KINDS.items():
        times = []
        for hours in lengths:
            seconds = hours * (2 if quick else 3600)
            with TemporaryDirectory() as folder:
                print(f"Writing {seconds} s as {kind}", file=sys.stderr)
                write(Path(folder, name), seconds)
                took, memory = zip(
                    *(inspected(Path(folder, name), seconds) for _ in range(1 if quick else 3)), strict=True
                )
            times.append(took)
            aim = ([10.0], "the aim") if hours == 1 else ([hours * it for it in times[0]], f"{hours} × one hour")
            rows[f"{kind}, {hours} h"] = Row(took, *aim, "s", 1)
            rows[f"{kind}, {hours} h, memory"] = Row(memory, [1000.0 * hours], "1 GB an hour", "MB", 1)
    return rows


def plain_loop(path: Path) -> dict[str, np.ndarray]:
    rows = defaultdict(list)
    with AnyReader([path]) as reader:
        for connection, _, data in reader.messages():
            rows[connection.topic].append(reader.deserialize(data, connection.msgtype).position)
    return {topic: np.array(values) for topic, values in rows.items()}


def bags(quick: bool) -> dict[str, Row]:
    rows = {}
    for kind, suffix in (("ROS 1 bag", ".bag"), ("ROS 2 db3", ".db3"), ("ROS 2 MCAP", ".ros2")):
        with TemporaryDirectory() as folder:
            write_bag(path := Path(folder, f"log{suffix}"), seconds := 4 if quick else 120)
            (ours,) = read_recordings(path)
            assert np.array_equal(ours.runs[0].position.value, plain_loop(path)["/joint_states"])
            times = defaultdict(list)
            for read in interleaved([read_recordings, plain_loop], 1 if quick else 5):
                start = perf_counter()
                read(path)
                times[read].append(perf_counter() - start)
        rows[f"{kind}, {seconds} s, read"] = Row(times[read_recordings], times[plain_loop], "rosbags loop", "s", 2)
    return rows


if __name__ == "__main__":
    main_of_parts({"bags": bags, "hour": partial(long_logs, (1,)), "ten-hours": partial(long_logs, (1, 10))}, __doc__)
