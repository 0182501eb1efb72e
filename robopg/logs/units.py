"""What each column is multiplied by."""

from math import pi

from robopg.logs.joints import kept
from robopg.logs.mapping import ANGLES, JointColumns, JointMapping, LogMapping
from robopg.logs.plan import Plan
from robopg.logs.sheet import listed

_FACTORS = ANGLES | {"rpm": pi / 30}


def factors(plan: Plan, mapping: LogMapping, notes: list[str]) -> tuple[bool, dict[str, dict[int, float]]]:
    """Whether every joint that is kept has a unit, and each column's factor. If not, no unit is applied.

    The first to speak counts: the mapping on the signal, on the joint, the column's name, the mapping, and ROS.
    """
    wanted = dict(kept(plan.joints, mapping).values())
    scales: dict[str, dict[int, float]] = {}
    units: dict[tuple[str, int], str | None] = {}
    for name, columns in plan.columns.items():
        if not isinstance(source := plan.sources[name], JointColumns):
            continue
        scales[name] = dict.fromkeys(columns, source.scale)
        for index, column in columns.items() if name not in ("torque", "feedforward") else ():
            joint, stated = wanted.get(index, JointMapping()), column.meaning.unit
            implied = "rad" if column.meaning.topic or joint.scale else units.get(("position", index))
            units[name, index] = source.unit or joint.unit or stated or mapping.unit or implied
            if mapping.unit and stated == units[name, index] != mapping.unit:
                notes.append(f"Some columns say that they are in {stated}, and that counted, not {mapping.unit}.")
    if unknown := [plan.joints[index] for index in wanted if units["position", index] is None]:
        if len(unknown) < len(wanted):
            notes.append(f"No unit is given for {listed(unknown)}, so all values are the file's own numbers.")
        return False, scales
    for (name, index), unit in units.items():
        scales[name][index] *= _FACTORS[unit or "rad"]
    return True, scales
