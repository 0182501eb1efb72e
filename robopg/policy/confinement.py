"""An arm under two arm files at once."""

from robopg.arm import Arm
from robopg.arm.geometry import FLOOR
from robopg.arm.scene import TABLE
from robopg.errors import InputError
from robopg.policy.contract import SAME_HEIGHT, difference, within


def confined(arm: Arm, other: Arm) -> Arm:
    """`arm` with the tighter of each pair of limits, the higher floor, and the keep-outs of both."""
    if unlike := difference(other, arm):
        raise InputError(f"The limits for {other.name} do not fit {arm.name}: {unlike}.")
    values = within(arm, other, f"{arm.name} within {other.name}'s limits").model_dump()
    same_table = arm.table and other.table and arm.table.box == other.table.box
    if arm.table and other.table and arm.table.touched and abs(arm.table.top - other.table.top) <= SAME_HEIGHT:
        # As a keep-out, the other file's idea of the table would bar the hand from its work.
        own_box, its_box, same_table = arm.table.box, other.table.box, True
        low, high = [*map(min, own_box.low, its_box.low)], [*map(max, own_box.high, its_box.high)]
        values["table"]["box"] = {"low": low, "high": high}
    own, its = arm.workspace, other.workspace if same_table else other.touching(False).surroundings
    keep_out, ignore = dict(own.keep_out), list(own.ignore)

    def spared(obstacle: str, name: str) -> list[tuple[str, str]]:
        return [(joint, name) for joint in arm.joints if not its.checks(joint, obstacle)]

    for obstacle, box in its.keep_out.items():
        checked = [joint for joint in arm.joints if its.checks(joint, obstacle)]
        same = [name for name, each in own.keep_out.items() if each == box]
        if not any(all(own.checks(joint, name) for joint in checked) for name in same):
            name = obstacle
            while name in keep_out or (arm.table and name == TABLE):
                name += "'"
            keep_out[name] = box
            ignore += spared(obstacle, name)
    if its.floor is not None:
        ignore = [pair for pair in ignore if FLOOR not in pair or not its.checks(*pair)]
        ignore += spared(FLOOR, FLOOR) if own.floor is None else []
    floor = max((floor for floor in (own.floor, its.floor) if floor is not None), default=None)
    clearance, between_links = max(own.clearance, its.clearance), max(own.between_links, its.between_links)
    values["workspace"]["self_clearance"] = None if between_links == clearance else between_links
    values["workspace"] |= {"keep_out": keep_out, "ignore": ignore, "floor": floor, "clearance": clearance}
    return Arm.parse(values, arm.name)
