"""The fields of ROS message types: as a bag defines them, or else as ROS 2 does."""

import re
from functools import cache, lru_cache
from typing import Any

from rosbags.typesys import Stores, TypesysError, get_types_from_idl, get_types_from_msg, get_typestore
from rosbags.typesys.msg import normalize_msgtype

from robopg.errors import InputError
from robopg.logs.batch import Channel

Types = dict[str, Any]
"""Each type's constants and fields, as rosbags parses them."""

_CONTROLLER = "control_msgs/msg/JointTrajectoryControllerState"
_PARTS = ("reference", "feedback", "error", "output")


def full_name(channel: Channel) -> str:
    return normalize_msgtype(channel.type)


@lru_cache(64)
def layouts(channel: Channel) -> list[Types]:
    """The ways that its messages may be laid out: one, unless it is a controller's state with no definition."""
    name, text = full_name(channel), channel.definition.decode(errors="replace")
    try:
        if channel.language == "ros2idl":
            files = re.split(r"^={80}\nIDL: .*\n", text, flags=re.MULTILINE)
            return [
                _clocks() | {key: it for file in files if file.strip() for key, it in get_types_from_idl(file).items()}
            ]
        if text.strip():
            return [_clocks() | get_types_from_msg(text, name)]
    except TypesysError as error:
        raise InputError(f"the definition of {channel.type} cannot be read.") from error
    standard = get_typestore(Stores.ROS2_HUMBLE).fielddefs
    if name == _CONTROLLER:
        return [standard | get_types_from_msg(text, name) for text in _controller_states()]
    if name not in standard:
        raise InputError(f"it has no definition of {channel.type}: convert it to MCAP with `ros2 bag convert`.")
    return [standard]


@cache
def _clocks() -> Types:
    """ROS 1 has these built in."""
    names = (f"builtin_interfaces/msg/{name}" for name in ("Time", "Duration"))
    return {name: get_types_from_msg("int32 sec\nuint32 nanosec", name)[name] for name in names}


def _controller_states() -> list[str]:
    """Jazzy's, with and without its last field; Humble's; and Foxy's."""

    def state(parts: tuple[str, ...], multi_dof: bool = True) -> str:
        lines = ["std_msgs/Header header", "string[] joint_names"]
        lines += [f"trajectory_msgs/JointTrajectoryPoint {part}" for part in parts]
        if multi_dof:
            lines += ["string[] multi_dof_joint_names"]
            lines += [f"trajectory_msgs/MultiDOFJointTrajectoryPoint multi_dof_{part}" for part in parts]
        return "\n".join(lines)

    return [
        state(_PARTS) + "\nfloat64 speed_scaling_factor",
        state(_PARTS),
        state((*_PARTS, "desired", "actual")),
        state(("desired", "actual", "error"), multi_dof=False),
    ]
