"""Training on tasks other than reach, and on a user's own."""

import ast
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from robopg.errors import InputError
from robopg.learn import checkpoint, train
from robopg.learn.presets import with_preset
from robopg.simulate import Task, evaluate
from robopg.simulate.tasks.push import Push
from robopg.simulate.tasks.reach import Reach
from robopg.workflows import compare
from robopg.workflows.sweeping.plan import read_plan
from tests.docs.blocks import ROOT, block_with
from tests.drive.bench import Bench

STORED = ROOT / "tests/stored"


def test_the_manuals_own_task_is_short_learns_and_is_driven_with_none_of_its_code(tmp_path, monkeypatch):
    code, example = block_with("docs/tasks.md", "# wipe.py").text, ast.parse((ROOT / "examples/wipe.py").read_text())
    assert len(code.splitlines()) < 50
    assert list(map(ast.dump, ast.parse(code).body)) == list(map(ast.dump, example.body[1:]))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("wipe.py").write_text(code)
    Path("bare.toml").write_text(block_with("docs/tasks.md", "# bare.toml").text)
    result = train(out="run", arm="bare.toml", task="wipe.py:Wipe", steps=20_000, validation_episodes=32, validations=1)
    assert result.best.success_rate > 0.8

    Path("wipe.py").unlink()
    bench, goal = Bench("bare.toml", tmp_path / "logs", at_home=False, policy=result.policy), (0.3, -0.22, -0.355)
    summary = bench.run(goals=[goal])
    assert (summary.fault, summary.parked, bench.verdict.violations) == (None, True, [])
    record, end = bench.record, bench.log.episodes[0].end
    last = (record.time > end - 3) & (record.time < end)
    x, y, z = (record.tool[last] - (*goal[:2], bench.arm.table.top)).T
    assert np.ptp(np.unwrap(np.arctan2(y, x))) > 2 * np.pi
    assert np.abs(np.hypot(x, y) - 0.04).mean() < 0.015
    assert z.max() < 0.025  # the fingers touch at about 0.012
    assert 0 < record.force.max() < bench.arm.table.force


def test_hindsight_learns_to_get_to_a_goal_that_chance_never_finds(tmp_path):
    class Brief(Reach):
        success_is = {"duration": 1.5, "tolerance": 0.02}  # noqa: RUF012

    quick = {"steps": 50_000, "n_step": 3, "entropy": -1}
    result = train(out=tmp_path, task=Brief, reward="sparse", validations=1, validation_episodes=32, **quick)
    assert result.best.mean_return > 5  # with hindsight=0 it is 0


def test_a_stored_run_at_a_table_goes_on_and_stores_each_episode_again_in_hindsight(tmp_path):
    shutil.copy(STORED / "checkpoint-3.safetensors", tmp_path / checkpoint.FILE_NAME)
    header, (before,) = checkpoint.load(tmp_path, "buffer")
    assert (header.format, header.run.reward, header.contract.control.arm.part.mass) == (3, "sparse", 0.08)
    train(out=tmp_path, resume=True, arm="openarm", task="PUSH", steps=160)
    _, (buffer,) = checkpoint.load(tmp_path, "buffer")
    assert (buffer["observation"][: len(before["valid"])] == before["observation"]).all()
    # Two episodes of 80 steps, each with one retelling, and after each a row for its last observation.
    assert buffer["valid"][:, 0].tolist() == ([True] * 80 + [False]) * 4
    actions, rewards, seen = (buffer[name].reshape(4, 81, -1)[:, :80] for name in ("action", "reward", "observation"))
    assert (actions[2] == actions[3]).all()
    assert (seen[2, :, :3] == seen[3, :, :3]).all()  # where the tool was
    assert (seen[2] != seen[3]).any()
    assert rewards[3].max() == 1


def test_stored_runs_of_every_format_are_compared_without_torch(tmp_path):
    runs = sorted(map(str, STORED.glob("checkpoint-*")))
    tasks = {group.task for group in compare(runs, tmp_path / "plot.png").groups}
    assert tasks == {"CartPole-v1", "Pendulum-v1", "openarm-table push, sparse reward"}
    code = "import sys, robopg.learn.checkpoint, robopg.workflows; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


class Shaped(Push):
    def reward(self, now):
        return -now.force


@pytest.mark.parametrize(
    ("task", "preset", "reward"),
    [("push", None, "sparse"), ("push", "paper", "sparse"), ("track", "push", "dense"), (Shaped, None, "dense")],
)
def test_the_usual_reward_is_the_tasks_whatever_the_preset(task, preset, reward):
    assert with_preset({"task": task, "preset": preset}).reward == reward


def test_a_short_run_is_not_mostly_validation_unless_that_is_asked_for():
    runs = [with_preset(given) for given in ({}, {"steps": 3000}, {"steps": 3000, "validations": 8})]
    assert [run.validations for run in runs] == [8, 2, 8]


def test_a_task_with_only_a_sparse_reward_is_trained_resumed_and_scored_away_from_the_part(tmp_path):
    class Near(Task):
        observation, success_is = ["tool_error(goal)"], {"duration": 0.2, "tolerance": 2, "rest_speed": None}

    given = {"out": tmp_path, "arm": "openarm-table", "envs": 2, "validation_episodes": 1}
    with pytest.raises(InputError, match="reward=sparse"):
        train(task=Near, steps=20, **given)
    train(task=Near, steps=20, reward="sparse", **given)
    with pytest.raises(InputError, match=r"--task FILE\.py:Near"):
        train(resume=True, steps=24, **given)
    assert train(task=Near, resume=True, steps=24, **given).steps == 24
    assert evaluate(tmp_path, task=Near, episodes=2).mean_return == 10


def test_a_sweep_sends_its_workers_the_table_and_a_task_from_beside_its_file(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    shutil.copy(ROOT / "examples/wipe.py", tmp_path)
    (tmp_path / "sweep.toml").write_text('task = "wipe.py:Wipe"')
    plan = read_plan(tmp_path / "sweep.toml", {})
    assert plan.loaded_arm.table
    (tmp_path / "wipe.py").unlink()
    code = "import pickle, sys; sys.exit(pickle.load(sys.stdin.buffer).tool_speed != 0.15)"
    subprocess.run([sys.executable, "-c", code], input=plan.own_task, check=True)
