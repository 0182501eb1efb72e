"""The ways in which these servos catch a careless host."""

from pathlib import Path

import pytest

from robopg.bus.dynamixel.table import TABLE as D
from robopg.bus.feetech.table import LOCK
from robopg.bus.feetech.table import TABLE as F
from robopg.bus.registers.packets import BROADCAST, PING, SYNC_READ, Parser
from robopg.emulate import Lockstep

ARMS = Path(__file__).parents[2] / "arms"


class Bench:
    def __init__(self, name):
        self.world = Lockstep(ARMS / f"{name}.toml")
        self.servo = self.world.device.servos[2]
        self.codec, self.position = self.servo.family.codec, self.world.physics.position

    def send(self, packet, wait=0.01):
        self.world.port.write(packet)
        self.world.clock.sleep_until(self.world.clock.now() + wait)
        return [(packet.id, *self.codec.reply(packet)) for packet in Parser(self.codec).feed(self.world.port.read())]

    def put(self, item, value, wait=0.01):
        return self.send(self.codec.sync_write(item.address, {3: item.encode(value)}), wait)

    def sync_read(self, ids, wait=0.01):
        return self.send(self.codec.encode(BROADCAST, SYNC_READ, self.codec.span(0, 4) + bytes(ids)), wait)


@pytest.fixture(params=["dynamixel", "feetech"])
def bench(request):
    return Bench(request.param)


def test_replies_come_in_the_order_asked_and_stop_at_a_silent_servo(bench):
    assert [id for id, *_ in bench.sync_read([5, 1, 3, 2])] == [5, 1, 3, 2]
    bench.world.inject("silent,joint=joint3")
    assert [id for id, *_ in bench.sync_read([5, 1, 3, 2])] == [5, 1]


def test_a_request_that_comes_too_soon_cuts_the_replies_short(bench):
    bench.sync_read([1, 2, 3], wait=0)
    assert [id for id, *_ in bench.sync_read([4, 5])] == [1, 4, 5]


def test_a_reply_takes_its_bytes_and_its_return_delay():
    bench = Bench("dynamixel")
    bench.put(D.return_delay, 250)
    bench.put(D.baud, 0)
    assert bench.send(bench.codec.encode(3, PING), 0.1) == []
    bench.world.port.set_baud(9600)
    assert bench.send(bench.codec.encode(3, PING), 0.025) == []  # (10 + 14 bytes) × 10 / 9600 + 0.5 ms = 25.5 ms
    assert len(bench.send(b"", 0.001)) == 1


def test_dynamixel_jumps_to_an_old_goal_when_torque_goes_on():
    bench = Bench("dynamixel")
    bench.put(D.goal, 2248, 0.2)
    assert bench.position[2] == pytest.approx(0, abs=0.01)
    bench.put(D.torque_on, 1, 0.5)
    assert bench.position[2] == pytest.approx(0.307, abs=0.01)


def test_a_dynamixel_shutdown_alerts_and_lasts_until_a_reboot():
    bench = Bench("dynamixel")
    bench.put(D.torque_on, 1)
    bench.world.inject("hot,joint=joint3,size=85,duration=0.05")
    bench.send(b"", 0.1)
    bench.put(D.torque_on, 1)
    assert bench.send(bench.codec.read(3, 70, 1)) == [(3, 0x80, b"\x04")]
    assert not bench.world.physics.enabled[2]
    bench.send(bench.codec.encode(3, 0x08), 0.1)
    bench.put(D.torque_on, 1)
    assert bench.world.physics.enabled[2]


def test_a_feetech_goal_switches_torque_on_and_is_clamped_to_the_limits():
    bench = Bench("feetech")
    bench.put(F.max_position, 2148)
    bench.put(F.goal, 3000, 0.5)
    assert bench.position[2] == pytest.approx(0.153, abs=0.01)


def test_a_feetech_write_is_stored_only_while_unlocked():
    bench = Bench("feetech")
    bench.put(F.p_gain, 16)
    bench.put(LOCK, 1)
    bench.put(F.p_gain, 90)
    assert bench.servo[F.p_gain] == 90
    bench.world.inject("rebooted,joint=joint3")
    assert bench.servo[F.p_gain] == 16


def test_a_feetech_servo_that_strains_for_two_seconds_drops_to_a_fifth():
    bench = Bench("feetech")
    bench.world.inject("blocked,joint=joint3")
    bench.put(F.goal, 2500, 1.9)
    assert bench.world.physics.torque[2] == pytest.approx(4.8)
    bench.send(b"", 0.2)
    assert bench.world.physics.torque[2] == pytest.approx(0.2 * 4.9)
    assert bench.send(bench.codec.encode(3, PING)) == [(3, 0x20, b"")]
