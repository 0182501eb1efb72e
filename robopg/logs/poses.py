"""Goals and object poses: their columns in order, and their values in the arm's base frame."""

import numpy as np

from robopg.arrays import Floats
from robopg.errors import InputError
from robopg.logs.choosing import Column
from robopg.logs.mapping import LENGTHS, InputColumns
from robopg.logs.naming import is_part, words_of
from robopg.logs.recording import INPUT
from robopg.logs.sheet import listed

AXES = ("x", "y", "z", "qw", "qx", "qy", "qz")
_TURNING = frozenset(("orientation", "rotation", "quaternion", "quat", "rot", "q"))
_ELSE = frozenset(("twist", "linear", "angular", "velocity", "scale", "wrench"))


def in_order(columns: list[Column], source: InputColumns) -> list[Column]:
    """x y z, and then w x y z if there is an orientation."""
    axes = [_axis(column.name.removeprefix(column.sheet.topic)) for column in columns]
    for size in (7, 3):
        if sorted(axis for axis in axes if axis) == sorted(AXES[:size]):
            return [columns[axes.index(axis)] for axis in AXES[:size]]
    if len(columns) not in (3, 7):
        columns = [column for column in columns if is_part(column.name)] or columns
    if len(columns) == 3 or (len(columns) == 7 and source.quaternion == "wxyz"):
        return columns
    if len(columns) == 7 and source.quaternion == "xyzw":
        return [*columns[:3], columns[6], *columns[3:6]]
    fix = 'give quaternion = "wxyz" or "xyzw"' if len(columns) == 7 else "name 3 for a point or 7 for a pose"
    raise InputError(f"an input has the columns {listed((column.name for column in columns), 30)}: {fix}.")


def _axis(name: str) -> str | None:
    name = name.rpartition("/")[2] if name.startswith(INPUT) else name
    words = [word for word in words_of(name) if word not in LENGTHS]
    if not words or words[-1] not in (*AXES, "w") or _ELSE.intersection(words):
        return None
    return f"q{words[-1][-1]}" if _TURNING.intersection(words) or words[-1] == "w" else words[-1]


def in_base_frame(value: Floats, source: InputColumns) -> Floats:
    w, x, y, z = np.array(source.base_orientation) / np.linalg.norm(source.base_orientation)
    left = np.array([[w, x, y, z], [-x, w, z, -y], [-y, -z, w, x], [-z, y, -x, w]])  # q → base* q
    right = np.array([[w, -x, -y, -z], [x, w, z, -y], [y, -z, w, x], [z, y, -x, w]])  # q → q base
    point = (value[:, :3] * (source.scale * LENGTHS[source.unit]) - source.base) @ (left @ right)[1:, 1:].T
    return point if value.shape[1] == 3 else np.hstack([point, value[:, 3:] @ left.T])
