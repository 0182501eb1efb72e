"""Stress tests, and the measure of smoothness."""

import json
import threading

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from robopg.arm import Camera, Randomisation, load_arm
from robopg.cli import app
from robopg.errors import InputError
from robopg.simulate import TaskVectorEnv, evaluate
from robopg.simulate.dials import dials_for
from robopg.simulate.stress import break_point, strained
from robopg.workflows import stress


def test_the_command_finds_where_a_policy_breaks_and_plots_it(seeker, tmp_path):
    done = CliRunner().invoke(app, ["eval", "--stress", str(tmp_path / "a.png"), str(seeker), "--episodes=6", "--json"])
    found = json.loads(done.stdout)
    assert list(found["curves"]) == ["mass", "payload", "friction", "gains", "backlash", "offset", "delay", "jitter"]
    assert found["unwatched_rate"] == evaluate(seeker, episodes=6).success_rate > 0.5
    payload, offset = found["curves"]["payload"], found["curves"]["offset"]
    assert payload["trained"] == [0, 0.26]
    assert payload["breaks_below"] is None
    assert 0 < payload["breaks_above"] < 0.6  # there, the wrist of 10 N·m/rad sags by up to 0.1 rad, and may by 0.07
    assert [payload["rates"][end]["stopped_rate"] for end in (0, -1)] == [0, 1]
    assert offset["rates"][-1]["unwatched_rate"] < offset["rates"][0]["unwatched_rate"]  # 0.03 rad is some 1 cm
    assert Image.open(found["plot"]).width > 1000


def test_a_declared_payload_stops_no_arm(seeker):
    arm, loaded = load_arm("openarm"), Randomisation(payload=(0.8, 0.8))
    (unknown,) = strained(seeker, [loaded], episodes=8)
    (known,) = strained(seeker, [Randomisation()], episodes=8, arm=arm.model_copy(update={"payload": 0.8}))
    assert (unknown.stopped_rate, unknown.success_rate, known.stopped_rate) == (1, 0, 0)


def test_each_dial_sets_only_its_own_setting_and_goes_past_any_range():
    wide = Randomisation(mass=(0.2, 9), payload=(0, 5), offset=0.2, part_mass=(0.1, 2), camera=Camera(delay=(0, 0.9)))
    dials = [dial.past(wide) for dial in dials_for(TaskVectorEnv(1, task="push"))]
    assert {"part_mass", "part_friction", "camera.delay", "camera.bias", "camera.hidden"} < {it.setting for it in dials}
    for dial in dials:
        (low, high), turned = dial.range_in(wide), dial.set_to(dial.values[-1], wide)
        assert dial.values[-1] == dial.range_in(turned)[1] > high
        assert dial.values[0] < low or dial.values[0] == 0
        assert [it for it in dials if it.range_in(turned) != it.range_in(wide)] == [dial]
    assert len(list(dials_for(TaskVectorEnv(1, "openarm-table", "track")))) == 8


@pytest.mark.parametrize(
    ("margins", "expected"),
    [([-0.3, 0.1, 0.1, 0.1], 2.25), ([0.1, -0.3, 0.1, 0.1], None), ([-0.5, -0.1, 0.1, -0.2], 1.5), ([-1] * 4, 0)],
)
def test_a_policy_is_broken_from_where_it_stays_down(margins, expected):
    assert break_point(zip([3, 2, 1, 0], margins, strict=True)) == pytest.approx(expected)


def test_an_interruption_ends_every_thread_and_leaves_the_old_plot(seeker, tmp_path):
    def meter(share):
        shares.append(share)
        if share > 0.02:
            raise KeyboardInterrupt

    shares, threads, plot = [], threading.active_count(), tmp_path / "old.png"
    plot.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        stress(seeker, plot, episodes=2, meter=meter)
    assert shares == sorted(shares)
    assert shares[-1] < 0.5
    assert (threading.active_count(), list(tmp_path.iterdir()), plot.read_text()) == (threads, [plot], "old")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--stress plot.toml", "ends in .png"),
        ("--stress folder.png", "it is a folder"),
        ("--stress --episodes 0", "episodes must be"),
        ("--stress --view", "at a time"),
        ("--stress --env Pendulum-v1", "no --env"),
        ("plot.png", "add --stress"),
        ("--shown 2", "is for --video"),
        ("--video a.avi", "ends in .mp4"),
        ("--video a.mp4 --shown 0", "shown must be"),
        ("--video file/a.mp4", "Cannot write"),
    ],
)
def test_a_mistake_is_named(seeker, tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "folder.png").mkdir()
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=words):
        CliRunner().invoke(app, ["eval", str(seeker), *arguments.split()], catch_exceptions=False)


def test_smoothness_is_that_of_the_positions_sent(seeker):
    def witness(envs, _):
        sent.append(envs.ticks.command.position)
        actions.append(envs.now.action)
        if envs.steps == 1:  # the start, at rest, from the first tick's backward difference
            start = sent[0][:, :1] - arm.tick * envs.ticks.command.velocity[:, :1]
            sent.insert(0, start.repeat(3, axis=1))

    arm, sent, actions = load_arm("openarm"), [], []
    score = evaluate(seeker, episodes=3, witnesses=[witness])
    positions = np.concatenate(sent, axis=1)
    acceleration = np.diff(positions, 2, axis=1)[:, 1:] / arm.tick**2 / arm.column("limits.acceleration")
    jerk = np.diff(positions, 3, axis=1) / arm.tick**3 / arm.column("limits.jerk")
    expected = [np.sqrt(np.mean(each**2)) for each in (np.diff(actions, axis=0, prepend=0), acceleration, jerk)]
    assert [score.rms_action_change, score.rms_acceleration_share, score.rms_jerk_share] == pytest.approx(expected)
    assert min(expected) > 0.01
