"""What a column's name says that it holds."""

import re
from typing import NamedTuple

from robopg.logs.recording import SIGNALS


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_QUANTITIES = {
    "velocity": _words("vel vels velocity velocities speed speeds dq qd qdot qvel dot omega dtheta"),
    "torque": _words("torque torques tau effort efforts trq tor eff ff feedforward"),
    "position": _words("pos position positions q qpos jpos angle angles ang theta θ qdes qcmd qref encoder enc"),
}
_COMMANDED = _words(
    "cmd cmds command commands commanded target targets tgt des desired ref reference setpoint setpoints sp set"
    " action actions ctrl control goal qdes qcmd qref ff feedforward"
)
_MEASURED = _words("act actual meas measured state states feedback fb fbk obs observation observations present")
_OTHER = _words(
    "acc accel acceleration accelerations ddq qdd qacc ddot jerk error err output ext external temp temperature"
    " voltage load pwm kp kd ki gain mode status min max limit next prev ee eef tcp tool cartesian pose quat"
    " orientation object obj cube environment env imu x y z w qx qy qz qw rx ry rz time timestamp stamp name id"
)
_ROLES = _COMMANDED.union(_MEASURED, *_QUANTITIES.values(), {"current", "field"})
_SUBJECTS = _words("joint joints motor motors")
_UNITS = {
    **dict.fromkeys(("rad", "rads", "radian", "radians"), "rad"),
    **dict.fromkeys(("deg", "degs", "degree", "degrees", "°"), "deg"),
    **dict.fromkeys(("turn", "turns", "rev"), "turn"),
    "rpm": "rpm",
}
_WORD = re.compile(r"[A-Z]?[^\W\d_A-Z]+|[A-Z]+(?![a-z])|\d+")
_UNIT = re.compile(
    r"\s*[\[(]\s*([^\d\[\]()][^\[\]()]*)[\])]$|[\s_/]+(?:in[ _])?((?:rad|deg)(?:s|ians|rees)?(?:[_/]?p?s)?|rpm|n_?m)$",
    re.IGNORECASE,
)
_OURS = re.compile(rf"({'|'.join(SIGNALS)})/(.+?)( \[(?:rad|rad/s|N m)\])?", re.DOTALL)
_TOPIC = re.compile(r"(/.*(?:states?|commands?|cmd|targets?|desired|setpoints?)|/[^/]+)/(.+/.+)")
_PARTS = r"reference|desired|feedback|actual|error|output|points\[\d+\]"
_NAMED = re.compile(rf"(.+?)/((?:(?:{_PARTS})/)?(?:position|velocit|effort)\w*)")
_LONGEST = 300
_JOINT = re.compile(r"(?:^|[\W_])(?:j|a|axis|motor|servo)[\W_]?\d|joint|shoulder|elbow|wrist|waist|^base$", re.I)
_GRIPPER = re.compile("grip|finger|jaw|claw", re.IGNORECASE)
_ROLE_OF = {"position": "command", "velocity": "command_velocity", "torque": "feedforward"}


class Meaning(NamedTuple):
    signal: str | None
    """One of `SIGNALS`, or None for a column that is something else."""
    joint: str
    unit: str | None
    topic: str
    words: tuple[str, ...]
    """Those that told the signal. Columns that share them and a topic belong together."""


def words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def joint_key(name: str) -> str:
    """The same for `joint_1`, `J1` and `1`."""
    words = [word.lstrip("0") or "0" for word in words_of(name)]
    return " ".join(word for word in words if word not in ("joint", "joints", "j")) or name


def joint_name(text: str) -> str:
    """A bare number is `joint` and the number. A vector's parts count from 0, and joints from 1."""
    text = re.sub(r"\[(\d{1,9})\]$", lambda found: str(int(found[1]) + 1), text).strip(" _./-:")
    return f"joint{text or 1}" if text.isdecimal() or not text else text


def is_part(name: str) -> bool:
    """Whether it is a vector's, and so has only a place and no name."""
    return bool(re.search(r"\[\d+\]$", name))


def says_commanded(name: str) -> bool:
    return not _COMMANDED.isdisjoint(words_of(name))


def looks_like_joint(name: str) -> bool:
    return bool(_JOINT.search(name)) or is_gripper(name)


def is_gripper(name: str) -> bool:
    return bool(_GRIPPER.search(name))


def names_commands(name: str) -> bool:
    """Whether a file's name says just that, as `joint_commands` does."""
    words = set(words_of(name))
    return bool(words & _COMMANDED) and words <= _ROLES | _SUBJECTS


def names_measurements(name: str) -> bool:
    """Likewise, as `joint_states` does."""
    words = set(words_of(name))
    return bool(words & _MEASURED) and words <= _ROLES - _COMMANDED | _SUBJECTS


def meaning(name: str, topic: str = "") -> Meaning:
    if ours := _OURS.fullmatch(name):
        return Meaning(ours[1], ours[2], "rad" if ours[3] else None, "", (ours[1],))
    if len(name) > _LONGEST:
        return Meaning(None, name, None, topic, ())
    unit = None
    if stated := _UNIT.search(name):
        first = re.match(r"°|[a-z]*", (stated[1] or stated[2]).lower().removesuffix("ps"))
        name, unit = name[: stated.start()], _UNITS.get(first[0] if first else "")
    if not topic and (path := _TOPIC.fullmatch(name)):
        topic = path[1]
    name = name.removeprefix(f"{topic}/") if topic else name
    if topic and (named := _NAMED.fullmatch(name)):
        joint, words = named[1], words_of(named[2])
        other = bool(_OTHER.intersection(words))
    else:
        joint, words, other = _parted(name)
    quantity = next((kind for kind, known in _QUANTITIES.items() if known.intersection(words)), None)
    commanded = not _COMMANDED.isdisjoint(words)
    if topic and not commanded and _MEASURED.isdisjoint(words):
        commanded = says_commanded(topic.rpartition("/")[2])
    if other or (quantity is None and (topic or "current" in words)):
        return Meaning(None, joint, unit, topic, tuple(words))
    quantity = quantity or "position"
    return Meaning(_ROLE_OF[quantity] if commanded else quantity, joint, unit, topic, tuple(words))


def _parted(name: str) -> tuple[str, list[str], bool]:
    """The joint's name, the words that tell the signal, and whether any says that it is not a joint's at all."""
    name = re.sub(r"(?i)\b(d?q|tau_j|theta)_d(?![a-z])", r"\1_des", name)  # libfranka's spelling
    name = re.sub(r"(?i)^(d?q_?\d+)_d$", r"\1_des", name)
    joint, words, kept = "", [], 0
    for found in _WORD.finditer(re.sub(r"(/\w*wrist)_angle", r"\1______", name)):  # ALOHA has a joint of that name
        if found[0].lower() in _ROLES:
            words.append(found[0].lower())
            joint, kept = joint + name[kept : found.start()].rstrip(" _./-:"), found.end()
    other = not _OTHER.isdisjoint(words_of(name)) or ("goal" in words and is_part(name))
    return joint_name(joint + name[kept:]), [word for word in words if word != "field"], other
