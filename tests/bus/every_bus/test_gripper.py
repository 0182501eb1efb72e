import numpy as np
import pytest

from robopg.bus import BusError, open_bus
from tests.bus.rig import Rig, changed


@pytest.fixture
def gripper(arm):
    if arm.gripper is None:
        pytest.skip("This arm has no gripper.")
    return arm.gripper


def move(rig, opening):
    gripper = rig.arm.gripper
    return rig.run(abs(gripper.open - gripper.closed) / gripper.speed + 0.4, rig.setpoint._replace(grip=opening))[-1]


def test_it_goes_to_an_opening_at_its_own_speed_and_is_otherwise_left_alone(rig, gripper):
    assert rig.tick().grip == pytest.approx(0, abs=0.02)
    assert move(rig, 0.75).grip == pytest.approx(0.75, abs=0.02)
    assert move(rig, None).grip == pytest.approx(0.75, abs=0.02)
    assert rig.physics.fingers.position == pytest.approx(0.25 * gripper.closed + 0.75 * gripper.open, abs=0.02)
    record = rig.world.record()
    fastest = np.abs((record.gripper[25:, 0] - record.gripper[:-25, 0]) / (record.time[25:] - record.time[:-25])).max()
    assert 0.5 * gripper.speed < fastest < 1.3 * gripper.speed


def test_it_stalls_on_an_object_under_its_cap_and_keeps_it_for_the_next_host(rig, gripper):
    move(rig, 1)
    rig.physics.fingers.stops = sorted((gripper.angle(0.6), gripper.open))
    reading = move(rig, 0)
    assert (reading.grip, reading.fault) == (pytest.approx(0.6, abs=0.02), None)
    squeeze = abs(rig.physics.fingers.torque)
    assert 0.7 * gripper.torque < squeeze < 1.05 * gripper.torque
    rig.bus = open_bus(rig.arm, rig.cable, rig.clock)
    rig.bus.connect()
    rig.bus.enable(rig.setpoint)
    rig.run(0.3)
    assert abs(rig.physics.fingers.torque) == pytest.approx(squeeze, rel=0.15)
    assert rig.verdict().violations == []


@pytest.mark.parametrize("fault", ["silent", "rebooted", "hot"])
def test_its_faults_are_the_arms(rig, gripper, fault):
    rig.world.inject(f"{fault},joint=gripper")
    assert "gripper" in rig.run(0.6)[-1].fault


def test_an_arm_may_have_none(arm):
    rig = Rig(changed(arm, gripper=False), pose=arm.column("home")).start()
    assert rig.tick().grip is None
    with pytest.raises(BusError, match=r"no \[gripper\]"):
        rig.bus.write(rig.setpoint._replace(grip=0.5))
