"""A file from a later release says to upgrade, whatever else is in it."""

import json
from itertools import islice

import onnx
import pytest
import tomlkit
from mcap.reader import make_reader
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from robopg.arm import load_arm
from robopg.errors import InputError
from robopg.learn import export, train
from robopg.logs import read_log
from robopg.offline import inspect, replay
from robopg.policy import Policy
from robopg.policy.checksum import sealed
from robopg.settings import merged, read_toml
from robopg.wire.generated.log_pb2 import LogSetup, LogSource, LogTick
from robopg.workflows import sweep
from tests.logs.test_reader import written_by_mcap
from tests.test_stored import STORED

LATER, FIELD = {"format": 99}, {"hologram": {"size": 3}}
CHANGES = pytest.mark.parametrize("change", [LATER, LATER | FIELD, FIELD], ids=["format", "both", "field"])


def says_to_upgrade(path, read, *arguments, **options):
    with pytest.raises(InputError, match=r"Upgrade robopg\.\Z") as caught:
        read(*arguments, **options)
    assert str(path) in str(caught.value)


def changed(text, change):
    return json.dumps(merged(json.loads(text), change))


@CHANGES
def test_an_arm_file_and_one_that_extends_it(tmp_path, change):
    (tmp_path / "new.toml").write_text(tomlkit.dumps(merged(read_toml(STORED / "arm-1.toml"), change)))
    (tmp_path / "mine.toml").write_text('extends = "new.toml"')
    for path in tmp_path.iterdir():
        says_to_upgrade(path, load_arm, path)


def test_a_slip_of_the_hand_is_not_taken_for_a_newer_file(tmp_path):
    for line in ("format = 0", 'format = "one"', "rat = 100", 'bus.adapter = "canabel"'):
        (tmp_path / "mine.toml").write_text(f'extends = "openarm"\n{line}')
        with pytest.raises(InputError) as caught:
            load_arm(tmp_path / "mine.toml")
        assert "Upgrade" not in str(caught.value)


@pytest.mark.parametrize(
    "change",
    [LATER, LATER | FIELD, FIELD, {"control": {"arm": LATER | FIELD}}, {"noise": {"kind": "pink", "size": 7}}],
    ids=["format", "both", "field", "its arm", "choice"],
)
def test_a_policy(tmp_path, change):
    model = onnx.load(STORED / "policy-1.onnx")
    contract = next(entry.value for entry in model.metadata_props if entry.key == "robopg.contract")
    onnx.helper.set_model_props(model, {"robopg.contract": changed(contract, change)})
    (path := tmp_path / "policy.onnx").write_bytes(sealed(model.SerializeToString()))
    says_to_upgrade(path, Policy, path)


@pytest.mark.parametrize(
    "change",
    [LATER, LATER | FIELD, {"run": FIELD}, {"run": {"algo": "dreamer"}}, {"contract": LATER | FIELD}],
    ids=["format", "both", "field", "choice", "its contract"],
)
def test_a_checkpoint_which_is_left_as_it_was(tmp_path, change):
    old, path = STORED / "checkpoint-2.safetensors", tmp_path / "checkpoint.safetensors"
    with safe_open(old, "numpy") as file:
        notes = file.metadata()
    save_file(load_file(old), path, notes | {"robopg": changed(notes["robopg"], change)})
    before = path.read_bytes()
    says_to_upgrade(path, export, tmp_path)
    says_to_upgrade(path, train, out=tmp_path, resume=True)
    assert path.read_bytes() == before


@pytest.mark.parametrize("part", ["format", "arm", "contract"])
def test_a_drives_log(tmp_path, part):
    with (STORED / "log-1.mcap").open("rb") as file:
        first, *rest = islice(make_reader(file).iter_messages(["/robopg/setup", "/robopg/tick"]), 50)
    setup, ticks = LogSetup.FromString(first[2].data), [LogTick.FromString(each[2].data) for each in rest]
    setattr(setup, part, 99 if part == "format" else changed(getattr(setup, part), LATER | FIELD))
    setup.MergeFromString(b"\xf8\x07\x01")  # field 127
    path = written_by_mcap(tmp_path / "log.mcap", ("/robopg/setup", setup), *(("/robopg/tick", it) for it in ticks))
    says_to_upgrade(path, read_log, path)
    says_to_upgrade(path, inspect, path)
    says_to_upgrade(path, replay, path, STORED / "policy-1.onnx")


def test_a_converted_log(tmp_path):
    path = written_by_mcap(tmp_path / "log.mcap", ("/robopg/source", LogSource(format=99)))
    says_to_upgrade(path, inspect, path)


@CHANGES
def test_a_sweeps_folder_which_is_left_as_it_was(tmp_path, change):
    (path := tmp_path / "sweep.json").write_text(json.dumps({"format": 1, "fixed": {}} | change))
    says_to_upgrade(path, sweep, out=tmp_path, env="Pendulum-v1")
    assert list(tmp_path.iterdir()) == [path]
