import numpy as np
import pytest

from robopg.arm import load_arm
from robopg.control.envelope import Envelope
from robopg.errors import InputError
from robopg.policy.confinement import confined
from tests.bus.rig import changed


@pytest.mark.parametrize("order", [1, -1])
def test_a_pose_is_clear_only_if_it_is_clear_under_both_files(order):
    arm = load_arm("openarm")
    shelf, wall = {"low": [0.3, -0.3, -0.1], "high": [0.4, 0, 0]}, {"low": [0, -0.7, -1], "high": [1, -0.5, 1]}
    one = changed(arm, workspace={"keep_out": {"thing": shelf}, "floor": False})
    other = changed(arm, workspace={"keep_out": {"thing": wall}, "floor": -0.4})
    poses = np.random.default_rng(0).uniform(arm.column("limits.lower"), arm.column("limits.upper"), (2000, 7))
    first, second, both = (
        (Envelope(each).room(poses) >= 0).all(axis=1) for each in (one, other, confined(*[one, other][::order]))
    )
    assert (first & ~second).any()
    assert (second & ~first).any()
    assert (both == first & second).all()


@pytest.mark.parametrize("order", [1, -1])
def test_a_keep_out_in_both_files_spares_only_the_links_that_both_spare(order):
    arm, keep_out = load_arm("openarm"), {"shelf": {"low": [0.3, -0.3, -0.1], "high": [0.4, 0, 0]}}
    strict = changed(arm, workspace={"keep_out": keep_out})
    lax = changed(strict, workspace={"ignore": [*arm.workspace.ignore, *((joint, "shelf") for joint in arm.joints)]})
    poses = np.random.default_rng(0).uniform(arm.column("limits.lower"), arm.column("limits.upper"), (2000, 7))
    first, second, both = (
        (Envelope(each).room(poses) >= 0).all(axis=1) for each in (strict, lax, confined(*[strict, lax][::order]))
    )
    assert (second & ~first).any()
    assert (both == first).all()


def test_another_arms_limits_are_refused():
    with pytest.raises(InputError, match="limits for fr3 do not fit openarm"):
        confined(load_arm("openarm"), load_arm("fr3"))


def test_each_clearance_is_the_greater_of_the_two():
    arm = load_arm("so101")
    space = confined(arm, changed(arm, workspace={"clearance": 0.06, "self_clearance": None})).workspace
    assert (space.clearance, space.between_links) == (0.08, 0.06)


def test_a_hand_may_work_on_a_table_that_two_files_measured_differently():
    arm = load_arm("openarm-table")
    wider = changed(arm, table={"box": {"high": [0.8, 0.1, -0.362]}})
    both = confined(wider.touching(), arm)
    assert (both.table.box.high, both.workspace.keep_out) == ((0.8, 0.1, -0.36), arm.workspace.keep_out)
    assert both.table.touched
