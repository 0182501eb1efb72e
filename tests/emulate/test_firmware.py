"""The device side, spoken to in bare lines."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from robopg.emulate import Lockstep
from robopg.errors import InputError
from tests.bus.rig import HOME, OPENARM, openarm

CLASSIC = openarm(bus={"fd": False})
ENABLE, DISABLE, ZERO, CLEAR = (f"t0018FFFFFFFFFFFFFF{last}" for last in ("FC", "FD", "FE", "FB"))
POLL, TO_ONE_RADIAN = "t7FF80100CC0000000000", "t00188A3C7FF23D8CC7FF"


def say(world, *lines, wait=0.005):
    world.port.write("".join(line + "\r" for line in lines).encode())
    world.clock.sleep_until(world.clock.now() + wait)
    return world.port.read().decode()


def status(world):
    return say(world, POLL)[5]


@pytest.fixture
def world():
    world = Lockstep(CLASSIC)
    assert say(world, "C", "S8", "O", wait=0.1) == ""
    return world


def test_a_motor_is_limp_until_its_first_command_after_enable_and_then_holds_for_ever(world):
    assert say(world, TO_ONE_RADIAN).startswith("t011801")
    assert say(world, ENABLE, wait=0.5).startswith("t011811")
    assert world.physics.torque[0] == 0
    say(world, TO_ONE_RADIAN, wait=5)
    assert 0.8 < world.physics.position[0] < 1
    assert world.physics.torque[0] == pytest.approx(70 * (1 - world.physics.position[0]), abs=0.1)
    say(world, DISABLE, ENABLE)
    assert world.physics.torque[0] == 0


def test_set_zero_moves_the_reading(world):
    say(world, ENABLE, TO_ONE_RADIAN, wait=3)
    assert int(say(world, ZERO)[7:11], 16) == pytest.approx(0x7FFF, abs=3)


def test_the_timeout_is_fed_by_commands_but_not_by_polls_and_its_fault_is_latched(world):
    assert say(world, "t7FF801005509D0070000", wait=0.5) == "t011801005509D0070000\r"
    say(world, ENABLE)
    assert {say(world, "t00187FFF7FF0000007FF", wait=0.09)[5] for _ in range(5)} == {"1"}
    assert [status(world) for _ in range(6)][::5] == ["1", "D"]
    assert [say(world, line)[5] for line in (ENABLE, DISABLE, CLEAR, ENABLE)] == ["D", "D", "0", "1"]


def test_registers(world):
    assert say(world, "t7FF401003363") == ""
    assert say(world, "t7FF80100551400000040") == "t01180100551400001041\r"  # the gear ratio stays 9
    assert say(world, "t7FF40100AA01") == "t01140100AA01\r"
    say(world, "t7FF80100550A02000000", ENABLE)
    assert say(world, TO_ONE_RADIAN).startswith("t011811")
    assert world.physics.torque[0] == 0
    assert say(world, "t7FF40100AA01") == ""


def test_an_fd_motor_obeys_a_classic_host_that_cannot_hear_it():
    world = Lockstep(OPENARM)
    assert say(world, "O", ENABLE) == ""
    assert world.physics.enabled[0]
    assert say(world, "C", "Y5", "O", POLL).startswith("b011811")


def test_nothing_passes_while_closed_or_at_another_rate():
    world = Lockstep(CLASSIC)
    assert say(world, ENABLE) + say(world, "S6", "O", ENABLE) + say(world, "S8", ENABLE) == ""
    assert not world.physics.enabled[0]


def test_a_lawicel_acknowledges_and_stamps():
    world = Lockstep(openarm(bus={"fd": False, "adapter": "lawicel"}))
    assert say(world, "C", "S8", "Y5", "Z1", "O", "O", ENABLE[:-2], wait=1) == "\a\r\a\r\r\a\a"
    assert say(world, "t7FF401003315") == "z\rt0118010033150000484103E9\r"


def test_a_canable_fills_a_short_line_from_the_one_before(world):
    say(world, ENABLE, "t002")
    assert world.physics.enabled[:3] == [True, True, False]


def test_frames_take_bus_time(world):
    assert say(world, *[POLL] * 20, wait=0.003).count("\r") == 11  # 270 µs for a request and its reply
    assert say(world).count("\r") == 9


def test_encoder_noise_is_the_arm_files_and_follows_the_seed():
    def readings(seed):
        world = Lockstep(
            openarm(bus={"fd": False}, joints={"joint1": {"encoder": {"noise": 0.01}}}), seed=seed, pose=HOME
        )
        return [int(say(world, "O", POLL)[7:11], 16) * 25 / 65535 for _ in range(300)]

    assert readings(1) == readings(1) != readings(2)
    assert np.std(readings(1)) == pytest.approx(0.01, rel=0.15)


def test_an_unknown_model_is_refused():
    with pytest.raises(InputError, match="no Damiao model 'DM4311'"):
        Lockstep(openarm(joints={"joint7": {"motor": {"model": "DM4311"}}}))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.binary(max_size=30) | st.from_regex(rb"\A[tb](001|7FF)[0-9]0100(33|55|CC)[0-9A-F]{10}\r\Z")))
def test_another_motor_still_answers_after_any_input(pieces):
    world = Lockstep(CLASSIC)
    say(world, "O")
    world.port.write(b"".join(pieces))
    say(world, "", wait=0.05)
    assert "t01780700331500004841\r" in say(world, "C", "S8", "O", "t7FF407003315")
