"""The names of the limits."""

from enum import IntFlag


class Limit(IntFlag):
    """Why a joint did not do just what it was asked."""

    POSITION = 1
    SPEED = 2
    ACCELERATION = 4
    JERK = 8
    LEAD = 16
    NOT_FINITE = 32
    STALE = 64
    TORQUE = 128
    TOOL_SPEED = 256
    WORKSPACE = 512
    FLOOR = 1024
    KEEP_OUT = 2048
    SELF = 4096
