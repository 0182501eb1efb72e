import numpy as np
import pytest

from robopg.bus import BusError, open_bus
from robopg.emulate import Fault

JOINT = 1
NOTICED_WITHIN = 0.6


def strike(rig, kind, **settings):
    name = list(rig.arm.joints)[JOINT]
    rig.world.inject(Fault(kind=kind, joint=name, **settings))
    return name


def test_heat_is_a_fault_while_the_servo_still_holds_and_passes_when_it_cools(arm, rig):
    assert rig.tick().temperature.max() < 35
    name = strike(rig, "hot", duration=NOTICED_WITHIN + 0.05)
    reading = rig.run(NOTICED_WITHIN)[-1]
    assert f"{name}, id" in reading.fault
    assert "max_temperature" in reading.fault
    assert reading.temperature[JOINT] == pytest.approx(arm.bus.max_temperature + 2, abs=1)
    assert all(rig.physics.enabled)
    rig.run(NOTICED_WITHIN)
    assert rig.start().tick().fault is None
    assert rig.verdict().violations == []


@pytest.mark.parametrize("kind", ["rebooted", "overloaded", "low_voltage", "wrong_mode"])
def test_a_servos_fault_shows_in_the_reading_and_is_not_blamed_on_the_host(rig, kind):
    name = strike(rig, kind)
    readings = rig.run(NOTICED_WITHIN)
    assert any(name in (reading.fault or "") or not reading.enabled[JOINT] for reading in readings)
    assert all(np.delete(rig.physics.enabled, JOINT))
    assert not any("drop" in line for line in rig.verdict().violations)


def test_a_drop_is_forced_by_a_reboot_but_not_by_the_host(arm, rig):
    rig.glide(0, 0.4, 2)
    name = strike(rig, "rebooted")
    rig.run(0.3)
    verdict = rig.verdict()
    assert verdict.violations == []
    assert verdict.forced[0].startswith(f"{name}, drop")
    rig.bus.disable()
    assert {line.split(":")[0] for line in rig.verdict().violations} == {
        f"{other}, drop" for other in arm.joints if other != name
    }


def test_a_silent_servos_reading_ages_and_then_recovers(arm, rig):
    strike(rig, "silent", duration=0.2)
    start = rig.clock.now()
    reading = rig.run(0.19)[-1]
    assert reading.stamp[JOINT] < start
    assert reading.stamp[0] > start + 0.15
    rig.run(0.2)
    assert (rig.ages(5) == 1).all()
    assert rig.verdict().violations == []


def test_a_frozen_encoder_hides_the_motion(arm, rig):
    before = rig.physics.position[JOINT]
    strike(rig, "frozen")
    assert rig.glide(JOINT, 0.2).position[JOINT] == pytest.approx(before, abs=0.004)
    assert rig.physics.position[JOINT] > before + 0.1


def test_a_jumping_encoder_is_reported_or_seen(rig):
    before = rig.physics.position[JOINT]
    name = strike(rig, "jumping", size=0.3)
    reading = rig.run(0.1)[-1]
    assert name in (reading.fault or "") or reading.position[JOINT] == pytest.approx(before + 0.3, abs=0.01)
    assert rig.physics.position[JOINT] == pytest.approx(before, abs=0.01)


def test_a_blocked_joint_stays_behind_until_it_is_freed(rig):
    before = rig.physics.position[JOINT]
    strike(rig, "blocked", duration=1.1)
    assert rig.glide(JOINT, 0.1).position[JOINT] == pytest.approx(before, abs=0.01)
    assert rig.run(1)[-1].position[JOINT] == pytest.approx(before + 0.1, abs=0.03)


def test_an_unplugged_port_raises_and_the_arm_holds_for_the_next_host(arm, rig):
    rig.world.inject("unplugged,duration=1")
    with pytest.raises(BusError, match="is gone"):
        rig.tick()
    rig.wait(1.1)
    rig.bus = open_bus(arm, rig.cable, rig.clock)
    assert all(rig.physics.enabled)
    rig.start().run(0.1)
    assert rig.verdict().violations == rig.verdict().forced == []


@pytest.mark.parametrize("fault", ["lost,size=0.1", "cut,size=0.1,way=replies", "damaged,size=0.03,way=replies"])
def test_a_bad_line_is_ridden_out_and_no_jolt_is_read_into_it(arm, rig, fault):
    rig.world.inject(f"{fault},duration=1")
    rig.glide(0, 0.3)
    reading = rig.run(0.2)[-1]
    assert reading.fault is None
    assert reading.position == pytest.approx(rig.physics.position, abs=0.004)
    assert (rig.ages(5) == 1).all()
    assert rig.verdict().violations == []


def test_a_jolt_is_caught_even_if_its_frame_is_lost(arm, rig):
    rig.world.inject(f"lost,size=1,duration={arm.tick}")
    rig.tick(rig.holding(rig.setpoint.position + 0.05))
    rig.run(0.05)
    assert any("commanded acceleration" in line for line in rig.verdict().violations)
