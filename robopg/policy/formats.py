"""Which format a contract needs. Whatever is not listed here as older is taken to be the latest's."""

from collections.abc import Iterator

from pydantic import BaseModel

from robopg.control.spec import GRIPPER, POSTURE, ControlSpec
from robopg.control.task import TaskSpec

LATEST = 3
_SINCE = {
    **dict.fromkeys(["Joint.free_speed", "Joint.deadband", "BusSettings.stay_on"], 1),
    **dict.fromkeys(["Contract.choices", "Contract.noise", "Joint.response"], 2),
    **dict.fromkeys(["Arm.payload", "Arm.delay", "Arm.creep", "Arm.randomisation"], 2),
}
"""Of the `unstored` fields, which is how every field is added."""
_FIRST_TERMS = {
    *("joint_position", "joint_velocity", "command_velocity", "command_acceleration", "command_lead"),
    *("tool_position", "tool_error", "tool_direction", "joint_direction"),
}


def format_needed(contract: BaseModel, control: ControlSpec | None, task: TaskSpec | None) -> int:
    """`control` and `task` are the contract's."""
    if control and task and not _first_choices(control, task):
        return LATEST
    return max((_SINCE.get(name, LATEST) for name in _added(contract)), default=1)


def _first_choices(control: ControlSpec, task: TaskSpec) -> bool:
    """Whether the fields that were always there have only values that they always could."""
    return (
        (task.name, control.action.kind) == ("reach", "joint_speed")
        and task.rest_speed is not None
        and all(term.kind in _FIRST_TERMS for term in control.observation)
        and not any("@" in name or name in (POSTURE, GRIPPER) for name in control.inputs)
    )


def _added(value: object) -> Iterator[str]:
    """The `unstored` fields that a dump of it would have, at any depth."""
    if isinstance(value, BaseModel):
        for name, field in type(value).model_fields.items():
            if not (field.exclude or (field.exclude_if and field.exclude_if(getattr(value, name)))):
                if field.exclude_if:
                    yield f"{type(value).__name__}.{name}"
                yield from _added(getattr(value, name))
    elif isinstance(value, dict | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            if not isinstance(each, float):
                yield from _added(each)
