import numpy as np
import pytest

from robopg.emulate import Lockstep, Mismatch
from robopg.errors import InputError
from tests.bus.rig import HOME, OPENARM, Rig


def test_an_arm_left_alone_stays_at_rest():
    world = Lockstep("openarm")
    world.clock.sleep_until(5)
    record = world.record()
    assert np.abs(record.position).max() < 0.05
    assert not record.enabled.any()
    assert np.diff(record.time).max() <= 0.005


def test_the_tool_is_where_the_makers_model_has_it():
    assert Lockstep("openarm", pose=np.zeros(7)).physics.tool == pytest.approx([-0.01, -0.1535, -0.606])


def test_mass_and_gains_set_the_sag():
    rig = Rig(pose=HOME, mismatch=Mismatch(mass=1.2, gains=0.8, friction=0)).start()
    rig.wait(3)
    assert HOME[3] - rig.physics.position[3] == pytest.approx(0.2 * 4.381 / (0.8 * 60), rel=0.08)


def test_friction_holds_a_joint_back():
    def travel(friction):
        rig = Rig(mismatch=Mismatch(friction=friction)).start()
        rig.tick(rig.setpoint._replace(position=np.array([0, 0, 0, 0, 0.05, 0, 0])))
        rig.wait(0.3)
        return rig.physics.position[4]

    assert travel(1) > 0.035 > 0.02 > travel(15)


def test_delay_holds_a_command_back():
    def first_torque(delay):
        rig = Rig(pose=HOME, mismatch=Mismatch(delay=delay)).start()
        rig.wait(0.1)
        record = rig.world.record()
        return record.time[record.kp[:, 0] > 0][0]

    assert first_torque(0.02) - first_torque(0) == pytest.approx(0.02, abs=0.004)


@pytest.mark.parametrize("pose", [np.zeros(6), np.full(7, 3.0), np.full(7, np.nan)])
def test_a_wrong_starting_pose_is_refused(pose):
    with pytest.raises(InputError, match="starting pose"):
        Lockstep(OPENARM, pose=pose)
