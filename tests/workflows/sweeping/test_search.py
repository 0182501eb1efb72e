"""Suggesting, choosing and resuming, with a known score in place of training."""

import math
import random
from itertools import pairwise
from statistics import median

import pytest

from robopg.errors import InputError, RobopgError
from robopg.workflows import sweep
from robopg.workflows.sweeping.folder import Folder
from robopg.workflows.sweeping.plan import read_plan
from robopg.workflows.sweeping.pool import Lost
from robopg.workflows.sweeping.results import Outcome, Trial
from robopg.workflows.sweeping.schedule import Schedule

RATE = {"learning_rate": {"low": 1e-6, "high": 1.0, "log": True}}
MIXED = {
    "trials": 20,
    "seeds": 2,
    "at_once": 3,
    "search": RATE | {"hidden": [[8], [8, 8]], "n_step": {"low": 1, "high": 5}},
}


def bowl(job):
    """The best learning rate is 1e-3, and those over 0.1 diverge."""
    rate = job.settings.get("learning_rate", 1e-3)
    if rate > 0.1:
        return Outcome(status="diverged", message="Diverged."), {}
    return Outcome(status="trained", mean_return=job.seed / 100 - abs(math.log10(rate) + 3)), {}


class Shuffled:
    """A pool whose jobs end in any order."""

    def __init__(self, seed=0, answer=bowl, stop_after=None):
        self._rng, self._answer, self._stop_after, self._jobs, self.ran = (
            random.Random(seed),
            answer,
            stop_after,
            [],
            [],
        )
        self.add = self._jobs.append

    def next(self):
        if len(self.ran) == self._stop_after:
            raise KeyboardInterrupt
        job = self._jobs.pop(self._rng.randrange(len(self._jobs)))
        self.ran.append((job.trial, job.seed))
        return job, self._answer(job)


def run(out, pool, **settings):
    plan = read_plan(None, settings if "arm" in settings else {"env": "Pendulum-v1"} | settings)
    return Schedule(plan, Folder(out, plan), pool, lambda _: None).run()


def test_neither_the_order_of_results_nor_stops_change_a_search(tmp_path):
    expected, pools = run(tmp_path / "whole", Shuffled(), **MIXED), [Shuffled(seed, stop_after=9) for seed in (1, 2, 3)]
    for pool in pools:
        with pytest.raises(KeyboardInterrupt):
            run(tmp_path / "stopped", pool, **MIXED | {"trials": 16})
    assert run(tmp_path / "stopped", last := Shuffled(4), **MIXED) == expected
    assert sorted(each for pool in [*pools, last] for each in pool.ran) == [(n, s) for n in range(20) for s in (0, 1)]


def test_a_search_closes_in_on_the_best(tmp_path):
    trials = run(tmp_path, Shuffled(), trials=50, seeds=1, search=RATE)
    assert median(abs(math.log10(trial.settings["learning_rate"]) + 3) for trial in trials[30:]) < 0.75  # 1.5 at random


def test_no_settings_are_tried_twice(tmp_path):
    trials = run(tmp_path, Shuffled(), trials=14, seeds=1, search={"n_step": {"low": 1, "high": 7}, "tau": [0.1, 0.2]})
    assert len({tuple(trial.settings.values()) for trial in trials}) == 14


def test_a_grid_passes_over_what_is_impossible_and_takes_more_seeds_later(tmp_path):
    search = {"algo": ["ppo", "a2c"], "clip": [0.2, 0.1]}
    trials = run(tmp_path, first := Shuffled(), seeds=1, search=search)
    assert trials[3].failures[0].startswith("seed 0: a2c has no clip")
    run(tmp_path, second := Shuffled(), seeds=2, search=dict(reversed(search.items())))
    assert (sorted(first.ran), sorted(second.ran)) == ([(0, 0), (1, 0), (2, 0)], [(0, 1), (1, 1), (2, 1)])


def test_a_lost_run_is_tried_again_next_time_but_one_that_diverged_is_not(tmp_path):
    settings = {"seeds": 1, "search": {"learning_rate": [1e-3, 0.5]}}
    trials = run(tmp_path, Shuffled(answer=lambda job: bowl(job) if job.trial else Lost("Killed.")), **settings)
    assert [trial.failures for trial in trials] == [("seed 0: Killed.",), ("seed 0: Diverged.",)]
    assert run(tmp_path, again := Shuffled(), **settings)[0].mean_return == 0
    assert again.ran == [(0, 0)]


def test_a_sweep_with_no_policy_fails(tmp_path):
    run(tmp_path, Shuffled(), learning_rate=0.5)
    with pytest.raises(RobopgError, match=r"No run gave a policy\. Trial 0, seed 0: Diverged"):
        sweep(out=tmp_path, env="Pendulum-v1", learning_rate=0.5)


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ((Outcome(status="refused", message="No GPU."), {}), "No GPU"),
        ((Outcome(status="trained"), {"../../../evil": b""}), "outside its run's folder"),
    ],
)
def test_a_workers_own_fault_stops_the_sweep_and_is_not_held_against_the_run(tmp_path, answer, words):
    with pytest.raises(RobopgError, match=words):
        run(tmp_path / "out", Shuffled(answer=lambda _: answer))
    assert {path.name for path in tmp_path.rglob("*")} <= {"out", "sweep.json"}


def test_trials_rank_by_failures_then_success_then_return():
    def trial(*scores):
        trained = [score and Outcome(status="trained", success_rate=score[0], mean_return=score[1]) for score in scores]
        return Trial.of(0, {}, {seed: each or Outcome(status="diverged") for seed, each in enumerate(trained)})

    worst_first = [trial(None, None), trial((1, 9), None), trial((0, 9), (0, 9)), trial((0.1, 1), (0.2, 0))]
    worst_first.append(trial((0.15, 1), (0.15, 3)))
    assert all(worse.rank < better.rank for worse, better in pairwise(worst_first))
    assert [each.best_seed for each in worst_first] == [None, 0, 0, 1, 1]


def test_a_folder_takes_only_the_sweep_that_it_began_with(tmp_path):
    arm, moved, out = tmp_path / "arm.toml", tmp_path / "moved.toml", tmp_path / "out"
    arm.write_text('extends = "openarm"')
    settings = {"arm": arm, "trials": 1, "seeds": 1, "search": RATE}
    run(out, Shuffled(), **settings)
    arm.rename(moved)
    assert run(out, Shuffled(stop_after=0), **settings | {"arm": moved})
    arm.write_text('extends = "openarm"\npayload = 1')
    for name, changes in [("arm", {"arm": arm}), ("steps", {"steps": 9999}), ("seeds", {"seeds": 2})]:
        with pytest.raises(InputError, match=f"differs in {name};"):
            run(out, Shuffled(), **settings | {"arm": moved} | changes)
    (tmp_path / "policy.onnx").write_text("someone's")
    with pytest.raises(InputError, match=r"not a sweep's folder, but holds policy\.onnx"):
        run(tmp_path, Shuffled())
