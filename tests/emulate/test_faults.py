import re

import pytest

from robopg.emulate import Fault, Lockstep, judge
from robopg.emulate.line import Line
from robopg.errors import InputError
from tests.bus.rig import HOME, OPENARM, Rig, openarm

FRAME = b"0123456789\r"


def carried(text, way="commands", seed=0):
    line = Line(re.compile(rb"(?<=\r)"), seed)
    line.faults = [Fault.from_text(text)]
    return [line.carry(FRAME, way) for _ in range(2000)]


def test_the_text_form():
    assert Fault.from_text("hot, joint=elbow,at=2,duration=0.5,size=90") == Fault(
        kind="hot", joint="elbow", at=2, duration=0.5, size=90
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "is not one of"),
        ("reboot", "Did you mean 'rebooted'"),
        ("hot,jont=joint1", "Did you mean 'joint'"),
        ("hot,joint=joint9", "has no 'joint9'"),
        ("hot,at", "at = ''"),
        ("hot,size=nan", "finite"),
        ("lost,size=5", "from 0 to 1"),
        ("lost,joint=joint1", "lost takes no joint"),
        ("rebooted,duration=1", "rebooted takes no duration"),
        ("pushed,size=1e30", "at most"),
    ],
)
def test_a_wrong_fault_is_refused(text, words):
    with pytest.raises(InputError, match=words):
        Lockstep(OPENARM).inject(text)


@pytest.mark.parametrize(
    ("kind", "as_named"),
    [
        ("lost", lambda frame: frame == b""),
        ("cut", FRAME.startswith),
        ("damaged", lambda frame: (int.from_bytes(frame) ^ int.from_bytes(FRAME)).bit_count() == 1),
        ("garbage", lambda frame: frame.startswith(FRAME)),
    ],
)
def test_a_line_fault_strikes_its_share_of_one_way_and_follows_the_seed(kind, as_named):
    text = f"{kind},size=0.1,way=commands"
    struck = [frame for frame in carried(text) if frame != FRAME]
    assert 150 < len(struck) < 250
    assert all(map(as_named, struck))
    assert set(carried(text, "replies")) == {FRAME}
    assert carried(text) == carried(text) != carried(text, seed=1)


def test_a_push_starts_and_ends_on_time_and_yields_by_its_torque_over_kp():
    rig = Rig(pose=HOME).start()
    rig.world.inject("pushed,joint=joint5,at=0.5,duration=1,size=2")
    for moment, position in ((0.499, 0), (1.499, 0.2), (2.5, 0)):
        rig.clock.sleep_until(moment)
        assert rig.physics.position[4] == pytest.approx(position, abs=0.01)


def test_a_fault_that_is_yet_to_come_changes_nothing():
    rigs = Rig(pose=HOME).start(), Rig(pose=HOME).start()
    rigs[1].world.inject("rebooted,at=100")
    clean, waiting = (rig.glide(0, 0.2, 0.7) for rig in rigs)
    assert clean.position.tolist() == waiting.position.tolist()
    assert rigs[0].verdict() == rigs[1].verdict()


def test_a_motor_that_gets_hotter_than_its_own_limit_lets_go():
    rig = Rig(pose=HOME).start()
    rig.world.inject("hot,joint=joint4,size=110")
    assert rig.run(0.35)[-1].enabled.all()
    assert "joint4, id 4, reports a hot coil" in rig.run(0.6)[-1].fault
    verdict = rig.verdict()
    assert verdict.violations == []
    assert [line.split(":")[0] for line in verdict.forced] == ["joint4, drop"]
    slow = judge(rig.world.record(), openarm(joints={"joint4": {"limits": {"speed": 1, "rated_speed": 1}}}))
    assert slow.violations == []
    assert slow.forced[1].startswith("joint4, speed")


def test_a_reversed_joint_is_an_emulator_with_another_arm_file():
    rig = Rig(OPENARM, real=openarm(joints={"joint5": {"motor": {"sign": -1}}}), pose=HOME).start()
    assert rig.glide(4, 0.3).position[4] == pytest.approx(0.3, abs=0.03)
    assert rig.physics.position[4] == pytest.approx(-0.3, abs=0.03)
