"""What a log cannot tell about itself: a mapping file, or the same in flags."""

from collections.abc import Mapping
from math import pi
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt, model_validator

from robopg.settings import Settings, read_toml

ANGLES = {"rad": 1.0, "deg": pi / 180, "turn": 2 * pi}
RANGE = "range"
LENGTHS = {"m": 1.0, "cm": 0.01, "mm": 0.001}
PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}

Angle = Literal["rad", "deg", "turn"]
Names = Annotated[tuple[str, ...], Field(min_length=1)]


class Columns(Settings):
    """Where a signal is. A string or a list stands for `columns`."""

    columns: str | Names | None = None
    """A topic, a vector, a pattern whose `*` is the joint's name, or a list of columns. Default: all in `file`."""
    file: str | None = None
    """Where a log is a folder of tables, the one that has it."""
    width: Annotated[int, Field(ge=1, le=1024)] | None = None
    """Where the file has one number a line, how many lines make a sample."""
    time: str | None = None
    """Its time column, if that is not the log's."""
    time_file: str | None = None
    """Where its times are in a table of their own, with a row for each sample."""
    scale: float = 1.0
    """What to multiply the file's numbers by, first of all."""

    @model_validator(mode="before")
    @classmethod
    def _short(cls, value: Any) -> Any:
        return {"columns": value} if isinstance(value, str | list | tuple) else value

    @model_validator(mode="after")
    def _somewhere(self) -> Self:
        if self.columns is None and self.file is None:
            raise ValueError("needs columns or a file.")
        if self.file is None and (self.width or self.time_file):
            raise ValueError("width and time_file need a file.")
        if self.scale == 0:
            raise ValueError("scale cannot be zero.")
        return self


class JointColumns(Columns):
    unit: Angle | None = None
    """If it is not the log's. Speeds are that unit a second, and torques are always N·m."""
    names: Names | None = None
    """The joint of each column, if their own names do not tell."""
    integrate: bool = False
    """For `command`: the columns are speeds, to be summed from the first measured position."""


class InputColumns(Columns):
    unit: Literal["m", "cm", "mm"] = "m"
    quaternion: Literal["wxyz", "xyzw"] | None = None
    """The order of a pose's last four columns, if their names do not tell."""
    base: tuple[float, float, float] = (0.0, 0.0, 0.0)
    base_orientation: tuple[float, float, float, float] = (1.0, 0.0, 0.0, 0.0)
    """The arm's base in the frame of these columns: m, and w x y z."""

    @model_validator(mode="after")
    def _has_direction(self) -> Self:
        if not any(self.base_orientation):
            raise ValueError("base_orientation cannot be zero.")
        return self


class JointMapping(Settings):
    """angle = sign · scale · (the logged number, in `unit`) + offset. A string stands for `logged`."""

    logged: str | None = None
    """Its name in the log, if that is another."""
    unit: Angle | None = None
    scale: PositiveFloat | None = None
    """With no unit given anywhere, radians for each of the file's."""
    sign: Literal[1, -1] = 1
    offset: float = 0.0
    """rad."""

    @model_validator(mode="before")
    @classmethod
    def _short(cls, value: Any) -> Any:
        return {"logged": value} if isinstance(value, str) else value


def _table(value: Any) -> Any:
    """`["a", "b=c"]` keeps a, and keeps c under the name b."""
    value = value.split(",") if isinstance(value, str) else value
    if not isinstance(value, list | tuple) or not all(isinstance(item, str) for item in value):
        return value
    pairs = [item.partition("=") for item in value if item.strip()]
    table = {name.strip(): {"logged": logged.strip() or None} for name, _, logged in pairs}
    if len(table) < len(pairs):
        raise ValueError("names a joint twice.")
    return table


class LogMapping(Settings):
    unit: Literal["rad", "deg", "turn", "range"] | None = None
    """Of every joint whose columns do not state theirs. `range` is -100 to 100 across each joint's range on an arm."""
    rate: Annotated[float, Field(ge=1e-3, le=1e6)] | None = None
    """Rows a second: the clock where there is no time column, and otherwise what the audit expects."""
    time: str | None = None
    time_unit: Literal["s", "ms", "us", "ns"] | None = None
    clock: Literal["stamp", "received"] | None = None
    """Which of a ROS bag's two. Default: the headers' stamps, if they rise and the topics agree on them."""
    episode: str | None = None
    """A column that changes where an episode begins. Rows where it is negative are in none."""
    episode_gap: PositiveFloat | None = None
    """Or: a pause of more than this many seconds begins one."""
    episode_starts: Annotated[tuple[float, ...], Field(min_length=1)] | None = None
    """Or: when each begins, in seconds from the first measurement."""
    header_line: PositiveInt | None = None
    """The line of a text table that names the columns. Default: the last one above the numbers."""
    names: str | Names | None = None
    """The joints of the position columns, in their order, or a file beside the log with one on each line."""
    joints: Annotated[dict[str, JointMapping], BeforeValidator(_table), Field(min_length=1)] | None = None
    """The joints to keep, in order, under these names. A name with `*` keeps all that match."""
    position: JointColumns | None = None
    velocity: JointColumns | None = None
    torque: JointColumns | None = None
    command: JointColumns | None = None
    command_velocity: JointColumns | None = None
    feedforward: JointColumns | None = None
    """Default: found by the columns' names."""
    ignore: tuple[Literal["velocity", "torque", "command", "command_velocity", "feedforward"], ...] = ()
    """Signals not to look for."""
    inputs: dict[str, InputColumns] = Field(default_factory=dict)
    """`goal`, objects and so on."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if sum(way is not None for way in (self.episode, self.episode_gap, self.episode_starts)) > 1:
            raise ValueError("give one of episode, episode_gap and episode_starts.")
        if any(getattr(source, "integrate", False) for name, source in self.sources().items() if name != "command"):
            raise ValueError("only command can be integrated.")
        return self

    def sources(self) -> dict[str, Columns]:
        """Every signal that it places. An input is named `inputs/NAME`."""
        signals = {name: source for name, source in self if isinstance(source, Columns)}
        return signals | {f"inputs/{name}": source for name, source in self.inputs.items()}


MappingSource = LogMapping | Mapping[str, Any] | str | Path | None
"""A mapping file's path, or what such a file holds."""


def load_mapping(source: MappingSource) -> LogMapping:
    if source is None or isinstance(source, LogMapping):
        return source or LogMapping()
    if isinstance(source, Mapping):
        return LogMapping.parse(source, "mapping")
    return LogMapping.parse(read_toml(Path(source)), source)
