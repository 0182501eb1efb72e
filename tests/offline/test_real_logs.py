"""Other people's robots. The logs are not in the repository; the values were measured apart from robopg."""

import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

from robopg.arm import load_arm
from robopg.logs import LogMapping, read_recordings
from robopg.offline import fit, resimulate
from robopg.offline.audit import commands_are_states, lag
from robopg.offline.inspecting import audit
from robopg.settings import read_toml

ROOT = Path(__file__).parents[2]
LOGS, MAPPINGS = ROOT.parent / "shared/logs", ROOT / "examples/mappings"
pytestmark = pytest.mark.skipif(not LOGS.is_dir(), reason="needs ../shared/logs")


@cache
def opened(name, mapping=None, joints=None):
    mapping = MAPPINGS / f"{mapping}.toml" if mapping else LogMapping.parse({"joints": joints}, "")
    (recording,) = read_recordings(LOGS / name, mapping)
    return recording, audit(recording)


def found(result, kind):
    return [finding for finding in result.findings if finding.kind == kind]


def joints_with(result, kind):
    return {joint for finding in found(result, kind) for joint in finding.joints}


def assert_ends(recording, first, last):
    for values, row in ((first, recording.runs[0].position.value[0]), (last, recording.runs[-1].position.value[-1])):
        digits = len(values.split()[0].partition(".")[2])
        assert row == approx(np.array(values.split(), float), abs=1.1 * 10.0**-digits if digits else 0)


def assert_whole_rows(recording, result, rows, before, after, skip, columns=slice(None)):
    """The reference shifts by whole rows. Ours is free, so it must round to that and do no worse."""
    errors = [
        np.vstack(
            [(it.position.value[skip:] - it.command.value[skip - shift : -shift or None]) for it in recording.runs]
        )
        for shift in (0, rows)
    ]
    assert [np.sqrt(np.mean(error[:, columns] ** 2)) for error in errors] == approx([before, after], rel=0.02, abs=1e-9)
    assert round(result.lag_s * result.rate_hz) == rows
    assert result.tracking_rms == approx(before, rel=0.05)
    assert result.tracking_rms_after_lag <= max(1.02 * after, 0.03 * before)


OPENARM = {
    ("", "left"): (
        "8.076 -7.005 32.206 24.884 0.011 -0.339 23.485",
        "-0.164 0.098 0.033 0.142 0.361 -0.841 -0.011",
        3,
        0.879,
        0.774,
    ),
    ("", "right"): (
        "-8.579 7.114 -28.578 26.217 -81.035 27.376 0.142",
        "-0.011 -0.011 -0.055 0.077 -0.011 0.033 -0.011",
        3,
        0.888,
        0.682,
    ),
    ("2", "left"): (
        "-0.164 -0.033 -0.055 0.055 -0.077 -0.208 -0.186",
        "-0.142 -0.164 0.033 0.142 0.383 -0.361 0.011",
        2,
        0.766,
        0.554,
    ),
    ("2", "right"): (
        "0.011 0.951 -0.055 0.077 0.011 0.033 -0.011",
        "0.142 -0.011 -0.055 0.077 -0.142 -0.186 0.142",
        2,
        1.011,
        0.914,
    ),
    ("3", "left"): (
        "-2.874 -10.808 90.062 24.884 81.209 -26.327 4.295",
        "-0.033 -0.142 -0.098 0.142 0.120 -0.142 -0.142",
        2,
        0.640,
        0.486,
    ),
    ("3", "right"): (
        "4.295 0.951 81.100 1.869 -0.142 -12.797 -0.033",
        "0.142 -0.011 -0.055 0.077 -0.011 -0.011 0.033",
        4,
        1.115,
        0.779,
    ),
}


@pytest.mark.parametrize(("number", "side"), OPENARM)
def test_openarm_values(number, side):
    log, result = opened(f"openarm_lerobot_v3/rpl_demo{number}", joints=f"{side}_joint_*")
    first, last, *lagging = OPENARM[number, side]
    rows, duration = (7142, 119.017) if number == "3" else (5953, 99.2)
    assert (result.rows, result.episodes, result.units) == (rows, 1, "degrees")
    assert (result.duration_s, result.rate_hz) == approx((duration, 60), abs=1e-3)
    assert_ends(log, first, last)
    assert_whole_rows(log, result, *lagging, skip=60)


def test_openarm_traps():
    first, second, third = (opened(f"openarm_lerobot_v3/rpl_demo{number}")[1] for number in ("", "2", "3"))
    assert len(first.joints) == 16
    assert joints_with(first, "never_commanded") == {"left_joint_6", "right_joint_5", "right_joint_6", "right_joint_7"}
    assert joints_with(second, "never_commanded") >= {"left_joint_6", "right_joint_5"}
    assert "left_joint_6" in joints_with(third, "never_commanded")
    assert "up to 90.1 from the arm" in found(third, "jump")[0].text
    assert [len(found(result, "blocked")) for result in (first, second, third)] == [0, 0, 1]
    assert re.match(r"right_joint_2: .* 19\.\d short .* at 91\.\d s.* peaks at 39\.", found(third, "blocked")[0].text)
    for result in (first, second, third):
        assert len(found(result, "zeros")) == 2
        assert {"left_joint_3", "right_joint_3"} <= joints_with(result, "velocity")
    log, _ = opened("openarm_lerobot_v3/rpl_demo", "left_arm")
    assert (log.si, len(log.joints), log.runs[0].position.value[0, 0]) == (True, 7, approx(np.radians(8.076), abs=1e-5))


KUKA = {
    1: (
        "-0.9862 -0.0742 -1.6906 -1.2681 -0.0743 -1.8316 -1.2681",
        "-0.6591 -0.6330 -1.1299 -0.8475 -0.6331 -1.2241 -0.8474",
        1.4055,
        0.647,
        0.00015,
    ),
    2: (
        "-0.9863 -0.0743 -1.6905 -1.2679 -0.0745 -1.8315 -1.2679",
        "-0.6566 -0.6350 -1.1258 -0.8443 -0.6349 -1.2196 -0.8443",
        1.4120,
        0.650,
        0.00016,
    ),
    3: (
        "-0.9867 -0.0475 -1.6914 -0.9866 -0.0950 -1.8323 -1.2684",
        "-0.6176 -0.4419 -1.0592 -0.6179 -0.8840 -1.1475 -0.7944",
        0.7085,
        0.622,
        0.00034,
    ),
}


@pytest.mark.parametrize("number", KUKA)
def test_kuka(number):
    log, result = opened(name := f"kuka_lwr4_npz/measurements_{number}.npz")
    first, last, seconds, before, after = KUKA[number]
    assert_ends(log, first, last)
    assert (result.rows, result.units, result.lag_s) == (5027, "radians", approx(seconds, abs=5e-4))
    assert (result.duration_s, result.rate_hz) == approx((25.13, 200), abs=0.01)
    positions, speeds = found(result, "unit_mismatch")
    assert "commands are 57.3 times too small" in positions.text
    assert f"velocities are {57.29 if number == 3 else 28.65} times too small" in speeds.text
    assert found(result, "long_lag")
    mended, result = opened(name, "rescaled_targets")
    assert not found(result, "unit_mismatch")
    following = lag(mended, window=(2, 23))
    assert following.rms_before == approx(before, rel=0.01)
    assert following.rms_after < 1.1 * after


def test_panda_excitation():
    log, result = opened("panda_excitation_txt", "number_per_line")
    assert_ends(
        log,
        "-0.9584 0.5622 -1.4576 -2.2141 -2.5711 3.0661 -0.1646",
        "-1.3227 -0.9949 0.6851 -1.3005 0.2476 2.5645 -0.4207",
    )
    assert (result.rows, result.command_rows) == (20544, 20545)
    assert (result.duration_s, result.median_step_s) == approx((20.9991, 0.001))
    assert (result.lag_s, result.velocity_lag_s) == approx((0.016, 0.021), abs=5e-4)
    assert (result.tracking_rms, result.tracking_rms_after_lag) == approx((0.0120, 0.0014), rel=0.03)
    assert lag(log, ("velocity", "command_velocity"))[2:] == approx((0.0294, 0.0080), rel=0.05)
    assert result.by_joint["joint2"].peak_torque == approx(38.33, abs=0.005)
    assert (found(result, "gap")[0].count, found(result, "repeated_rows")[0].count) == (504, 1255)
    assert "from 0.7 to 8.81 ms" in found(result, "uneven_clock")[0].text
    assert found(result, "rate")


SO101 = {
    "random_waypoints": (
        2070,
        41.505,
        "0.0069 0.0077 0.5668 -0.0015 -0.0061 0.5030",
        "-0.0069 0.0690 0.5223 -0.0061 -0.0138 0.5010",
        5,
        0.0394,
        0.0328,
    ),
    "fast_transitions": (
        2330,
        46.720,
        "-0.0069 0.0046 0.5760 -0.0015 -0.0077 0.4957",
        "-0.0084 0.0736 0.5407 -0.0015 -0.0123 0.4957",
        7,
        0.0391,
        0.0350,
    ),
    "lissajous_pattern": (
        2900,
        58.156,
        "-0.0100 0.0123 0.5699 -0.0015 -0.0077 0.4957",
        "-0.0115 0.0752 0.5561 -0.0061 0.0107 0.4971",
        8,
        0.0293,
        0.0276,
    ),
}


@pytest.mark.parametrize("motion", SO101)
def test_so101_tables(motion):
    log, result = opened(f"so101_sysid_csv/{motion}", "two_tables")
    rows, duration, first, last, *lagging = SO101[motion]
    assert log.joints == ("Rotation", "Pitch", "Elbow", "Wrist_Pitch", "Wrist_Roll", "Jaw")
    assert (result.rows, result.duration_s) == approx((rows, duration), abs=1e-3)
    assert result.median_step_s == approx(0.02006, abs=1e-5)
    assert_ends(log, first, last)
    assert_whole_rows(log, result, *lagging, skip=50, columns=slice(5))
    assert found(result, "unsigned_torque")
    assert set() < joints_with(result, "offset") <= {"Pitch", "Elbow"}
    assert joints_with(result, "never_commanded") == ({"Rotation", "Elbow"} if "lissajous" in motion else set())
    assert "taken to be in us" in read_recordings(log.path / "state_motor.csv")[0].notes[0]


def test_so101_lerobot():
    log, result = opened("so101_lerobot_v3")
    assert log.joints == ("shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "gripper")
    assert [len(episode.position.time) for episode in log.episodes] == [373, 374, 372, 373]
    assert_ends(log, "-17.850 -71.342 68.073 34.937 -56.349 4.043", "-3.178 -78.289 97.551 63.708 -49.935 2.695")
    assert_whole_rows(log, result, 4, 3.95, 2.18, skip=15)
    assert {round(30 * joint.lag_s) for joint in result.by_joint.values()} == {4}
    assert (log.si, log.cut_short, commands_are_states(log)) == (False, False, False)
    assert result.units.startswith("LeRobot's normalised")
    as_degrees = audit(*read_recordings(log.path, LogMapping(unit="deg")))
    assert "normalised" in found(as_degrees, "unit_mismatch")[0].text


def test_so101_with_no_real_commands():
    log, result = opened("so101_dual_lerobot_v21")
    lengths = [len(episode.position.time) for episode in log.episodes]
    assert (result.rows, len(lengths), lengths[:3], lengths[-1], min(lengths)) == (5541, 25, [348, 280, 274], 195, 186)
    assert (np.ptp(log.episodes[0].position.time), 1 / result.rate_hz) == approx((18.714, 0.0541), rel=1e-3)
    assert_ends(
        log,
        "2008 1498 2343 2811 3278 2021 1826 885 2468 2873 2082 1521",
        "1848 1393 2310 2890 3260 2030 1713 783 2212 3294 1889 1572",
    )
    assert_whole_rows(log, result, 1, 15.3, 0, skip=15)
    assert (result.units, commands_are_states(log)) == ("encoder ticks", True)
    assert "only the next position" in found(result, "next_state")[0].text
    assert re.search(r"states 20 Hz .* up to 1\.36 s", found(result, "rate")[0].text)


HEBI = {
    "17-23-12": (
        2911,
        2870,
        29.097,
        "-0.1694 0.3429 1.3212",
        "0.1958 0.5878 1.3169",
        [30, 28, 41, 29],
        [0.0185, 0.0141],
    ),
    "20-05-59": (
        1926,
        1882,
        19.248,
        "0.0071 0.3038 1.1520",
        "-0.3389 0.5124 1.2166",
        [52, 45, 185, 34],
        [0.0320, 0.0307],
    ),
}


@pytest.mark.parametrize("name", HEBI)
def test_hebi(name):
    log, result = opened(f"hebi_ros1_bag/2022-01-27-{name}.bag")
    *sizes, first, last, lags, errors = HEBI[name]
    assert log.joints == ("Red/1", "Red/2", "Red/3")
    assert [result.rows, result.command_rows, result.duration_s] == approx(sizes, abs=1e-3)
    assert_ends(log, first, last)
    assert [1000 * each.lag_s for each in (result, *result.by_joint.values())] == approx(lags, abs=1.1)
    assert [result.tracking_rms, result.tracking_rms_after_lag] == approx(errors, rel=0.02)
    assert re.search(r"0\.4[1-3]", found(result, "late_commands")[0].text)
    assert "commanded torques" in found(result, "zeros")[0].text
    assert joints_with(result, "tracking") == {"Red/2"}


def test_a_panda_that_stands_still():
    log, result = opened("panda_ros1_bag")
    assert_ends(log, *["-0.0716 -0.3517 0.0503 -2.2770 -0.1225 1.8824 0.9424 0 0"] * 2)
    assert (result.rows, result.duration_s, result.rate_hz) == approx((988, 32.9, 30), abs=1e-3)
    assert log.runs[0].torque.value[:, [1, 3]].mean(axis=0) == approx([-15.3, 18.4], abs=0.1)
    assert joints_with(result, "frozen") == {"panda_finger_joint1", "panda_finger_joint2"}
    assert (len(found(result, "still")), len(found(result, "no_commands")), result.lag_s) == (1, 1, None)
    (received,) = read_recordings(log.path, LogMapping(clock="received"))
    assert np.ptp(received.runs[0].position.time - log.runs[0].position.time) == approx(1.58e-3 - 0.26e-3, abs=2e-5)


@pytest.mark.parametrize("suffix", [".db3", ".converted.mcap"])
def test_a_bare_ros_2_bag(suffix):
    log, result = opened(f"panda_ros2_db3/panda_exciting_trajectory{suffix}")
    assert log.joints == tuple(f"fer_joint{number}" for number in range(1, 8))
    assert_ends(
        log,
        "-2.2533 -0.4705 0.7768 -1.7194 -0.3517 1.5525 0.4855",
        "-2.2551 -0.4715 0.7776 -1.7132 -0.3571 1.5538 0.4837",
    )
    assert (result.rows, result.duration_s, result.rate_hz) == approx((727, 24.2001, 30), abs=1e-4)
    assert (log.runs[0].position.time[0], result.by_joint["fer_joint2"].peak_torque) == approx((0, 32.39), abs=0.005)
    assert (len(found(result, "no_commands")), log.cut_short, len(log.notes)) == (1, False, 1)


def test_a_fit_on_one_motion_of_a_real_so101_beats_the_per_joint_model_on_the_others():
    """That model gets 0.0137 and 0.0204 rad."""
    names = dict(
        zip(load_arm("so101").joints, ("Rotation", "Pitch", "Elbow", "Wrist_Pitch", "Wrist_Roll"), strict=True)
    )
    mapping = LogMapping.parse(read_toml(MAPPINGS / "two_tables.toml") | {"joints": names}, "")
    arm = fit(LOGS / "so101_sysid_csv/random_waypoints", "so101", mapping=mapping).details.arm
    assert resimulate(LOGS / "so101_sysid_csv/fast_transitions", arm, mapping).rms < 0.0137
    assert resimulate(LOGS / "so101_sysid_csv/lissajous_pattern", arm, mapping).rms < 0.0204
