import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

from robopg.errors import InputError
from robopg.learn import checkpoint, train
from robopg.report.comparison import Series, comparison_chart
from robopg.workflows import compare

SMALL = {"env": "CartPole-v1", "algo": "a2c", "steps": 600, "validations": 3, "validation_episodes": 2, "hidden": [8]}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    root = tmp_path_factory.mktemp("runs")
    for seed in range(3):
        train(out=root / f"a2c/{seed}", seed=seed, **SMALL)
    train(out=root / "shared", shared_trunk=True, **SMALL)
    train(out=root / "ppo", **SMALL | {"algo": "ppo"})
    return root


def test_seeds_form_a_group_with_students_interval_and_labels_say_what_differs(runs, policy_file, tmp_path):
    result = compare([runs, runs / "ppo/checkpoint.safetensors", policy_file.parent], tmp_path / "plot.svg")
    groups = {group.label: group for group in result.groups}
    assert {label: (group.task, len(group.runs)) for label, group in groups.items()} == {
        "a2c, shared_trunk=False": ("CartPole-v1", 3),
        "a2c, shared_trunk=True": ("CartPole-v1", 1),
        "ppo": ("CartPole-v1", 1),
        "sac": ("openarm reach", 1),
    }
    three = groups["a2c, shared_trunk=False"]
    last = [checkpoint.load(run)[0].progress.curve[-1].mean_return for run in three.runs]
    assert three.mean_return + three.margin == pytest.approx(stats.ttest_1samp(last, 0).confidence_interval().high)
    assert (groups["ppo"].margin, groups["ppo"].success_rate, groups["sac"].success_rate) == (None, None, 0)
    for text in "a2c, shared_trunk=False (3 seeds)", "wall time, s", "openarm reach: success rate":
        assert text in result.plot.read_text()


def test_seeds_are_averaged_at_equal_times_and_only_where_all_have_run():
    def curve(*points):
        return [{"steps": 1, "seconds": x, "mean_return": y, "success_rate": None} for x, y in points]

    figure = comparison_chart([Series("task", "x", [curve((1, 0), (5, 40)), curve((2, 10), (3, 10), (9, 70))])])
    np.testing.assert_allclose(figure.axes[1].lines[-1].get_xydata(), [(2, 10), (3, 15), (5, 35)])


def test_a_seed_that_was_stopped_does_not_drag_its_group_down_and_stray_files_are_passed_over(runs, tmp_path):
    stopped = shutil.copytree(runs / "a2c/0", tmp_path / "stopped")
    header, _ = checkpoint.load(stopped)
    progress = header.progress.model_copy(update={"steps": 250, "curve": header.progress.curve[:1]})
    checkpoint.save(stopped, header.model_copy(update={"progress": progress}), {})
    groups = compare([stopped, runs / "a2c", stopped / "policy.onnx"], tmp_path / "plot.pdf").groups
    assert {(g.label, g.steps, len(g.runs)) for g in groups} == {
        ("a2c", 600, 3),
        ("a2c, unfinished", progress.curve[0].steps, 1),
    }


def test_the_command_prints_json_and_writes_its_plot(runs, tmp_path):
    command = [sys.executable, "-m", "robopg", "compare", runs / "a2c", "--json"]
    result = json.loads(subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout)
    assert [(group["label"], group["steps"]) for group in result["groups"]] == [("a2c", 600)]
    assert (tmp_path / result["plot"]).read_bytes().startswith(b"\x89PNG")


def test_bad_input_is_named(runs, tmp_path):
    with pytest.raises(InputError, match="not a training run"):
        compare([tmp_path], tmp_path / "plot.png")
    with pytest.raises(InputError, match=r"ends in \.png"):
        compare(runs, runs / "ppo/policy.onnx")
    with pytest.raises(InputError, match="same settings and seed"):
        compare([runs / "ppo", shutil.copytree(runs / "ppo", tmp_path / "copy")], tmp_path / "plot.png")
    assert not (tmp_path / "plot.png").exists()
