"""Clients that others wrote drive the emulator, unmodified, so that both of our ends cannot share one misreading."""

import time

import can
import pytest
from damiao_motor import DaMiaoController

from robopg.emulate import Kind, read_record
from tests.bus.rig import HOME, OPENARM, openarm

FD = can.BitTimingFd.from_sample_point(80_000_000, 1_000_000, 75, 5_000_000, 75)


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(
    ("arm", "rate"),
    [
        (OPENARM, {"timing": FD}),
        (openarm(bus={"fd": False}), {"bitrate": 1_000_000}),
        (openarm(bus={"fd": False, "adapter": "lawicel"}), {"bitrate": 1_000_000}),
    ],
)
def test_python_can(running, tmp_path, arm, rate):
    fd = arm.bus.fd
    with (
        running(arm, record=tmp_path / "record.npz", pose=HOME) as (link, _),
        can.Bus(interface="slcan", channel=link, sleep_after_open=0, **rate) as bus,
    ):

        def ask(id, data):
            data = bytes.fromhex(data)
            bus.send(can.Message(arbitration_id=id, data=data, is_extended_id=False, is_fd=fd, bitrate_switch=fd))
            reply = bus.recv(30)
            assert reply.is_fd == fd
            return reply.arbitration_id, reply.data.hex(" ").upper()

        assert ask(0x7FF, "01 00 33 15") == (0x11, "01 00 33 15 00 00 48 41")
        assert ask(0x7FF, "03 00 CC 00 00 00 00 00")[1][:2] == "03"
        assert ask(3, "FF FF FF FF FF FF FF FC")[1][:2] == "13"
        assert ask(3, "7A E0 8C C1 EB 66 69 6D")[0] == 0x13
        assert ask(3, "FF FF FF FF FF FF FF FD")[1][:2] == "03"
    received = read_record(tmp_path / "record.npz").received
    assert received["kind"].tolist() == [Kind.ENABLE, Kind.SETPOINT, Kind.DISABLE]
    command = received[["joint", "position", "velocity", "kp", "kd", "torque"]][1].item()
    assert command == pytest.approx((2, -0.5, 1, 60, 2, 5), rel=0.005)


def test_damiao_motor(running, tmp_path):
    with running(openarm(bus={"fd": False}), faults=["hot,size=41"], record=tmp_path / "record.npz") as (link, _):
        controller = DaMiaoController(channel=link, bustype="slcan")
        try:
            elbow = controller.add_motor(4, 0x14, "4340")
            assert [elbow.get_register(number, timeout=30) for number in (7, 8, 10, 21, 22, 23)] == [
                20,
                4,
                1,
                12.5,
                10,
                28,
            ]
            elbow.enable()
            eventually(lambda: elbow.state.get("status") == "ENABLED")

            def settled():
                elbow.send_cmd_mit(0.6, 0.0, 60.0, 2.0, 1.0)
                return abs(elbow.state["pos"] - 0.6) < 0.04 and abs(elbow.state["vel"]) < 0.05

            eventually(settled)
            state = elbow.state
            assert state["torq"] == pytest.approx(60 * (0.6 - state["pos"]) - 2 * state["vel"] + 1, abs=0.3)
            assert (state["t_mos"], state["t_rotor"]) == (30, 41)
            elbow.disable()
            eventually(lambda: elbow.state["status"] == "DISABLED")
        finally:
            controller.shutdown()
    record = read_record(tmp_path / "record.npz")
    command = record.setpoints(3)[["position", "velocity", "kp", "kd", "torque"]][-1].item()
    assert command == pytest.approx((0.6, 0, 60, 2, 1), rel=0.002, abs=0.014)
    assert abs(record.position[:, 3] - state["pos"]).min() < 0.002
