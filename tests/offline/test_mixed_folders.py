"""Folders as other people leave them: several arms, commands in a file of their own, LeRobot's normalised range."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from robopg.arm import Arm, load_arm
from robopg.errors import InputError
from robopg.logs import read_recordings
from robopg.offline import convert, inspect
from robopg.offline.evidence import commanded, of_arm
from robopg.settings import merged
from tests.logs.made import COMMAND, POSITION, TIME, read, text, written

ARM, SO101, RAD = load_arm("openarm"), load_arm("so101"), {"unit": "rad"}


def log(path, *prefixes, joints=7, command_scale=1.0):
    names = [f"{prefix}{number + 1}" for prefix in prefixes for number in range(joints)]
    sway = np.tile(POSITION[:, :1] / 10 + 0.2, len(names))
    header = ",".join(["time", *(f"{name}_{part}" for part in ("pos", "cmd") for name in names)])
    return written(path, text(header, [TIME, sway, (sway + 0.01) * command_scale]))


def test_a_folders_logs_of_other_arms_are_left_out_but_one_that_is_named_is_refused(tmp_path):
    short, own = log(tmp_path / "a.csv", "joint", joints=3), log(tmp_path / "b.csv", "joint")
    (recording,) = of_arm(tmp_path, RAD, ARM)
    assert (recording.path, recording.notes[-1].startswith(f"Left out {short}")) == (own, True)
    with pytest.raises(InputError, match=r"a\.csv has the joints joint1, joint2, joint3, and openarm has [^-]*$"):
        of_arm([short, own], RAD, ARM)


def test_two_arms_that_would_both_match_are_never_fitted_as_one(tmp_path):
    log(tmp_path / "a.csv", "kuka_joint")
    own = log(tmp_path / "b.csv", "right_joint")
    with pytest.raises(InputError, match=r"may be two arms.*--joints 'kuka_joint\*' or --joints 'right_joint\*'"):
        of_arm(tmp_path, RAD, ARM)
    assert [each.path for each in of_arm(tmp_path, RAD | {"joints": "right_joint*"}, ARM)] == [own]


def test_the_side_in_an_arms_own_names_picks_it_from_a_log_of_two(tmp_path):
    both = log(tmp_path / "log.csv", "left_joint", "right_joint")
    right = ARM.model_copy(update={"joints": {f"my_right_{k}": v for k, v in ARM.joints.items()}})
    assert "right_joint1" in of_arm(both, RAD, right)[0].notes[-1]
    with pytest.raises(InputError, match=r"--joints 'left_joint\*' or --joints 'right_joint\*'"):
        of_arm(both, RAD, ARM)


def test_commands_on_another_scale_are_not_simulated(tmp_path):
    with pytest.raises(InputError, match="another scale"):
        commanded(of_arm(log(tmp_path / "log.csv", "joint", command_scale=np.pi / 180), RAD, ARM), ARM)


def test_tables_named_as_states_and_as_commands_are_one_log_whose_draft_says_so(tmp_path):
    folder = written(tmp_path / "run/joint_states.csv", text("t,q1,q2,q3", [TIME, POSITION])).parent
    commands = written(folder / "control.csv", text("t,q1,q2,q3", [TIME[::2], COMMAND[::2]]))
    inspect(tmp_path, draft_to=tmp_path / "draft.toml")
    for mapping in (None, tmp_path / "draft.toml"):
        ((run,),) = (each.runs for each in read_recordings(tmp_path, mapping))
        assert_array_equal(run.position.value, POSITION)
        assert_array_equal(run.command.value, COMMAND[::2])
    written(commands, "when,what\n1,2\n3,4\n")
    alone = read(folder)
    assert (alone.runs[0].command, "was not taken as its commands" in alone.notes[-1]) == (None, True)


def test_the_unit_range_runs_from_stop_to_stop_the_way_that_the_servo_turns(tmp_path):
    header = ",".join(["time", *(f"{name}.pos" for name in SO101.joints)])
    path = written(tmp_path / "log.csv", text(header, [TIME[:3], np.tile([[-100], [0], [100]], 5)]))
    arm = Arm.parse(merged(SO101.model_dump(), {"joints": {"elbow_flex": {"motor": {"sign": -1}}}}), "mirrored")
    ends = np.linspace(arm.column("limits.lower"), arm.column("limits.upper"), 3)
    ends[:, 2] = ends[::-1, 2]
    assert_allclose(of_arm(path, {"unit": "range"}, arm)[0].runs[0].position.value, ends, atol=1e-12)
    with pytest.raises(InputError, match="needs an --arm"):
        convert(path, tmp_path / "out.csv", {"unit": "range"})
