import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from robopg.arm import load_arm
from robopg.cli import main
from robopg.errors import InputError
from robopg.learn.presets import given_settings, with_preset
from robopg.logs import LogMapping, Signal
from robopg.offline import fit, inspect, resimulate
from robopg.offline.clips import held_means
from robopg.report import write_result
from tests.offline.pendulum import command, lifting, write_arm, write_log

TIME, RADIANS = np.arange(0, 36, 0.01), LogMapping(unit="rad")


@pytest.fixture
def arm(tmp_path):
    return write_arm(tmp_path / "arm.toml")


def values(result):
    return {each.name: each for each in result.parameters}


def test_an_excitation_breaks_no_limit_and_parks(excited):
    summary, verdict = excited
    assert (summary.fault, summary.parked, summary.success_rate, verdict.violations) == (None, True, None, [])


def test_the_emulators_hidden_delay_and_payload_are_found(fitted):
    result, _ = fitted
    assert values(result)["delay"].value == pytest.approx(0.03, abs=0.005)
    assert values(result)["payload"].value == pytest.approx(0.15, rel=0.1)
    assert result.heldout_rms_after < result.heldout_rms_before / 5
    assert result.heldout_interval_after[0] <= result.heldout_rms_after <= result.heldout_interval_after[1]


def test_training_takes_the_fitted_file_and_its_narrower_ranges(fitted):
    result, out = fitted
    arm, run = load_arm(out), with_preset(given_settings(None, {"arm": out, "randomisation": {"noise": 2}}))
    assert arm == result.details.arm
    assert arm.column("kp").tolist() == load_arm("openarm").column("kp").tolist()  # what the driver sends stays
    assert run.randomisation == arm.randomisation.model_copy(update={"noise": 2})
    assert run.randomisation.delay == (-0.01, 0.01)


def test_the_simulator_follows_an_integrator_that_is_not_mujoco(tmp_path, arm):
    log = write_log(tmp_path / "log.csv", TIME, lifting(TIME))
    assert resimulate(log, arm, RADIANS).rms_by_joint["lift"] < 1e-3
    assert resimulate(write_log(log, TIME, lifting(TIME, delay=0.02)), arm, RADIANS).rms_by_joint["lift"] > 8e-3


def test_a_table_is_fitted_and_a_joint_that_never_moves_is_left_alone(tmp_path, arm):
    log = write_log(tmp_path / "log.csv", TIME, lifting(TIME, payload=0.1, delay=0.02, kp=17))
    result = fit(log, arm, tmp_path / "fitted.toml", mapping=RADIANS)
    assert values(result)["delay"].value == pytest.approx(0.02, abs=0.003)
    assert result.heldout_rms_after < result.heldout_rms_before / 20
    assert {f"turn.{kind}" for kind in ("kp", "kd", "armature", "damping", "friction")} <= set(result.undetermined)
    before, after = (load_arm(path).joints["turn"] for path in (arm, tmp_path / "fitted.toml"))
    assert (after.drivetrain, after.response.kp, after.response.kd) == (before.drivetrain, 1, 1)


def test_a_controller_that_makes_up_for_gravity_unlogged_is_not_taken_for_a_stiff_servo(tmp_path, arm):
    result = fit(write_log(tmp_path / "log.csv", TIME, lifting(TIME, delay=0.02, gravity=0)), arm, mapping=RADIANS)
    assert any("made up for gravity" in note for note in result.notes)
    assert result.details.arm.gains()[0][1] == pytest.approx(20, rel=0.15)
    sagging = resimulate(write_log(tmp_path / "log.csv", TIME, lifting(TIME)), arm, RADIANS)
    assert not any("gravity" in note for note in sagging.notes)


def test_a_blocked_stretch_is_set_aside_and_does_not_bend_the_fit(tmp_path, arm):
    free = lifting(TIME, delay=0.02)
    held = np.where((TIME > 11.5) & (TIME < 14.2), np.minimum(free, 0.3), free)
    result = fit(write_log(tmp_path / "log.csv", TIME, held), arm, mapping=RADIANS)
    (stretch,) = result.set_aside
    assert stretch.joints == ("lift",)
    assert 11 < stretch.start < 12.1 < 13.6 < stretch.end < 14.7
    assert resimulate(write_log(tmp_path / "free.csv", TIME, free), result.details.arm, RADIANS).rms < 1e-3


def test_a_pause_in_the_recording_is_not_simulated(tmp_path, arm):
    """The arm goes on for 2 s unrecorded; and one row has a stamp that was never set."""
    kept = (TIME < 10) | (TIME > 12)
    time, commands = np.r_[0, TIME[kept][1:] + 1.7e9], command(TIME + 0.005)[kept]
    paused = write_log(tmp_path / "paused.csv", TIME[kept], lifting(TIME)[kept], commands)
    assert resimulate(paused, arm, RADIANS).rms_by_joint["lift"] < 1e-3
    assert resimulate(write_log(paused, time, lifting(TIME)[kept], commands), arm, RADIANS).rms_by_joint["lift"] < 1e-3


@pytest.mark.parametrize("lost", [0, 1])
def test_an_episode_that_lacks_a_joint_is_passed_over(tmp_path, arm, lost):
    lift = np.array([lifting(TIME), command(TIME + 0.005)])
    lift[lost, TIME >= 18] = np.nan
    log, halves = write_log(tmp_path / "log.csv", TIME, *lift), LogMapping(unit="rad", episode_starts=(0, 18))
    result = resimulate(log, arm, halves)
    assert max(result.rms_by_joint.values()) < 1e-3
    assert any("1 of its 2 runs" in note for note in result.notes)


def test_without_json_a_simulation_is_told_in_words(tmp_path, arm, monkeypatch, capsys):
    log = write_log(tmp_path / "log.csv", TIME, lifting(TIME) + 0.2 * (abs(TIME - 5) < 1))
    monkeypatch.setattr(sys, "argv", ["robopg", "replay", str(log), f"--arm={arm}", "--unit=rad"])
    with pytest.raises(SystemExit):
        main()
    lines = capsys.readouterr().out.splitlines()
    assert f"parted: lift from 3.76 to 6.24 s in {log}, run 0" in lines
    assert not set("{}()") & set("".join(lines))


def test_a_fit_that_is_worse_on_held_out_clips_changes_nothing(tmp_path, arm):
    first = fit(write_log(tmp_path / "log.csv", TIME, lifting(TIME)), arm, mapping=RADIANS)
    apart = np.any([(it.start < TIME) & (it.end > TIME) for it in first.details.held_out.clips], axis=0)
    log = write_log(tmp_path / "log.csv", TIME, lifting(TIME) + 0.02 * ~apart)
    result = fit(log, arm, tmp_path / "fitted.toml", mapping=RADIANS)
    assert (result.improved, result.parameters, result.heldout_rms_after) == (False, (), result.heldout_rms_before)
    assert load_arm(tmp_path / "fitted.toml") == load_arm(arm)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda angle: (TIME, angle, np.roll(angle, -1)), "only copies of its measurements"),
        (lambda angle: (TIME, 0 * angle + 0.1, 0 * angle), "never told to move"),
        (lambda angle: (TIME[:950], angle[:950]), "too short"),
        (lambda angle: (TIME, angle * np.nan), "no measured positions for lift"),
        (lambda angle: (TIME, np.degrees(angle), np.degrees(command(TIME))), "lift is outside pendulum's range"),
        (lambda angle: (TIME, -angle), "far from its commands most of the time"),
    ],
)
def test_a_log_that_cannot_be_fitted_is_refused_and_nothing_is_written(tmp_path, arm, change, message):
    log = write_log(tmp_path / "log.csv", *change(lifting(TIME)))
    with pytest.raises(InputError, match=message):
        fit(log, arm, tmp_path / "fitted.toml", mapping=RADIANS)
    assert not (tmp_path / "fitted.toml").exists()


def test_a_drive_with_other_gains_is_refused_and_so_is_a_file_in_the_way(tmp_path, excited):
    (tmp_path / "stiff.toml").write_text('extends = "openarm"\njoints.joint1.kp = 200')
    with pytest.raises(InputError, match="another kp or kd"):
        fit(excited[0].log, tmp_path / "stiff.toml")
    with pytest.raises(InputError, match="exists"):
        fit(excited[0].log, "openarm", tmp_path / "stiff.toml")


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 99), st.floats(-3, 3)), min_size=1, max_size=12, unique_by=lambda row: row[0]))
def test_a_ticks_command_is_the_mean_of_what_held_during_it(rows):
    time, value = np.transpose(sorted(rows))
    each_step = value[np.maximum(np.searchsorted(time, np.arange(-10, 110), side="right") - 1, 0)]
    shuffled = Signal(np.array(rows)[:, 0], np.array(rows)[:, 1:])
    assert_allclose(
        held_means(shuffled, np.arange(-10, 111, 8.0))[:, 0], each_step.reshape(-1, 8).mean(axis=1), atol=1e-9
    )


def test_the_pages_of_a_fit_and_an_inspection_have_plots_and_keep_names_as_text(tmp_path, fitted, arm):
    write_result(tmp_path / "fit.html", fitted[0])
    log = write_log(tmp_path / "<i>.csv", np.delete(TIME, slice(500, 600)), np.delete(lifting(TIME), slice(500, 600)))
    write_result(tmp_path / "inspect.html", inspect(log, RADIANS))
    fit_page, inspect_page = ((tmp_path / f"{name}.html").read_text() for name in ("fit", "inspect"))
    assert "<td>payload</td>" in fit_page
    assert ("<td>gap</td>" in inspect_page, "&lt;i&gt;.csv" in inspect_page, "<i>" in inspect_page) == (
        True,
        True,
        False,
    )
    assert fit_page.count("data:image/svg") == inspect_page.count("data:image/svg") == 1
