"""Both ends' parsers, on noise and on mangled copies of their real traffic."""

import random
import tracemalloc

import numpy as np
import pytest

from robopg.bus import open_bus
from tests.bus.rig import Rig

RECOVERY_TICKS = 30
"""A false header may claim the bytes of several ticks."""


def mangled(traffic, chance):
    data = bytearray()
    for _ in range(chance.randint(1, 6)):
        start = chance.randrange(len(traffic))
        piece = bytearray(traffic[start : start + chance.randint(1, 80)])
        for _ in range(chance.randint(0, 3)):
            piece[chance.randrange(len(piece))] = chance.choice(
                [0, 0xFF, chance.randrange(256), chance.choice(traffic)]
            )
        data += piece + chance.randbytes(chance.choice([0, 0, 1, 30]))
    return bytes(data)


def replies_of(rig):
    heard = []
    rig.cable.inward = lambda data: heard.append(data) or data
    rig.start().run(0.1)
    return b"".join(heard)


@pytest.mark.parametrize("seed", range(3))
def test_the_host_survives_any_replies_and_hears_the_arm_again(idle, seed):
    traffic, chance = replies_of(idle), random.Random(seed)
    idle.cable.inward = lambda data: mangled(traffic, chance)
    for _ in range(300):
        reading = idle.tick()
        assert np.isfinite([reading.position, reading.velocity, reading.torque]).all()
    idle.cable.inward = lambda data: data
    assert idle.ages(RECOVERY_TICKS)[-1].max() == 1
    assert idle.tick().position == pytest.approx(idle.physics.position, abs=0.004)


def test_the_host_finds_the_replies_after_garbage_and_however_they_are_cut(rig):
    chance, waiting = random.Random(0), bytearray()

    def byte_by_byte(data):
        waiting.extend(data)
        return bytes([waiting.pop(0)]) if waiting else b""

    rig.cable.inward = byte_by_byte
    for _ in range(20):
        waiting.extend(chance.randbytes(40))
        sent = rig.clock.now()
        reading = rig.tick()
        while waiting:
            reading = rig.bus.read()
        assert (reading.stamp == sent).all()


@pytest.mark.parametrize("seed", range(3))
def test_the_device_survives_any_commands_and_still_answers(arm, idle, seed):
    replies_of(idle)
    traffic, chance, world = b"".join(idle.cable.writes), random.Random(seed), idle.world
    for _ in range(300):
        world.port.write(mangled(traffic, chance))
        idle.wait(0.001)
    idle.wait(0.5)
    world.port.read()
    for data in idle.cable.writes:
        world.port.write(data)
        idle.wait(arm.tick)
    assert world.port.read()
    assert np.isfinite(idle.physics.position).all()


def test_the_device_finds_the_next_host_after_noise_and_half_a_packet(arm, idle):
    idle.bus.connect()
    chance, packet = random.Random(0), max(idle.cable.writes, key=len)
    for length in range(1, 9):
        idle.world.port.write(chance.randbytes(500) + packet[:length])
        assert open_bus(arm, idle.cable, idle.clock).connect().position == pytest.approx(arm.column("home"), abs=0.004)
    assert not idle.verdict().torque_was_on


@pytest.mark.parametrize("side", ["host", "device"])
def test_an_endless_packet_takes_no_more_memory(arm, side):
    rig = Rig(arm, pose=arm.column("home"))
    replies, chance = replies_of(rig), random.Random(0)
    start = replies[:6] if side == "host" else rig.cable.writes[-1][:6]

    def feed(data):
        if side == "device":
            return rig.world.port.write(data)
        rig.cable.inward = lambda _: data
        return rig.bus.read()

    tracemalloc.start()
    for filler in (b"A" * 2000, chance.randbytes(2000)):
        feed(start)
        for _ in range(40):
            feed(filler)
    grown = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert grown < 40_000
