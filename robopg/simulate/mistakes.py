"""What may be wrong in the body of a task's class."""

import difflib
import inspect
from collections.abc import Iterator
from types import CodeType
from typing import Annotated, Any, Literal

from pydantic import Field, InstanceOf, Strict, field_validator

from robopg.arm import Camera
from robopg.control.task import TaskSpec
from robopg.errors import InputError
from robopg.settings import Settings
from robopg.simulate.task import Fed, Task

_Positive = Annotated[float, Strict(), Field(gt=0)]


class _Attributes(Settings):
    """Those of `Task`. One that is a property is left out."""

    observation: tuple[str, ...] = ()
    inputs: dict[str, InstanceOf[Fed]] = Field(default_factory=dict)
    action: Literal["joint_speed", "tool_speed", "planar_speed"] = "joint_speed"
    tool_speed: _Positive = 1
    gripper: Literal["closed", "action"] | None = None
    touches: Annotated[bool, Strict()] = False
    rate: _Positive = 1
    success_is: dict[str, Any] = Field(default_factory=dict)
    preset: str
    name: str

    @field_validator("observation", mode="before")
    @classmethod
    def _terms_in_order(cls, terms: Any) -> Any:
        """A set's order differs from one process to the next."""
        if isinstance(terms, str | set) or not terms:
            raise ValueError('needs a list of terms, such as ["joint_position", "tool_error(goal)"].')
        return terms

    @field_validator("inputs")
    @classmethod
    def _cameras(cls, inputs: dict[str, Fed]) -> dict[str, Fed]:
        if not all(isinstance(fed.camera, Camera | None) for fed in inputs.values()):
            raise ValueError("a camera is a robopg.simulate.Camera(...).")
        return inputs


def check_class(task: type[Task]) -> None:
    own = {name for each in task.__mro__ if not each.__module__.startswith("robopg.") for name in vars(each)}
    members = [member for each in task.__mro__ for member in vars(each).values()]
    codes = [getattr(getattr(member, "fget", member), "__code__", None) for member in members]
    used = {name for code in codes if isinstance(code, CodeType) for name in _names_in(code)}
    for name in sorted(own - used - set(dir(Task))):
        if not name.startswith("_") and (advice := _meant(task, name, own)):
            raise InputError(f"{task.__name__} has {name}, which nothing reads. {advice}")
    given = {name: getattr(task, name) for name in _Attributes.model_fields}
    _Attributes.parse({name: it for name, it in given.items() if not inspect.isdatadescriptor(it)}, task.__name__)


def _meant(task: type[Task], name: str, own: set[str]) -> str | None:
    if name in TaskSpec.model_fields and name not in str(task.success_is):
        return f'It belongs in success_is = {{"{name}": ...}}.'
    unset = [it for it in dir(Task) if it not in own and not it.startswith("_")]
    near = difflib.get_close_matches(name.lower(), unset, n=1, cutoff=0.8)
    return f"Did you mean {near[0]}? If not, start its name with _." if near else None


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names_in(inner)
