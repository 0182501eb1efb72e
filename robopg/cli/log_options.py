"""The options of every command that reads logs."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

if TYPE_CHECKING:
    from robopg.logs import LogMapping

Logs = Annotated[list[Path], Argument(metavar="LOG...", help="A log of any format, or a folder of them.")]


def log_mapping(
    mapping: Annotated[Path | None, Option(metavar="FILE", help="What the log cannot tell; inspect drafts it.")] = None,
    unit: Annotated[str | None, Option(metavar="rad|deg|turn|range", help="The joints' unit.")] = None,
    rate: Annotated[float | None, Option(metavar="HZ", help="Rows a second.")] = None,
    joints: Annotated[str | None, Option(metavar="A,B=LOGGED,C*", help="The joints to keep, and new names.")] = None,
    time: Annotated[str | None, Option(metavar="COLUMN", help="The time column.")] = None,
    time_unit: Annotated[str | None, Option(metavar="s|ms|us|ns")] = None,
    episode: Annotated[str | None, Option(metavar="COLUMN", help="What changes with each episode.")] = None,
    position: Annotated[str | None, Option(metavar="COLUMNS", help="A topic, a vector, a,b,c or q*.")] = None,
    command: Annotated[str | None, Option(metavar="COLUMNS", help="The commanded positions.")] = None,
    goal: Annotated[str | None, Option(metavar="COLUMNS", help="The goal, m.")] = None,
) -> "LogMapping":
    """The mapping file with the flags laid over it."""
    from robopg.logs import LogMapping
    from robopg.settings import merged, read_toml

    def columns(text: str | None) -> dict[str, Any] | None:
        return {"columns": [name.strip() for name in text.split(",")] if "," in text else text} if text else None

    flags = {"unit": unit, "rate": rate, "joints": joints, "time": time, "time_unit": time_unit, "episode": episode}
    places = {"position": columns(position), "command": columns(command), "inputs": goal and {"goal": columns(goal)}}
    values = read_toml(mapping) if mapping else {}
    LogMapping.parse(values, mapping)
    given = {name: value for name, value in {**flags, **places}.items() if value is not None}
    return LogMapping.parse(merged(values, given), "Options")


def reads_logs(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the options of `log_mapping`, in place of its own parameter `mapping`, which gets the result."""
    shared = inspect.signature(log_mapping).parameters
    own = [parameter for name, parameter in inspect.signature(command).parameters.items() if name != "mapping"]
    parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in (*own, *shared.values())]

    @functools.wraps(command)
    def run(**values: Any) -> None:
        command(mapping=log_mapping(**{name: values.pop(name) for name in shared}), **values)

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
