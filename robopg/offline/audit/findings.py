"""What an audit finds."""

from collections.abc import Iterable, Sequence
from typing import Literal

from robopg.logs.sheet import listed
from robopg.settings import Settings

Kind = Literal[
    "cut_short",
    "rate",
    "ideal_clock",
    "uneven_clock",
    "gap",
    "repeated_time",
    "backwards",
    "repeated_rows",
    "missing",
    "frozen",
    "still",
    "limit",
    "unknown_units",
    "unit_mismatch",
    "velocity",
    "zeros",
    "unsigned_torque",
    "no_commands",
    "next_state",
    "late_commands",
    "never_commanded",
    "jump",
    "long_lag",
    "offset",
    "tracking",
    "blocked",
]
MOST_SPANS = 100


class Span(Settings):
    run: int
    start: float
    end: float
    """s, on the clock of that run's signals."""


class Finding(Settings):
    kind: Kind
    text: str
    joints: tuple[str, ...] = ()
    """Empty where it is about the whole log."""
    count: int = 1
    times: tuple[Span, ...] = ()
    """The first hundred."""


def finding(kind: Kind, text: str, joints: Iterable[str] = (), spans: Sequence[Span] = (), count: int = 0) -> Finding:
    """`text` may start with `{joints}`."""
    joints = tuple(joints)
    text = text.replace("{joints}", listed(joints, 8), 1)
    return Finding(kind=kind, text=text, joints=joints, count=count or len(spans) or 1, times=tuple(spans[:MOST_SPANS]))


def times(count: int) -> str:
    return "once" if count == 1 else f"{count:,} times"
