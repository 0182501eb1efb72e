"""A task in a user's file, and the mistakes that it may have."""

import sys

import numpy as np
import pytest

from robopg.errors import InputError
from robopg.simulate import TaskVectorEnv
from robopg.simulate.tasks import load_task

WEIGH = """\
import numpy as np
from robopg.simulate import Camera, Fed, Task
from weights import LOAD

class Weigh(Task):
    observation = ["input(load)"]
    inputs = {"load": Fed(size=2, camera=Camera(bias=(0, 0), noise=(0, 0)))}
    success_is = {"duration": 0.1}
    # more

    def sense(self, now):
        return {"load": np.tile([0, LOAD], (len(now.goal), 1))}

    def reward(self, now):
        return now.goal[:, 0]
"""


@pytest.fixture
def written(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delitem(sys.modules, "weights", raising=False)
    (tmp_path / "weights.py").write_text("LOAD = 7\ndef heavy():\n    return 1 / 0")

    def write(old="", new=""):
        assert old in WEIGH
        (tmp_path / "weigh.py").write_text(WEIGH.replace(old, new, 1))
        return f"{tmp_path}/weigh.py:Weigh"

    return write


def episode(task):
    envs = TaskVectorEnv(3, task=task)
    first, _ = envs.reset(seed=0)
    steps = [envs.step(np.zeros((3, 7), np.float32)) for _ in range(envs.episode_steps)]
    return first, np.array([step[1] for step in steps])


def test_it_imports_its_neighbour_is_fed_its_input_and_is_read_again_once_edited(written):
    assert episode(written())[0].tolist() == [[0, 7]] * 3
    assert episode(written("[0, LOAD]", "[1, LOAD]"))[0].tolist() == [[1, 7]] * 3


def test_changing_what_it_is_shown_changes_nothing_else(written):
    _, rewards = episode(written())
    assert episode(written("return now.goal", "now.goal[:] += 1; return now.goal"))[1] == pytest.approx(rewards + 1)


def test_an_attribute_that_its_code_reads_may_have_any_name(written):
    assert load_task(written("# more", "tolerance = 1\n    def near(self): return [self.tolerance for _ in 'ab']"))


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("input(load)", "imput(load)", "Did you mean 'input'"),
        ("observation", "observations", "Did you mean observation"),
        ('["input(load)"]', '("input(load)")', "observation: needs a list"),
        ("def reward", "def rewards", "Did you mean reward"),
        ('"duration"', '"durration"', "success_is: unknown setting 'durration'"),
        ("# more", "tolerance = 0.02", "belongs in success_is"),
        ("# more", "rate = '10'", "rate = '10'"),
        ("# more", "inputs = {'load': 2}", "instance of Fed"),
        ("# more", "inputs = {'load': Fed(2, camera={})}", "a camera is"),
        ("# more", "touches = True; gripper = 'open'", "gripper = 'open'"),
        ("# more", "def __init__(self, arm): pass", r"super\(\).__init__"),
        ("# more", "def box(self): return [0, 1]", "box must return"),
        ("# more", "def start(self, *given): pass", "must return a Start"),
        ("# more", "def success(self, now): return True", r"success has the shape \(\)"),
        ("# more", "def success(self, now): return now.goal[:, 0]", "true or false"),
        ("now.goal[:, 0]", "now.position", r"reward has the shape \(3, 7\)"),
        ("now.goal[:, 0]", "now.force * np.nan", "reward is nan"),
        ("return now.goal", "now.goal", "return missing"),
        ('return {"load"', 'return {"lode"', "gives 'lode', and its inputs are load"),
        ("[0, LOAD]", "[LOAD]", r"'load' has the shape \(3, 1\)"),
        ("now.goal[:, 0]", "np.linalg.norm(now.goal, axis=2)", r"weigh.py, line 15: Weigh.reward raised AxisError"),
        ("now.goal[:, 0]", "__import__('weights').heavy()", r"weights.py, line 3: .*ZeroDivisionError"),
        ("from weights", "from wieghts", r"weigh.py, line 3: .*No module named 'wieghts'"),
        ("(Task):", "(Task)", r"weigh.py, line 5: .*SyntaxError"),
    ],
)
def test_a_mistake_is_named(written, old, new, words):
    with pytest.raises(InputError, match=words):
        episode(written(old, new))


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("psuh", "Did you mean 'push'"),
        ("nowhere:Wipe", "^importing nowhere raised ModuleNotFoundError"),
        ("none.py:Wipe", "No such file"),
        ("examples/wipe.py", "examples/wipe.py:CLASS"),
        ("examples/wipe.py:wipe", "Did you mean 'Wipe'"),
        ("examples/wipe.py:Box", "not a subclass"),
    ],
)
def test_a_task_that_cannot_be_found_says_why(source, words, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    with pytest.raises(InputError, match=words):
        load_task(source)


def test_what_a_task_lacks_is_named():
    with pytest.raises(InputError, match=r"needs \[table\] and \[hand\] and \[part\]"):
        TaskVectorEnv(1, "fr3", "push")
    with pytest.raises(InputError, match="no sparse reward"):
        TaskVectorEnv(1, task="track", sparse=True)
