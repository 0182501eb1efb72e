import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from robopg.arm import load_arm
from robopg.control.goals import Goals
from robopg.drive import drive
from robopg.emulate import Lockstep, Mismatch
from robopg.errors import InputError
from robopg.logs import Recording, Signal, Trace, read_recordings
from robopg.offline import rank
from robopg.offline.attempts import episodes_of
from robopg.offline.ranking import predicted
from robopg.offline.trials import Outcomes
from tests.scripted import write_policy

ARM = load_arm("openarm")


@pytest.fixture(scope="module")
def late(tmp_path_factory):
    """A hasty and a calm policy, each driven to the same goals on an arm that is 70 ms late."""
    folder, goals = tmp_path_factory.mktemp("late"), Goals(ARM, ARM.goal_box).sample(4, np.random.default_rng(3))[0]
    policies, drives = {}, {}
    for name, gain in ("<b>hasty", 2.0), ("calm", 0.9):
        world, policies[name] = Lockstep(ARM, Mismatch(delay=0.07)), write_policy(folder / f"{name}.onnx", gain=gain)
        drives[name] = drive(ARM, world.port, policy=policies[name], goals=goals, clock=world.clock, log=folder / name)
    return policies, drives, goals


def test_the_command_orders_policies_as_the_emulator_does_and_gates_a_release(late, tmp_path):
    policies, drives, _ = late
    flags = [
        "--logs",
        drives["calm"].log,
        "--arm=openarm",
        "--threshold=0.9",
        "--report",
        tmp_path / "r.html",
        "--json",
    ]
    done = subprocess.run([sys.executable, "-m", "robopg", "rank", *policies.values(), *flags], capture_output=True)
    result = json.loads(done.stdout)
    assert [each["policy"] for each in result["ranking"]] == [str(policies["calm"]), str(policies["<b>hasty"])]
    calm, hasty = result["ranking"]
    assert (drives["calm"].fault, drives["calm"].success_rate) == (None, pytest.approx(calm["success_rate"], abs=0.26))
    assert "from its command" in drives["<b>hasty"].fault
    assert hasty["fault_rate"] > 0.2 > calm["fault_rate"]
    assert (done.returncode, result["passed"], result["episodes"], result["logged_goals"]) == (1, False, 4, True)
    assert b"Not surely at 90%" in done.stderr
    page = (tmp_path / "r.html").read_text()
    assert "&lt;b&gt;hasty" in page
    assert not re.search(r"<b>hasty|<script|https?://", page)


def test_starts_and_goals_are_the_logged_ones_and_an_excitation_has_no_goal(late, excited):
    _, drives, goals = late
    starts, found, logged = episodes_of(read_recordings([drives["calm"].log, excited[0].log]), ARM, 100, seed=0)
    assert (logged, found.tolist()) == (True, goals.tolist())
    assert np.abs(starts[0] - ARM.column("home")).max() < 0.02
    starts, found, logged = episodes_of(read_recordings(excited[0].log), ARM, 20, seed=0)
    assert (logged, len(np.unique(found, axis=0)), len(starts)) == (False, 20, 20)


TIME = np.arange(300) / 50
A, B = np.array([0.2, -0.3, 0]), np.array([0.4, 0, 0])


@pytest.mark.parametrize(
    ("share", "goals"),
    [
        (1.0 * (TIME > 3), [A, B]),
        (np.where(abs(TIME - 3) < 0.1, np.nan, TIME > 3), [A, B]),
        (1.0 * (TIME > 0.05), [B]),  # at first the goal of the episode before
        (np.sin(3 * TIME) ** 2, []),
        ((TIME / 6) ** 3, []),
        (np.minimum(3 * TIME, 1), []),
    ],
)
def test_only_a_goal_that_is_set_and_stands_still_is_one_to_reach(share, goals):
    """The arm is at a moving goal all the time, so any policy would reach that."""
    position = Signal(TIME, np.tile(ARM.column("home"), (len(TIME), 1)))
    runs = (Trace(position, inputs={"goal": Signal(TIME, A + np.outer(share, B - A))}),)
    _, found, logged = episodes_of([Recording(Path("log"), "made", tuple(ARM.joints), True, runs, runs)], ARM, 4, 0)
    assert (found.tolist() if logged else []) == np.array(goals).tolist()


def test_goals_in_another_unit_or_frame_are_refused(tmp_path, seeker):
    names = ",".join(f"{name}.{part}" for part in ("position", "command") for name in ARM.joints)
    rows = "".join(f"{row / 50},{'0,0,0,1,0,0,0,' * 2}300,-100,0\n" for row in range(99))
    (tmp_path / "log.csv").write_text(f"time,{names},x,y,z\n{rows}")
    (tmp_path / "mapping.toml").write_text('unit = "rad"\ninputs.goal = ["x", "y", "z"]')
    with pytest.raises(InputError, match="No logged goal"):
        rank([seeker], tmp_path / "log.csv", "openarm", mapping=tmp_path / "mapping.toml")


def outcome(success):
    return Outcomes(np.array(success, bool), np.array(success, float), np.zeros(np.shape(success), bool))


def test_the_interval_is_jeffreys_where_the_arms_agree():
    """For 15 of 20, Beta(15.5, 5.5) has its 5% and 95% points at 0.571 and 0.879."""
    (each,), too_poor = predicted(["a"], [outcome([[1] * 15 + [0] * 5] * 8)], 0.55, seed=0)
    assert each.success_interval == pytest.approx((0.571, 0.879), abs=0.01)
    assert (each.success_rate, each.passes, too_poor) == (0.75, True, False)
    (few,), _ = predicted(["a"], [outcome([[1] * 3] * 8)], 0.9, seed=0)
    assert (few.success_rate, few.passes) == (1, False)


def test_the_fit_is_too_poor_when_the_best_policy_depends_on_the_arm():
    good, bad = [1] * 50, [0] * 50
    split = [outcome([good] * 5 + [bad] * 3), outcome([bad] * 5 + [good] * 3), outcome([bad] * 8)]
    ranking, too_poor = predicted(["a", "b", "c"], split, None, seed=0)
    assert too_poor
    assert ranking[1].may_be_best
    assert predicted(["a"], split[:1], None, seed=0)[1]
    ranking, too_poor = predicted(["a", "b"], [outcome([bad] * 8), outcome([good] * 8)], None, seed=0)
    assert (too_poor, [(each.policy, each.may_be_best) for each in ranking]) == (False, [("b", True), ("a", False)])


def test_what_cannot_be_ranked_is_refused_before_the_fit(tmp_path, seeker, fr3_policy_file):
    names = ",".join(f"{name}.position" for name in ARM.joints)
    (tmp_path / "log.csv").write_text(f"time,{names}\n" + "".join(f"{row / 50},0,0,0,1,0,0,0\n" for row in range(999)))
    settings = {"logs": tmp_path / "log.csv", "arm": "openarm", "mapping": tmp_path / "mapping.toml"}
    settings["mapping"].write_text('unit = "rad"')
    with pytest.raises(InputError, match="no commanded positions"):
        rank([seeker], **settings)
    with pytest.raises(InputError, match=r"policy\.onnx: The policy was trained for fr3"):
        rank([seeker, fr3_policy_file], **settings)
    with pytest.raises(InputError, match=r"such as 0\.9; got 90"):
        rank([seeker], threshold=90, **settings)
