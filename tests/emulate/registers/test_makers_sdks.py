"""The makers' SDKs drive the emulators, unmodified, over a pty. They give up after 35 to 50 ms, so we repeat calls."""

import time
from contextlib import contextmanager
from pathlib import Path

import dynamixel_sdk as robotis
import pytest
import scservo_sdk as feetech

from robopg.arm import load_arm
from robopg.emulate import read_record

ARMS = Path(__file__).parents[2] / "arms"


def eventually(attempt):
    deadline = time.monotonic() + 30
    while not (outcome := attempt()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return outcome


class Client:
    def __init__(self, port):
        self.port = port

    def __call__(self, method, *arguments):
        """The call's results, with its result code, which is last but one, left out."""

        def attempt():
            results = method(*arguments)
            if results[-2] == 0:
                return [*results[:-2], results[-1]]
            self.drain()
            return None

        return eventually(attempt)

    def drain(self):
        """A reply that comes after the SDK has given up would be taken for the answer to its next call."""
        time.sleep(0.3)
        self.port.ser.reset_input_buffer()

    def group(self, read):
        eventually(lambda: read.txRxPacket() == 0 or self.drain())


@pytest.fixture
def opened(running, tmp_path):
    @contextmanager
    def open_with(sdk, name):
        arm = load_arm(ARMS / f"{name}.toml")
        with running(arm, record=tmp_path / "record.npz") as (link, _):
            port = sdk.PortHandler(link)
            assert port.setBaudRate(arm.bus.baud)
            try:
                yield port, Client(port)
            finally:
                port.closePort()

    return open_with


def test_dynamixel_sdk_moves_joints(opened, tmp_path):
    with opened(robotis, "dynamixel") as (port, call):
        sdk = robotis.PacketHandler(2.0)
        assert call(sdk.ping, port, 1) == [1120, 0]
        assert call(sdk.ping, port, 7) == [1060, 0]
        assert sdk.ping(port, 9)[1] == robotis.COMM_RX_TIMEOUT
        write, read = robotis.GroupSyncWrite(port, sdk, 116, 4), robotis.GroupSyncRead(port, sdk, 126, 10)
        for id, goal in ((3, 2248), (5, 1848)):
            assert call(sdk.write1ByteTxRx, port, id, 64, 1) == [0]
            write.addParam(id, list(goal.to_bytes(4, "little")))
            read.addParam(id)
        write.txPacket()

        def arrived():
            call.group(read)
            return [read.getData(id, 132, 4) for id in (3, 5)] == pytest.approx([2248, 1848], abs=6)

        eventually(arrived)
        bulk_write, bulk_read = robotis.GroupBulkWrite(port, sdk), robotis.GroupBulkRead(port, sdk)
        bulk_write.addParam(3, 65, 1, [1])
        bulk_write.addParam(5, 84, 2, [0x84, 0x03])
        bulk_write.txPacket()
        spans = [(3, 65, 1), (5, 84, 2), (1, 144, 2), (2, 146, 1)]
        for span in spans:
            bulk_read.addParam(*span)
        call.group(bulk_read)
        assert [bulk_read.getData(*span) for span in spans] == [1, 900, 120, 30]
        assert eventually(lambda: len(sdk.broadcastPing(port)[0]) == 8)
    assert read_record(tmp_path / "record.npz").position[-1, [2, 4]] == pytest.approx([0.307, -0.307], abs=0.015)


def test_dynamixel_sdk_meets_the_access_rules_and_the_watchdog(opened):
    with opened(robotis, "dynamixel") as (port, call):
        sdk = robotis.PacketHandler(2.0)

        def put(address, size, value):
            [error] = call(sdk.writeTxRx, port, 3, address, size, list(value.to_bytes(size, "little", signed=True)))
            return error

        assert put(132, 4, 0) == robotis.ERRNUM_ACCESS
        assert put(116, 2, 0) == robotis.ERRNUM_DATA_LENGTH
        assert put(116, 4, 5000) == robotis.ERRNUM_DATA_LIMIT
        assert put(11, 1, 2) == robotis.ERRNUM_DATA_RANGE
        assert put(84, 2, 900) == put(11, 1, 4) == 0
        assert call(sdk.read2ByteTxRx, port, 3, 84) == [800, 0]
        assert put(20, 4, -3) == put(104, 4, -3) == put(102, 2, -1) == 0
        assert call(sdk.readTxRx, port, 3, 102, 6) == [[0xFF, 0xFF, 0xFD, 0xFF, 0xFF, 0xFF], 0]  # stuffed on the wire
        assert put(64, 1, 1) == 0
        assert put(11, 1, 3) == robotis.ERRNUM_ACCESS
        assert put(98, 1, 1) == 0
        eventually(lambda: call(sdk.read1ByteTxRx, port, 3, 98) == [255, 0])
        assert put(116, 4, 2060) == robotis.ERRNUM_DATA_RANGE
        assert call(sdk.read1ByteTxRx, port, 3, 64) == [1, 0]
        assert put(98, 1, 0) == put(116, 4, 2060) == 0
        assert call(sdk.regWriteTxRx, port, 3, 65, 1, [1]) == [0]
        assert call(sdk.read1ByteTxRx, port, 3, 65) == [0, 0]
        sdk.action(port, robotis.BROADCAST_ID)
        assert call(sdk.read1ByteTxRx, port, 3, 65) == [1, 0]
        assert call(sdk.reboot, port, 3) == [0]
        assert [call(sdk.read1ByteTxRx, port, 3, address)[0] for address in (64, 65, 11)] == [0, 0, 4]


def test_feetech_sdk_moves_joints(opened, tmp_path):
    with opened(feetech, "feetech") as (port, call):
        sdk = feetech.sms_sts(port)
        assert call(sdk.ping, 1) == [2825, 0]
        assert call(sdk.ping, 5) == [777, 0]
        assert sdk.ping(9)[1] == feetech.COMM_RX_TIMEOUT
        assert call(sdk.WritePosEx, 3, 2248, 0, 0) == [0]
        assert call(sdk.read1ByteTxRx, 3, 40) == [1, 0]
        sdk.SyncWritePosEx(5, 1848, 0, 0)
        sdk.groupSyncWrite.txPacket()
        assert call(sdk.RegWritePosEx, 6, 2148, 0, 0) == [0]
        assert call(sdk.read1ByteTxRx, 6, 40) == [0, 0]
        sdk.RegAction()
        read = feetech.GroupSyncRead(sdk, 56, 8)
        for id in (3, 5, 6):
            read.addParam(id)

        def arrived():
            call.group(read)
            return [read.getData(id, 56, 2) for id in (3, 5, 6)] == pytest.approx([2248, 1848, 2148], abs=8)

        eventually(arrived)
        assert (read.getData(3, 62, 1), read.getData(3, 63, 1)) == (120, 30)
        assert sdk.scs_tohost(call(sdk.read2ByteTxRx, 2, 31)[0], 11) == -300
        assert call(sdk.write1ByteTxRx, 1, 40, 128) == [0]
        assert call(sdk.ReadPos, 1)[0] == pytest.approx(2048, abs=15)
        assert call(sdk.read1ByteTxRx, 1, 40) == [0, 0]
    assert read_record(tmp_path / "record.npz").position[-1, [2, 4]] == pytest.approx([0.307, -0.307], abs=0.015)
