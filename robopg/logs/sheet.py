"""What every format is read into before its columns are given a meaning."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from os.path import commonprefix
from typing import Any

from numpy.typing import NDArray

from robopg.arrays import Integers
from robopg.errors import InputError

Numbers = NDArray[Any]
WIDEST = 1024
"""A vector with more parts is a picture or the like."""


@dataclass(eq=False)
class Sheet:
    """Columns of one length: a table, or a topic. The parts of a vector are `name[0]`, `name[1]` and so on."""

    columns: dict[str, Numbers]
    file: str | None = None
    """Its name in the mapping, where a log is several files."""
    topic: str = ""
    faults: dict[str, str] = field(default_factory=dict)
    """Why a column cannot be trusted. That is an error only if it is used."""
    dates: set[str] = field(default_factory=set)
    """The columns that were dates or times of day, and are now seconds."""
    texts: set[str] = field(default_factory=set)
    """Those that were words, and now have a number for each. They can only mark episodes."""
    received: Integers | None = None
    stamps: Integers | None = None
    """A topic's clocks, ns: the recorder's and the publisher's."""

    def __getitem__(self, name: str) -> Numbers:
        if name in self.faults:
            raise InputError(self.faults[name])
        return self.columns[name]

    @property
    def rows(self) -> int:
        return len(next(iter(self.columns.values()), ()))


@dataclass(eq=False)
class Contents:
    format: str
    sheets: list[Sheet]
    rate: float | None = None
    names: tuple[str, ...] | None = None
    """The joints of vectors, where the file lists them."""
    cut_short: bool = False
    notes: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    """Topics that were not decoded."""

    def offered(self) -> list[str]:
        return [*(name for sheet in self.sheets for name in sheet.columns), *self.unread]


class UnmappedError(InputError):
    """The file was read, but nothing says which of its columns are what."""

    def __init__(self, message: str, offered: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.offered = offered


class OtherJointsError(UnmappedError):
    """It is a log, but not of the joints that are wanted."""


class MalformedError(InputError):
    """A table whose rows cannot be read, although its columns' names can."""

    def __init__(self, message: str, names: Sequence[str]) -> None:
        super().__init__(message)
        self.names = names


def listed(names: Iterable[object], most: int = 12) -> str:
    words = [f"{name!s:.80}" for name in names]
    if len(words) > most:
        words = [*words[: most - 1], "...", words[-1]]
    return ", ".join(words) or "none"


def in_short(names: Sequence[str]) -> str:
    """What the names share, with a `*` where they differ."""
    start = commonprefix(names)  # noqa: RUF071 (these are no paths)
    end = commonprefix([name[len(start) :][::-1] for name in names])[::-1]  # noqa: RUF071
    return f"{start}*{end}" if len(names) > 1 and start + end else listed(names, 4)


def spread(name: str, values: Numbers, parts: Sequence[str] | None = None) -> dict[str, Numbers]:
    """The columns of a (rows, parts) array."""
    if parts is None:
        return {f"{name}[{index}]": column for index, column in enumerate(values.T)}
    return {f"{name}/{part}": column for part, column in zip(parts, values.T, strict=True)}
