"""Long work says how far it is, and can be stopped at any point."""

import time
from itertools import count

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from robopg.control.goals import Goals
from robopg.logs import Signal
from robopg.offline import convert, inspect, replay, resimulate, trials
from robopg.offline.clips import held_means
from robopg.offline.trials import Trials, all_outcomes
from robopg.simulate.traits import declared_traits
from tests.logs.made import plain_bag
from tests.logs.recording import ARM, record_reaches


@pytest.fixture(scope="module")
def jobs(tmp_path_factory, seeker, excited):
    folder = tmp_path_factory.mktemp("logs")
    drive, bag = record_reaches(folder, seeker, decisions=20), plain_bag(folder / "log.bag", "bag")
    (folder / "notes.txt").write_text("Not a log.")
    return {
        "inspect": lambda out, progress: inspect(folder, draft_to=out / "draft.toml", progress=progress),
        "convert": lambda out, progress: convert([bag, drive], out / "log.csv", progress=progress),
        "replay": lambda _, progress: replay([drive, excited[0].log], seeker, progress=progress),
        "resimulate": lambda _, progress: resimulate(excited[0].log, ARM, progress=progress),
    }


@pytest.mark.parametrize("name", ["inspect", "convert", "replay", "resimulate"])
def test_progress_rises_to_the_end_and_a_stop_just_before_it_leaves_no_file(jobs, name, tmp_path, tmp_path_factory):
    shares, calls = [], count(1)
    jobs[name](tmp_path_factory.mktemp("out"), shares.append)
    assert (len(shares) > 1, shares == sorted(shares), shares[-1]) == (True, True, 1)

    def stop(_):
        if next(calls) == len(shares):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        jobs[name](tmp_path, stop)
    assert not list(tmp_path.iterdir())


def test_a_stopped_ranking_runs_no_further_episodes(seeker, monkeypatch):
    episodes, run = [], trials._episode

    def counted(*arguments):
        episodes.append(time.sleep(0.1))
        return run(*arguments)

    def stop(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(trials, "_episode", counted)
    monkeypatch.setattr(trials.os, "cpu_count", lambda: 1)
    goals, poses = Goals(ARM, ARM.goal_box).sample(16, np.random.default_rng(0))
    with pytest.raises(KeyboardInterrupt):
        all_outcomes([seeker.read_bytes()] * 3, Trials(ARM, declared_traits(ARM), poses, goals, 0), None, stop)
    assert len(episodes) < 16


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.integers(0, 2**32), st.floats(-5, 45), st.floats(0.1, 10), st.sampled_from([0, 0.5]))
def test_the_rows_around_a_span_tell_all_that_the_whole_signal_does_there(seed, start, length, missing):
    rng = np.random.default_rng(seed)
    value = np.where(rng.random((40, 2)) < missing, np.nan, rng.normal(size=(40, 2)))
    whole, edges = Signal(np.sort(rng.uniform(0, 40, 40)), value), np.linspace(start, start + length, 9)
    part = whole.around(start, start + length)
    np.testing.assert_allclose(part.at(edges), whole.at(edges), atol=1e-9)
    np.testing.assert_allclose(held_means(part, edges), held_means(whole, edges), atol=1e-9)
