"""The control table of the STS series, and its models. Below address 40, a write is stored unless `LOCK` is 1."""

from robopg.bus.registers.family import Model
from robopg.bus.registers.table import Item, Table

TABLE = Table(
    size=71,
    model=Item(3, 2),
    id=Item(5),
    baud=Item(6),
    return_delay=Item(7),
    reply_level=Item(8),
    min_position=Item(9, 2),
    max_position=Item(11, 2),
    max_temperature=Item(13),
    max_voltage=Item(14),
    min_voltage=Item(15),
    max_duty=Item(16, 2),
    p_gain=Item(21),
    d_gain=Item(22),
    i_gain=Item(23),
    homing_offset=Item(31, 2, sign_bit=11),
    mode=Item(33),
    torque_on=Item(40),
    goal=Item(42, 2, sign_bit=15),
    cap=Item(48, 2),
    position=Item(56, 2, sign_bit=15),
    speed=Item(58, 2, sign_bit=15),
    duty=Item(60, 2, sign_bit=10),
    voltage=Item(62),
    temperature=Item(63),
    errors=Item(65),
)
PHASE, RESOLUTION, OVERLOAD_PERCENT = Item(18), Item(30), Item(36)
ACCELERATION, GOAL_TIME, GOAL_SPEED, LOCK = Item(41), Item(44, 2), Item(46, 2, sign_bit=15), Item(55)

POSITION_MODE = 0
FINE_SPEED, ZERO_IS_FASTEST = 0x04, 0x08
"""Bits of the phase. Without the first, speeds are in units of 50 steps a second."""

MODELS = {
    "STS3215": Model(777, 1.91, 52, 7.4),
    "STS3215-12V": Model(777, 2.94, 45, 12),
    "STS3250": Model(2825, 4.9, 75, 12),
}
