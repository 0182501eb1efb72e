import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from robopg.cli import main
from robopg.logs import Recording, Signal, Trace, read_recordings
from robopg.offline import inspect
from robopg.offline.audit import commands_are_states, lag
from robopg.offline.inspecting import audit
from tests.logs import made
from tests.logs.recording import ARM

TIME = np.arange(2000) / 100
SPEEDS, HOME = np.linspace(1, 2.2, 7), (ARM.column("limits.lower") + ARM.column("limits.upper")) / 2


def motion(time, speeds=SPEEDS):
    return HOME + 0.4 * np.sin(time[:, None] * speeds)


COMMAND = motion(TIME)
POSITION = motion(TIME - 0.033) + np.random.default_rng(0).normal(0, 1e-4, COMMAND.shape)
VELOCITY = 0.4 * SPEEDS * np.cos((TIME[:, None] - 0.033) * SPEEDS)


def recording(time=TIME, rows=slice(None), **signals):
    signals = {"position": POSITION, "command": COMMAND, **signals}
    runs = (Trace(**{name: Signal(time[rows], value[rows]) for name, value in signals.items() if value is not None}),)
    return Recording(Path("log"), "made", tuple(ARM.joints), True, runs, runs, stated_rate=100)


def changed(array, place, value):
    array = array.copy()
    array[place] = value
    return array


def test_a_sound_log_has_no_findings():
    result = audit(recording(velocity=VELOCITY, torque=VELOCITY), ARM)
    assert result.findings == ()
    assert (result.rows, result.rate_hz, result.lag_s) == (2000, pytest.approx(100), 0.033)


STUCK = changed(POSITION, np.s_[500:600, 2], POSITION[500, 2])
FAULTS = {
    "gap": ("gap", recording(rows=np.r_[:700, 750:2000]), (), 6.99),
    "repeat": ("repeated_time", recording(rows=np.r_[:700, 699:2000]), (), 6.99),
    "backwards": ("backwards", recording(rows=np.r_[:700, 701, 700, 702:2000]), (), 7.01),
    "rate": ("rate", recording(TIME * 1.1), (), None),
    "read twice": ("repeated_rows", recording(position=changed(POSITION, 300, POSITION[299])), (), 2.99),
    "NaN": ("missing", recording(position=changed(POSITION, np.s_[5:9, 1], np.nan)), ("joint2",), None),
    "empty": ("missing", recording(position=changed(POSITION, np.s_[:, 1], np.nan)), ("joint2",), None),
    "frozen": ("frozen", recording(position=STUCK), ("joint3",), 5.0),
    "frozen, no commands": ("frozen", recording(position=STUCK, command=None), ("joint3",), 5.0),
    "dead": ("frozen", recording(position=changed(POSITION, np.s_[:, 4], 0.1)), ("joint5",), None),
    "position": ("limit", recording(position=changed(POSITION, np.s_[900, 6], 3), velocity=VELOCITY), ("joint7",), 9.0),
    "speed": ("limit", recording(velocity=changed(VELOCITY, np.s_[900, 0], -99)), ("joint1",), 9.0),
    "torque": ("limit", recording(torque=changed(VELOCITY, np.s_[900, 1], 500)), ("joint2",), 9.0),
    "one in degrees": ("unit_mismatch", recording(command=COMMAND * [1, 57.3, 1, 1, 1, 1, 1]), ("joint2",), None),
    "speeds in degrees": ("unit_mismatch", recording(velocity=np.degrees(VELOCITY)), tuple(ARM.joints), None),
    "all in degrees": (
        "unit_mismatch",
        recording(position=np.degrees(POSITION), command=None),
        tuple(ARM.joints),
        None,
    ),
    "radians twice": ("unit_mismatch", recording(position=np.radians(POSITION), command=None), (), None),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_found_where_it_was_put(fault):
    kind, log, joints, start = FAULTS[fault]
    (found,) = (finding for finding in audit(log, ARM).findings if finding.kind == kind)
    assert found.joints == joints
    assert [span.start for span in found.times] == pytest.approx([] if start is None else [start])


def test_a_time_is_on_its_own_runs_clock():
    runs = (*recording().runs, *recording(position=STUCK).runs)
    (frozen,) = (it for it in audit(replace(recording(), runs=runs)).findings if it.kind == "frozen")
    assert [(span.run, span.start, span.end) for span in frozen.times] == [pytest.approx((1, 5, 5.99))]


@pytest.mark.parametrize(
    ("command", "fake"),
    [
        (np.roll(POSITION, -1, axis=0).astype(np.float32).astype(float), True),
        (np.roll(POSITION, -1, axis=0) - POSITION, True),
        (POSITION, True),
        (motion(TIME - 0.023), False),  # a real command, one row ahead
    ],
)
def test_commands_made_from_the_states_are_found(command, fake):
    log = recording(command=command)
    assert commands_are_states(log) == fake
    assert ("next_state" in [finding.kind for finding in audit(log).findings]) == fake


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.floats(0, 0.4), st.floats(0.5, 12))
def test_the_lag_is_found_between_rows_and_not_a_period_later(delay, speed):
    speeds = np.full(7, speed)
    found = lag(recording(position=motion(TIME - delay, speeds), command=motion(TIME, speeds)))
    assert [found.seconds, *found.by_joint.values()] == pytest.approx([delay] * 8, abs=3e-4)


@pytest.mark.parametrize("rows", [1, 2, 3, 12])
def test_a_very_short_log_is_inspected(rows):
    assert audit(recording(rows=slice(rows), velocity=VELOCITY), ARM).rows == rows


def test_a_slower_gripper_on_the_same_topic_is_no_fault(tmp_path):
    with made.Bag(tmp_path / "log", "bag") as bag:
        for row, time in enumerate(made.TIME):
            bag.write("/joint_states", time, bag.state(time, made.NAMES, made.POSITION[row]))
            if row % 4 == 0:
                bag.write("/joint_states", time, bag.state(time - 0.013, ["finger"], [time / 100]))
    (log,) = inspect(bag.path).logs
    assert (log.rate_hz, [finding.kind for finding in log.findings]) == (pytest.approx(100), ["no_commands"])


def run(monkeypatch, capsys, *arguments):
    monkeypatch.setattr(sys, "argv", ["robopg", *map(str, arguments)])
    with pytest.raises(SystemExit) as exit:
        main()
    return exit.value.code or 0, *capsys.readouterr()


def test_the_command_drafts_a_mapping_that_reads_the_same(tmp_path, monkeypatch, capsys):
    header = "stamp,a_pos,b_pos,c_pos,c_cmd,b_cmd,a_cmd,odd\x1b[2J"
    log = made.written(
        tmp_path / "log.csv", made.text(header, [made.TIME * 1e6, made.POSITION, made.COMMAND[:, ::-1], made.TIME])
    )
    status, out, _ = run(monkeypatch, capsys, "inspect", log, "--json", "--draft", draft := tmp_path / "map.toml")
    result = json.loads(out)
    assert (status, result["rows"], result["episodes"], result["joints"], result["lag_s"]) == (
        0,
        200,
        1,
        list("abc"),
        0.035,
    )
    assert result["rate_hz"] == pytest.approx(100)
    draft.write_text(draft.read_text().replace('# unit = "rad"', 'unit = "rad"'))
    (again,) = read_recordings(log, draft)
    assert (again.si, again.notes, again.joints) == (True, (), ("a", "b", "c"))
    assert np.array_equal(again.runs[0].command.value, made.COMMAND)
    status, out, _ = run(monkeypatch, capsys, "inspect", log, "--mapping", draft, "--joints", "x=b", "--rate", "50")
    assert {"joints: x", "lag s: 0.035"} <= set(out.splitlines())
    assert "finding: It states 50 Hz and runs at 100 Hz" in out
    status, _, error = run(monkeypatch, capsys, "inspect", log, "--draft", log)
    assert (status, error, log.read_text()[:5]) == (2, f"robopg: Cannot write {log}: File exists.\n", "stamp")


def test_a_log_that_does_not_open_still_gets_a_draft(tmp_path, monkeypatch, capsys):
    log = made.written(tmp_path / "log.csv", made.text("when,u,v,w", [made.TIME, made.POSITION]))
    draft = tmp_path / "map.toml"
    assert run(monkeypatch, capsys, "inspect", log, "--draft", draft)[0] == 2
    assert "# It has: when, u, v, w" in draft.read_text()
    flags = [
        "--mapping",
        draft,
        "--time",
        "when",
        "--position",
        "u,v",
        "--command",
        "v, u",
        "--goal",
        "u,v,w",
        "--json",
    ]
    (result,) = json.loads(run(monkeypatch, capsys, "inspect", log, *flags)[1])["logs"]
    assert (result["joints"], result["signals"]) == (["u", "v"], ["position", "command", "inputs/goal"])
