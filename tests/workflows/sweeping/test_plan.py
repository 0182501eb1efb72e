"""Reading a sweep's file."""

import re
from pathlib import Path

import pytest

from robopg.errors import InputError
from robopg.workflows import sweep
from robopg.workflows.sweeping.plan import read_plan
from robopg.workflows.sweeping.space import Range


def test_the_example_in_the_docs(tmp_path):
    docs = (Path(__file__).parents[3] / "docs/sweeps.md").read_text()
    (tmp_path / "sweep.toml").write_text(re.search("```toml\n(.*?)```", docs, re.DOTALL)[1])
    (tmp_path / "my.toml").write_text('extends = "fr3"')
    plan = read_plan(tmp_path / "sweep.toml", {"seeds": "2", "seed": 5})
    assert (plan.seeds, plan.count, plan.loaded_arm.name) == ((5, 6), 30, "fr3")
    assert plan.search["learning_rate"] == Range(low=3e-4, high=1e-2, log=True)
    assert plan.for_run({"randomisation.mass": [1, 2]})["randomisation"] == {"mass": [1, 2]}


def test_a_range_takes_its_kind_from_the_setting():
    search = {
        "gamma": {"low": 0.5, "high": 1},
        "temperature": {"low": 1, "high": 2},
        "n_step": {"low": 1.0, "high": 3.0},
    }
    plan = read_plan(None, {"env": "Pendulum-v1", "trials": 9, "search": search})
    assert {name: type(each.high) for name, each in plan.search.items()} == {
        "gamma": float,
        "temperature": float,
        "n_step": int,
    }


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("trails = 3", "Did you mean 'trials'"),
        ("search.lerning_rate = [0.1]", "Did you mean 'learning_rate'"),
        ("search.randomisation.mas = [[1, 2]]", "Did you mean 'mass'"),
        ("search.randomisation = [{mass = [1, 2]}]", "one by one"),
        ("search.gamma = [0.9, 2]", "gamma = 2"),
        ("search.gamma = 0.9", "needs a list"),
        ("search.gamma = {low = 0.9}", "high is missing"),
        ("search.gamma = {low = 0.9, high = 0.8}", "low must be below high"),
        ("search.gamma = {low = 0.8, high = 0.9}", "say how many to try"),
        ("search.entropy = {low = -1, high = 1, log = true}", "above 0"),
        ("search.layer_norm = {low = false, high = true}", "not a number"),
        ("search.n_step = {low = 1.5, high = 3}", "n_step = 1.5"),
        ("trials = 30\nsearch.gamma = [0.9, 0.99]", "allows only 2"),
        ("[search]\ngamma = [0.9]\ntrials = 1", "trials belongs above"),
        ("search.algo = ['sac', 'SAC']", "lists sac twice"),
        ("gamma = 0.9\nsearch.gamma = [0.8]", "both set and searched"),
        ("search.seed = [1, 2]", "give seeds instead"),
        ("search.arm = ['fr3', 'openarm']", "cannot be compared"),
        ("search.preset = ['reach', 'papr']", "Did you mean 'paper'"),
        ("clip = 0.1\nsearch.algo = ['ppo', 'sac']", "sac has no clip"),
        ("env = 'CartPole-v1'", "needs continuous"),
        ("arm = 'missing.toml'", "neither an arm file"),
        ("seeds = 0", "1 to 100"),
        ("seeds = 99999999999", "1 to 100"),
        ("seeds = true", "1 to 100"),
        ("seeds = [1, 1]", "twice"),
        ("seed = 7\nseeds = [1, 2]", "leave it out"),
    ],
)
def test_a_mistake_is_named_before_anything_starts(tmp_path, text, words):
    (tmp_path / "sweep.toml").write_text(text)
    with pytest.raises(InputError, match=rf"sweep\.toml: .*{words}"):
        sweep(tmp_path / "sweep.toml", out=tmp_path / "out")
    assert not (tmp_path / "out").exists()
