"""Whether a tick's traffic fits on the wire."""

from robopg.arm import Arm
from robopg.bus.axis import axes
from robopg.bus.checks import check_rate
from robopg.bus.registers.family import Family
from robopg.bus.registers.wire import BITS_A_BYTE


def check_traffic(family: Family, arm: Arm, return_delays: float = 0.0) -> None:
    assert arm.bus
    codec, ids = family.codec, [axis.motor.id for axis in axes(arm)]
    write = codec.sync_write(0, dict.fromkeys(ids, family.table.goal.encode(0)))
    read = family.group_read(dict.fromkeys(ids, (0, 0)))
    spans = [family.full] + [family.brief] * (len(ids) - 1)
    replies = sum(len(codec.encode_reply(0, 0, bytes(len(span) + 1))) for span in spans)
    seconds = (len(write) + len(read) + replies) * BITS_A_BYTE / arm.bus.baud + return_delays
    arithmetic = f"({len(write)} + {len(read)} bytes out + {replies} back) × {BITS_A_BYTE} bits at {arm.bus.baud} baud"
    check_rate(arm, seconds, arithmetic + f" + {return_delays * 1e3:.2f} ms of return delays" * (return_delays > 0))
