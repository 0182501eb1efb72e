"""The control table of the X series, and its models. Below address 64 it is stored, and locked while torque is on."""

from robopg.bus.registers.family import Model
from robopg.bus.registers.table import Item, Table

TABLE = Table(
    size=147,
    model=Item(0, 2),
    id=Item(7),
    baud=Item(8),
    return_delay=Item(9),
    mode=Item(11),
    homing_offset=Item(20, 4, signed=True),
    max_temperature=Item(31),
    max_voltage=Item(32, 2),
    min_voltage=Item(34, 2),
    max_duty=Item(36, 2),
    max_position=Item(48, 4),
    min_position=Item(52, 4),
    torque_on=Item(64),
    reply_level=Item(68),
    errors=Item(70),
    d_gain=Item(80, 2),
    i_gain=Item(82, 2),
    p_gain=Item(84, 2),
    cap=Item(100, 2, signed=True),
    goal=Item(116, 4, signed=True),
    duty=Item(124, 2, signed=True),
    speed=Item(128, 4, signed=True),
    position=Item(132, 4, signed=True),
    voltage=Item(144, 2),
    temperature=Item(146),
)
DRIVE_MODE, SECOND_ID, WATCHDOG = Item(10), Item(12), Item(98, signed=True)
FEEDFORWARD = Item(88, 2), Item(90, 2)
PROFILE = Item(108, 4), Item(112, 4)

POSITION_MODE, MULTI_TURN_MODE = 3, 4
REVERSE, FOLLOWER, ON_BY_GOAL = 0x01, 0x02, 0x08
"""Bits of the drive mode."""
MOST_HOMING = 1024
"""Position mode ignores a greater homing offset."""

MODELS = {
    "XL330-M077": Model(1190, 0.215, 383, 5),
    "XL330-M288": Model(1200, 0.52, 103, 5),
    "XC330-T181": Model(1210, 0.76, 104, 11.1),
    "XC330-T288": Model(1220, 0.92, 65, 11.1),
    "XL430-W250": Model(1060, 1.5, 61, 12),
    "XC430-W150": Model(1070, 1.6, 106, 12),
    "XC430-W240": Model(1080, 1.9, 70, 12),
    "XM430-W210": Model(1030, 3.0, 77, 12),
    "XM430-W350": Model(1020, 4.1, 46, 12),
    "XM540-W150": Model(1130, 7.3, 53, 12),
    "XM540-W270": Model(1120, 10.6, 30, 12),
    "XH430-W210": Model(1010, 2.5, 50, 12),
    "XH430-W350": Model(1000, 3.4, 30, 12),
    "XH430-V210": Model(1050, 2.6, 52, 24),
    "XH430-V350": Model(1040, 3.3, 31, 24),
    "XH540-W150": Model(1110, 7.1, 70, 12),
    "XH540-W270": Model(1100, 9.9, 39, 12),
    "XH540-V150": Model(1150, 6.4, 60, 24),
    "XH540-V270": Model(1140, 9.2, 34, 24),
}
