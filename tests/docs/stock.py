"""Files that pages take for granted. A block that names one finds it there, unless it writes it."""

import json
import re
import shutil
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.safety import as_source
from robopg.arm import load_arm
from robopg.drive import drive
from robopg.emulate import Lockstep
from robopg.files import write_file
from robopg.wire.certificates import make_certificates
from tests.bringup.person import Person
from tests.bringup.test_lerobot import recorded
from tests.docs.blocks import ROOT, block_with
from tests.importing.models import write_urdf
from tests.logs.made import COMMAND, POSITION, TIME, plain_bag, text
from tests.scripted import write_policy


def policy(path, gain=2.0):
    path.parent.mkdir(parents=True, exist_ok=True)
    return write_policy(path, gain)


def run(path):
    policy(path / "policy.onnx")


def versions(path):
    for version in (1, 2):
        policy(path / f"reach/{version}.onnx", gain=1.0 + version / 4)


@cache
def _log():
    with TemporaryDirectory() as scratch:
        world, seeker = Lockstep("openarm"), policy(Path(scratch, "policy.onnx"))
        return drive("openarm", world.port, policy=seeker, episodes=3, log=scratch, clock=world.clock).log.read_bytes()


def logs(path):
    write_file(path / "earlier.mcap", _log())


def table(path):
    names = [f"{signal}_{joint}" for signal in ("position", "command") for joint in "abc"]
    path.write_text(text(",".join(["time", *names]), [TIME, POSITION, COMMAND]))


def dataset(path):
    """Eleven seconds of an SO-101 as LeRobot logs it, whose joints follow four frames late."""
    frames, names = np.arange(330), [f"{name}.pos" for name in load_arm("so101").joints]
    sent, measured = (20 * np.sin(np.outer(frames - lag, np.linspace(0.02, 0.04, 5))) for lag in (0, 4))
    features = {name: {"names": names} for name in ("action", "observation.state")}
    info = {"codebase_version": "v2.1", "fps": 30, "data_path": "{episode_index}.parquet", "features": features}
    write_file(path / "meta/info.json", json.dumps(info).encode())
    write_file(path / "meta/episodes.jsonl", b'{"episode_index": 0}')
    columns = {"frame_index": frames, "action": sent.tolist(), "observation.state": measured.round(2).tolist()}
    pq.write_table(pa.table(columns), path / "0.parquet")


def so101_policy(path):
    write_policy(path, gain=1.0, contract=as_source(load_arm("so101"), None).contract)


def urdf(path):
    """Its meshes lie in a ROS package beside it."""
    shutil.copy(write_urdf(path.parent), path)


def holding(content):
    return lambda path: path.write_text(content)


def from_page(page, words):
    return lambda path: path.write_text(block_with(page, words).text)


STOCK = {
    **dict.fromkeys(["policy.onnx", "a.onnx", "b.onnx", "c.onnx"], policy),
    **dict.fromkeys(["runs/reach", "runs/new"], run),
    "policies": versions,
    **dict.fromkeys(["logs", "other_logs", "my_dataset"], logs),
    "dataset": dataset,
    **dict.fromkeys(["old.onnx", "new.onnx"], so101_policy),
    "run.csv": table,
    "run.bag": lambda path: plain_bag(path, "bag"),
    "mapping.toml": holding('unit = "rad"'),
    **dict.fromkeys(["my.toml", "mine.toml"], holding('extends = "openarm"')),
    "follower.toml": holding('extends = "so101"'),
    "my_follower.json": lambda path: path.write_text(json.dumps(recorded(Person("so101")))),
    "my_arm.urdf": urdf,
    "run.toml": from_page("docs/training.md", "robopg train run.toml"),
    "sweep.toml": from_page("docs/sweeps.md", "[search]"),
    "certs": lambda path: make_certificates(path, ["a", "b"]),
    "deploy": lambda path: path.symlink_to(ROOT / "deploy"),
}


def provide(code, folder):
    for name, make in STOCK.items():
        named = rf"{re.escape(name)}(?![\w.-])"
        written = re.search(rf"""(--(out|draft|log) |\b(out|log)=["']|mkdir -p ){named}""", code)
        used = re.search(rf"""(?<![\w./-]){named}""", code)
        if used and not written and not (folder / name).exists():
            make(folder / name)
            if name.endswith(".toml"):
                provide((folder / name).read_text(), folder)
