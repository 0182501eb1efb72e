"""Which columns are which joint signal: those that the mapping names, or else those whose own names tell."""

import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from robopg.errors import InputError
from robopg.logs.mapping import Columns
from robopg.logs.naming import Meaning, is_part, joint_key, joint_name, looks_like_joint, meaning
from robopg.logs.sheet import Contents, Sheet, UnmappedError, listed
from robopg.settings import suggestion

_POINT = r"(?i)(?:goal|target)[\W_]?(?:pos|position)?[\W_]?\d"


class Column(NamedTuple):
    sheet: Sheet
    name: str
    meaning: Meaning


def columns_of(contents: Contents) -> list[Column]:
    named = [(sheet, name) for sheet in contents.sheets for name in sheet.columns if name not in sheet.texts]
    return [Column(sheet, name, meaning(name, sheet.topic)) for sheet, name in named]


def pattern(text: str) -> re.Pattern[str]:
    if text.count("*") > 2:
        raise InputError(f"{text!r} has more than two *.")
    return re.compile("(.*)".join(map(re.escape, text.split("*"))), re.DOTALL)


def placed(source: Columns, columns: list[Column], contents: Contents) -> list[Column]:
    """The columns that `source` names."""
    columns = [column for column in columns if column.sheet.file == source.file]
    if source.columns is None and columns:
        return columns
    found = []
    for text in [source.columns] if isinstance(source.columns, str) else source.columns or ["*"]:
        if not (more := _matching(text, columns)):
            near = [column.name for column in columns if column.sheet.topic and text.startswith(column.sheet.topic)]
            known = near or ([column.name for column in columns] if source.file else contents.offered())
            raise UnmappedError(f"there is no {text!r}.{suggestion(text, known)} It has: {listed(known, 30)}.", known)
        found += more
    return found


def _matching(text: str, columns: list[Column]) -> list[Column]:
    if exact := [column for column in columns if column.name == text]:
        return exact
    if "*" not in text:
        return [column for column in columns if column.name.startswith((f"{text.rstrip('/')}/", f"{text}["))]
    matches = [(column, found) for column in columns if (found := pattern(text).fullmatch(column.name))]
    return [
        column._replace(meaning=column.meaning._replace(joint=joint_name(found.groups()[-1])))
        if column.meaning.signal is None or not column.meaning.words
        else column
        for column, found in matches
    ]


def narrowed(signal: str, columns: list[Column]) -> list[Column]:
    """Of all that a topic or a vector holds, the part that is `signal`."""
    measured = {"command": "position", "command_velocity": "velocity", "feedforward": "torque"}
    other_side = (measured | {second: first for first, second in measured.items()})[signal]
    for wanted in (signal, other_side):
        if fitting := [column for column in columns if column.meaning.signal == wanted and column.meaning.words]:
            return max(_families(fitting), key=_rank)
    return [column for column in columns if is_part(column.name)] or columns


def found(signal: str, columns: list[Column], position: list[Column], notes: list[str]) -> list[Column]:
    """The columns whose names say `signal`. For any but position, they are of the joints that `position` has."""
    fitting = [column for column in columns if column.meaning.signal == signal]
    if signal == "position":
        told = {joint_key(other.joint) for _, _, other in columns if other.signal not in (None, "position")}
        fitting = [column for column in fitting if _is_joint(column, told)]
    families = [family for family in _families(fitting) if not position or _belongs(family, position)]
    homes = {column.meaning.topic.rpartition("/")[0] for column in position}

    def rank(family: list[Column]) -> tuple[int, ...]:
        return (family[0].meaning.topic.rpartition("/")[0] in homes, *_rank(family))

    chosen: list[list[Column]] = []
    for family in sorted(families, key=rank, reverse=True):
        rival = next((other for other in chosen if _keys(other) & _keys(family)), None)
        if rival is None:
            chosen.append(family)
        elif rank(rival) == rank(family) and not _equal(rival, family):
            doubt = f"Both {rival[0].name!r} and {family[0].name!r} could be the {signal}"
            if signal == "position":
                raise UnmappedError(f"{doubt}: choose with --position.", [column.name for column in columns])
            notes.append(f"{doubt}, so neither was taken: choose in the mapping.")
            return []
    taken = {(id(column.sheet), column.name) for family in chosen for column in family}
    return [column for column in columns if (id(column.sheet), column.name) in taken]


def _is_joint(column: Column, told: set[str]) -> bool:
    joint, words = column.meaning.joint, column.meaning.words
    if column.name.lower() in ("state", "feedback", "current"):
        return False
    return bool(words) or (not column.name.isdecimal() and (looks_like_joint(joint) or joint_key(joint) in told))


def _families(columns: list[Column]) -> list[list[Column]]:
    families = defaultdict(list)
    for column in columns:
        families[column.meaning.topic, column.meaning.words].append(column)
    return list(families.values())


def _rank(family: list[Column]) -> tuple[int, ...]:
    _, _, _, topic, words = family[0].meaning
    old = bool(topic) and ("desired" in words or "actual" in words)
    return len(family), topic == "/joint_states", topic.endswith("/joint_states"), not old, bool(words)


def _keys(columns: list[Column]) -> set[str]:
    return {joint_key(column.meaning.joint) for column in columns}


def _belongs(family: list[Column], position: list[Column]) -> bool:
    """Bare numbers must be as many as the joints: three of them may well be a point."""
    keys, joints = _keys(family), _keys(position)
    numbered = {key for key in joints if key.isdecimal()}
    if keys == {"1"} and not re.search(r"\d", family[0].name):  # a bare `speed` or `action`
        return len(position) == 1
    if all(key.isdecimal() for key in keys) and (len(keys) == len(numbered) or is_part(family[0].name)):
        return len(keys) == len(numbered)
    if keys in ({"0", "1", "2"}, {"1", "2", "3"}) and re.fullmatch(_POINT, family[0].name):
        return False
    return bool(keys & joints)


def _equal(first: list[Column], second: list[Column]) -> bool:
    pairs = zip(first, second, strict=True)
    return all(np.array_equal(a.sheet.columns[a.name], b.sheet.columns[b.name], equal_nan=True) for a, b in pairs)


def _counts(keys: list[str]) -> bool:
    return any(set(keys) == set(map(str, range(first, first + len(keys)))) for first in (0, 1))


def paired(names: list[str], joints: list[str], spelt: list[str]) -> list[int | None] | None:
    """The joint of each of `names`, or None if they do not tell. `spelt` is what the position columns call `joints`."""
    for known in (joints, spelt):
        if set(names) <= set(known):
            return [known.index(name) for name in names]
    keys = [joint_key(name) for name in names]
    for known in ([joint_key(name) for name in joints], [joint_key(name) for name in spelt]):
        if len(keys) == len(known) and _counts(keys) and _counts(known):
            ours, theirs = sorted(keys, key=int), sorted(known, key=int)  # one may count from 0, the other from 1
            return [known.index(theirs[ours.index(key)]) for key in keys]
        if set(keys) & set(known):
            return [known.index(key) if key in known else None for key in keys]
    return None
