import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from robopg.arm import load_arm
from robopg.arm.dynamics import _torques, bodies_of, fill_torque
from robopg.arm.kinematics import FRAME_SIZE, chain_of, place
from robopg.control.envelope import Envelope
from robopg.control.goals import Goals
from robopg.control.state import Command
from robopg.errors import RobopgError
from robopg.kernels import machine_code
from robopg.kernels.machine_code import cached

ARM = load_arm("fr3")
POSES = np.random.default_rng(0).normal(size=(11, 7))


def torques(poses):
    result = np.zeros((11, 7))
    _torques(chain_of(ARM), bodies_of(ARM), poses, POSES + 1, POSES + 2, result)
    return result


def test_machine_code_gives_in_each_lane_what_its_python_gives():
    frames, expected = np.empty((7, FRAME_SIZE)), np.empty((11, 7))
    for pose, row in zip(POSES, expected, strict=True):
        place(chain_of(ARM), pose, frames)
        fill_torque(bodies_of(ARM), frames, pose + 1, pose + 2, row)
    np.testing.assert_allclose(torques(POSES), expected, atol=1e-11)


@pytest.mark.parametrize(
    "poses",
    [
        POSES[:3],
        POSES[:, :6].copy(),
        POSES.ravel(),
        np.asfortranarray(POSES),
        POSES.astype(np.float32),
        POSES.astype(POSES.dtype.newbyteorder()),
        POSES.tolist(),
    ],
    ids=["rows", "joints", "axes", "layout", "type", "byte order", "list"],
)
def test_a_kernel_refuses_an_array_that_it_would_misread(poses):
    with pytest.raises(ValueError, match="wrong shape, type or layout"):
        torques(poses)


def test_threads_may_share_an_envelope():
    envelope, rng = Envelope(ARM), np.random.default_rng(0)
    poses, speeds = Goals(ARM, ARM.goal_box).sample(16, rng)[1], rng.uniform(-2, 2, (8, 16, 7))

    def path(speed):
        return np.array(envelope.advance(Command.at_rest(poses), speed, poses, np.zeros(16), 100)[0])

    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(path, speeds)), list(map(path, speeds)))


def test_server_and_driver_run_their_kernels_without_numba():
    program = """
import sys, robopg.drive, robopg.serve
from robopg.arm import load_arm
from robopg.control.envelope import Envelope
arm = load_arm("fr3")
assert Envelope(arm).room(arm.column("home")).min() > 0 and "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return tmp_path / "robopg"


def test_code_is_built_once_for_each_edition(folder):
    assert [cached("a", lambda: b"1"), cached("a", lambda: b"2"), cached("b", lambda: b"3")] == [b"1", b"1", b"3"]
    assert len(list(folder.iterdir())) == 2


@pytest.mark.parametrize("damage", [lambda data: data[:-1], lambda data: data[:-1] + b"x", lambda data: b""])
def test_damaged_code_is_built_anew(folder, damage):
    cached("a", lambda: b"first")
    (path,) = folder.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert [cached("a", lambda: b"second"), cached("a", lambda: b"third")] == [b"second", b"second"]


def test_a_cache_that_cannot_be_written_costs_only_time(folder):
    folder.touch()
    with pytest.warns(UserWarning, match="XDG_CACHE_HOME"):
        assert cached("a", lambda: b"code") == b"code"


def test_sources_that_changed_under_a_running_process_are_not_compiled_for_it(monkeypatch):
    monkeypatch.setattr(machine_code, "SOURCE", "as they were")
    with pytest.raises(RobopgError, match="have changed since"):
        machine_code._compile()
