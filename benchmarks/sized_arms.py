"""Arms of other sizes than the built-in ones, for seeing how a figure scales."""

from itertools import pairwise
from typing import Any

from robopg.arm import Arm, load_arm


def sized_arm(joints: int) -> Arm:
    """The OpenArm with 6 to 14 joints and no bus. It has the same length and goals.

    With 6, the hand takes the place of the link before it. Each joint over 7 is a light hinge in the same place as one
    of the arm's own, across that one's axis, with a short range.
    """
    if not 6 <= joints <= 14:
        raise ValueError(f"There are arms of 6 to 14 joints, not of {joints}.")
    arm = load_arm("openarm").model_dump() | {"name": f"openarm-{joints}", "bus": None, "gripper": None}
    own = arm["joints"]
    if joints == 6:
        wrist = own.pop("joint6")["link"]
        own["joint7"]["link"] |= {"position": wrist["position"], "axis": wrist["axis"]}
    arm["joints"] = {}
    for index, (name, joint) in enumerate(own.items()):
        if index < joints - 7:
            arm["joints"][f"before_{name}"] = _hinge_before(joint)
            joint["link"]["position"] = (0, 0, 0)
        arm["joints"][name] = joint
    # Links that were neighbours are as close as ever, with a hinge between them.
    arm["workspace"]["ignore"] = [*arm["workspace"]["ignore"], *pairwise(["base", *own])]
    return Arm.parse(arm, arm["name"])


def _hinge_before(joint: dict[str, Any]) -> dict[str, Any]:
    x, y, z = joint["link"]["axis"]
    body = {"mass": 0.01, "center_of_mass": (0, 0, 0), "inertia": (1e-5, 1e-5, 1e-5, 0, 0, 0)}
    link = {"position": joint["link"]["position"], "axis": (z, x, y), **body}
    return joint | {"link": link, "limits": joint["limits"] | {"lower": -0.5, "upper": 0.5}, "home": 0, "rest": 0}
