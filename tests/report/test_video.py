"""Videos and the viewer."""

import os
import shutil
import subprocess
import sys

import av
import numpy as np
import pytest
from PIL import Image

from robopg import __version__
from robopg.arm import Box, load_arm
from robopg.policy import Contract, Origin
from robopg.report.rays import Tracer
from robopg.simulate import TaskVectorEnv, evaluate
from robopg.simulate.stage import FIELD, FIXED, MOVING, Stage
from robopg.simulate.takes import taken
from robopg.workflows import film
from tests.scripted import write_policy

OWN = """
from robopg.simulate import Task

class Brief(Task):
    observation = ("joint_direction(goal)",)
    success_is = {"duration": 0.2}

    def reward(self, now):
        return now.opening
"""


def policy_for(folder, task, arm="openarm", **weights):
    envs = TaskVectorEnv(1, arm, task)
    spec, origin = envs.control.spec, Origin(robopg=__version__, algorithm="scripted", seed=0, steps=0)
    sizes = {"observation_size": spec.observation_size, "action_size": spec.action_size}
    contract = Contract(**sizes, control=spec, task=envs.task, origin=origin)
    return write_policy(folder / "policy.onnx", contract=contract, **weights)


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    (file := tmp_path_factory.mktemp("own") / "brief.py").write_text(OWN)
    return policy_for(file.parent, f"{file}:Brief", gain=2.0), f"{file}:Brief"


def greenness(picture):
    red, green, blue = np.moveaxis(picture.astype(int), -1, 0)
    return (green - red > 40) & (green - blue > 10)


def test_a_task_of_ones_own_is_filmed_in_real_time_on_the_episodes_that_are_scored(own, tmp_path):
    policy, task = own
    assert film(policy, tmp_path / "a.mp4", task=task, episodes=4, shown=2) == evaluate(policy, task=task, episodes=4)
    with av.open(tmp_path / "a.mp4") as video:
        frames = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
        assert video.duration / av.time_base == pytest.approx(2 * (0.2 + 0.8))
    assert all(greenness(frame).sum() > 30 for frame in frames)
    assert (np.abs(frames[5].astype(int) - frames[0])[40:] > 60).sum() > 1000  # under the caption, the arm has moved


@pytest.mark.parametrize(("name", "frames", "size"), [("a.GIF", 6, 640), ("a.webp", 6, 640), ("a.png", 1, 1624)])
def test_the_other_formats_open(own, tmp_path, name, frames, size):
    film(own[0], tmp_path / name, task=own[1], episodes=1)
    with Image.open(tmp_path / name) as image:
        assert (image.n_frames, image.width) == (frames, size)


@pytest.mark.parametrize(
    ("task", "arm"), [("pick", "openarm"), ("push", "openarm"), ("pose", "fr3"), ("track", "openarm-table")]
)
def test_the_stage_shows_what_was_simulated(tmp_path, task, arm):
    takes = taken(policy_for(tmp_path, task, arm, constant=0.3), 2, episodes=2)
    stage, now, batch = Stage(takes), takes.envs.now, takes.envs.arms.mechanisms._batch
    tracer = Tracer(stage, 200, 160)
    stage.pose(takes.episodes[1], -1)
    assert stage.data.qpos == pytest.approx(batch.bind("qpos")[1], abs=0.01)  # the second finger gives a little
    assert stage.data.site_xpos[0] == pytest.approx(now.tool[1, :3])
    picture = tracer.picture()
    right, up, ahead = stage.axes @ (now.goal[1, :3] - stage.eye)
    column, row = (np.array([100, 80]) + np.array([right, -up]) / ahead * 80 / np.tan(FIELD / 2)).astype(int)
    assert greenness(picture[row - 2 : row + 3, column - 2 : column + 3]).any()
    whole = tracer._painted(np.zeros_like(picture), np.ones((160, 200), bool), [FIXED, MOVING])
    assert (np.abs(whole.astype(int) - picture) > 25).mean() < 0.0005  # tracing only near what moves misses nothing


def test_a_wall_does_not_hide_the_arm(own):
    arm, wall = load_arm("openarm"), Box(low=(0.8, -5, -1), high=(0.9, 5, 3))
    space = arm.workspace.model_copy(update={"keep_out": arm.workspace.keep_out | {"wall": wall}})
    stage = Stage(taken(own[0], 1, task=own[1], episodes=1, arm=arm.model_copy(update={"workspace": space})))
    red, _, blue = np.moveaxis(Tracer(stage, 80, 80).picture().astype(int), -1, 0)
    assert (blue - red > 80).sum() > 50


def viewed(own, *before):
    unseen = {name: value for name, value in os.environ.items() if name not in ("DISPLAY", "WAYLAND_DISPLAY")}
    command = [*before, sys.executable, "-m", "robopg", "eval", own[0], "--task", own[1], "--view", "--episodes=1"]
    return subprocess.run(command, env=unseen | {"XDG_SESSION_TYPE": "x11"}, capture_output=True, text=True, timeout=90)


def test_with_no_display_the_viewer_says_what_to_use(own):
    done = viewed(own)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "--video" in done.stderr


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="It needs Xvfb.")
def test_the_viewer_plays_and_ends(own):
    done = viewed(own, "xvfb-run", "--auto-servernum")
    assert done.returncode == 0, done.stderr
    assert "success rate" in done.stdout
