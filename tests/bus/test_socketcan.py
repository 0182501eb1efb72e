"""The link runs on a socket pair, with python-can's packing at the other end. No CAN interface is needed."""

import errno
import random
import socket
from contextlib import suppress
from types import SimpleNamespace

import can
import pytest
from can.interfaces.socketcan.socketcan import build_can_frame, dissect_can_frame

from robopg.bus import BusError, open_bus, survey
from robopg.bus.can.link import Frame
from robopg.bus.can.socketcan import CanSocket, SocketCan, decode_frame, encode_frame
from robopg.clock import SystemClock
from robopg.errors import InputError
from tests.bus.rig import HOME, OPENARM, Rig, openarm

DATA = bytes.fromhex("118A3C7FF7FF1E1C")


def theirs(id, data=DATA, fd=False, **flags):
    flags = {"is_extended_id": False, "is_fd": fd, "bitrate_switch": fd, **flags}
    return build_can_frame(can.Message(arbitration_id=id, data=data, **flags))


@pytest.fixture
def pair():
    ours, far = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    far.setblocking(False)
    port = CanSocket("can0", ours, socket.socket(socket.AF_UNIX))
    yield port, far
    port.close()
    far.close()


@pytest.mark.parametrize("fd", [False, True])
def test_frames_are_laid_out_as_python_can_does(fd):
    ours, expected = encode_frame(Frame(0x7FF, DATA, fd)), theirs(0x7FF, fd=fd)
    # Byte 7 is for classic lengths over 8. python-can repeats the length there, which the kernel ignores.
    assert (ours[:7], ours[8:]) == (expected[:7], expected[8:])
    assert decode_frame(expected) == Frame(0x7FF, DATA, fd)


def test_frames_that_no_motor_sends_are_passed_over(pair):
    port, far = pair
    odd = [theirs(0x11, **{flag: True}) for flag in ("is_extended_id", "is_remote_frame", "is_error_frame")]
    chance = random.Random(0)
    odd += [theirs(0x11, DATA[:4]), theirs(0x11, DATA * 2, fd=True), *(chance.randbytes(size) for size in range(1, 90))]
    for packet in [*odd, theirs(0x11)]:
        far.send(packet)
    assert SocketCan(port).receive() == [Frame(0x11, DATA)]


@pytest.mark.parametrize("arm", [OPENARM, openarm(bus={"fd": False})], ids=["FD", "classic"])
def test_the_arm_is_surveyed_and_driven_through_it(pair, arm):
    (port, far), rig = pair, Rig(arm, pose=HOME)
    world, adapter = rig.world, rig.world.device

    def sleep_until(moment):
        with suppress(BlockingIOError):
            while packet := far.recv(72):
                id, _, _, data = dissect_can_frame(packet)
                adapter.network.outgoing.append((world.clock.now(), Frame(id, data, len(packet) == 72)))
        world.clock.sleep_until(moment)
        for line in world.port.read().split():
            far.send(theirs(int(line[1:4], 16), bytes.fromhex(line[5:].decode()), line[:1] == b"b"))

    world.port.write(b"Y5\rO\r")
    rig.clock = SimpleNamespace(now=world.clock.now, sleep_until=sleep_until)
    assert [servo.bus for servo in survey(arm, port, rig.clock)] == [{"fd": arm.bus.fd}] * 8
    rig.bus = open_bus(arm, port, rig.clock)
    rig.start().glide(0, 0.3)
    assert (rig.ages(60) == 1).all()
    assert rig.tick().position[0] == pytest.approx(0.3, abs=0.01)
    assert rig.verdict().violations == []


def kernel(send):
    return CanSocket("can0", SimpleNamespace(setblocking=lambda _: None, send=send), None)


def test_a_full_queue_keeps_the_rest_of_one_batch_and_drops_the_next():
    queue, room = [], 10

    def send(packet):
        if len(queue) >= room:
            raise OSError(errno.ENOBUFS, "No buffer space available")
        queue.append(decode_frame(packet).id)

    link = SocketCan(kernel(send))
    link.send(Frame(id, DATA) for id in range(16))
    link.send([Frame(99, DATA)])
    room = 100
    link.send([Frame(16, DATA)])
    assert queue == list(range(17))


@pytest.mark.parametrize(("code", "words"), [(errno.ENETDOWN, "ip link set can0 up"), (errno.ENXIO, "can0 is gone")])
def test_an_interface_that_is_down_or_gone(code, words):
    def send(packet):
        raise OSError(code, "failed")

    with pytest.raises(BusError, match=words):
        SocketCan(kernel(send)).send([Frame(1, DATA)])


def test_an_interface_that_is_missing_or_taken():
    for _ in range(2):
        with pytest.raises(
            InputError, match=r"Cannot open can987: (there is no such CAN|this system has no SocketCAN)"
        ):
            open_bus(OPENARM, "can987", SystemClock())
    with socket.socket(socket.AF_UNIX) as lock:
        lock.bind("\0robopg/can987")
        with pytest.raises(InputError, match="another robopg is using it"):
            open_bus(OPENARM, "can987", SystemClock())
