"""From a log's columns and a mapping to a plan: the joints, and for each signal the column of each."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from robopg.errors import InputError
from robopg.logs.choosing import Column, columns_of, found, narrowed, paired, placed
from robopg.logs.clocks import time_column
from robopg.logs.episodes import RUN, episode_column
from robopg.logs.mapping import Columns, InputColumns, JointColumns, LogMapping
from robopg.logs.naming import is_part, words_of
from robopg.logs.poses import in_order
from robopg.logs.recording import INPUT, SIGNALS
from robopg.logs.sheet import Contents, Numbers, Sheet, UnmappedError, listed

_COUNTERS = frozenset(("frame", "index", "step", "sample", "seq", "tick", "row"))
_BESIDE = {"velocity": "position", "torque": "position", "command_velocity": "command", "feedforward": "command"}
"""A signal is looked for only on this one's topic: another may be another arm's."""


@dataclass
class Plan:
    joints: list[str] = field(default_factory=list)
    columns: dict[str, dict[int, Column]] = field(default_factory=dict)
    """For each signal, by the joint's or the axis's index."""
    sources: dict[str, Columns] = field(default_factory=dict)
    guessed: dict[str, list[str]] = field(default_factory=dict)
    """The columns that were taken by name."""
    layout: dict[str, Any] = field(default_factory=dict)
    """That, and all else that was assumed, as a mapping gives it."""


def plan(contents: Contents, mapping: LogMapping, names: tuple[str, ...] | None, alone: bool) -> Plan:
    """Only a file that was asked for `alone` is taken as a log when none of its names say so."""
    made, columns = Plan(sources=mapping.sources()), columns_of(contents)
    chosen = {name: placed(source, columns, contents) for name, source in made.sources.items()}
    for name, source in made.sources.items():
        whole = source.columns is None or (isinstance(source.columns, str) and "*" not in source.columns)
        clock = source.time or mapping.time or time_column(chosen[name][0].sheet)
        chosen[name] = [column for column in chosen[name] if column.name != clock] or chosen[name]
        if name in SIGNALS and any("/points[1]/" in column.name for column in chosen[name]):
            raise InputError(f"{name} is a planned trajectory, not what the servos got: use the controller's state.")
        if whole and name in SIGNALS:
            chosen[name] = narrowed("command_velocity" if getattr(source, "integrate", False) else name, chosen[name])
    taken = {(id(column.sheet), column.name) for each in chosen.values() for column in each}
    free = [column for column in columns if (id(column.sheet), column.name) not in taken]
    clocks = {time_column(sheet, commanded) for sheet in contents.sheets for commanded in (False, True)}
    marks = {mapping.time, mapping.episode, RUN, *(name for name in clocks if name and "/" not in name)}
    free = [column for column in free if column.name not in marks]
    if mapping.position and mapping.position.file:
        free = [column for column in free if column.sheet.file == mapping.position.file]
    for name in SIGNALS:
        if getattr(mapping, name) is None and name not in mapping.ignore:
            topics = {column.meaning.topic for column in chosen.get(_BESIDE.get(name, ""), ())}
            near = [column for column in free if not topics or column.meaning.topic in topics]
            each = found(name, near, chosen.get("position", []), contents.notes)
            if each := each or (_all_the_rest(free * alone, contents, mapping, made) if name == "position" else []):
                chosen[name], made.guessed[name] = each, [column.name for column in each]
                file = each[0].sheet.file
                made.layout[name] = {"file": file, "columns": made.guessed[name]} if file else made.guessed[name]
    spelt = [column.meaning.joint for column in chosen["position"]]
    listing = contents.names if len(contents.names or ()) == len(spelt) and spelt[0] == "joint1" else None
    made.joints = _counted((mapping.position and mapping.position.names) or names or listing, spelt, "position")
    for name in SIGNALS:
        if name in chosen:
            source = made.sources.setdefault(name, JointColumns(columns="*"))
            made.columns[name] = _by_joint(name, chosen[name], source, made.joints, spelt, contents.notes)
    for name in dict.fromkeys(column.name.rpartition("/")[0] for column in free if column.name.startswith(INPUT)):
        if name not in chosen:
            made.sources[name] = InputColumns(columns=name)
            chosen[name] = [column for column in free if column.name.rpartition("/")[0] == name]
    for name, source in made.sources.items():
        if isinstance(source, InputColumns):
            made.columns[name] = dict(enumerate(in_order(chosen[name], source)))
    return made


def has_positions(names: Sequence[str], mapping: LogMapping) -> bool:
    """Whether a table with these columns would be taken as a log, among other files."""
    try:
        plan(Contents("", [Sheet({name: np.zeros(0) for name in names if name})]), mapping, None, alone=False)
    except InputError as error:
        return not isinstance(error, UnmappedError)
    return True


def _all_the_rest(free: list[Column], contents: Contents, mapping: LogMapping, made: Plan) -> list[Column]:
    """Where no name tells anything, the columns beside a table's time."""
    if len(contents.sheets) == 1 and not (sheet := contents.sheets[0]).topic:
        clock = mapping.time or time_column(sheet)
        if clock is None and not mapping.rate and "1" in sheet.columns and _rises(sheet["1"]):
            clock = made.layout["time"] = "1"
            contents.notes.append("The table has no header. Its first column rises, so it was taken as time.")
        rest = [column for column in free if column.name not in (clock, episode_column(sheet))]
        rest = [column for column in rest if not _COUNTERS.intersection(words_of(column.name))]
        rest = [column for column in rest if column.meaning.signal == "position" and column.name not in sheet.dates]
        if rest and (clock or mapping.rate):
            contents.notes.append("No column is named as a joint's position, so all were taken as that.")
            return rest
    offered = contents.offered()
    if contents.cut_short and not offered:
        raise UnmappedError("it was cut short before its first position.")
    raise UnmappedError(
        f"nothing is named as a joint's position: give --position, or a --mapping. It has: {listed(offered, 30)}.",
        offered,
    )


def _rises(values: Numbers) -> bool:
    return int(np.sum(values[1:] > values[:-1])) > 0.9 * (len(values) - 1) > 0


def _counted(given: tuple[str, ...] | None, own: list[str], signal: str) -> list[str]:
    if given and len(given) != len(own):
        raise InputError(f"{len(given)} names are given for the {len(own)} columns of {signal}.")
    names = list(given or own)
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise InputError(f"{signal} has two columns for {twice!r}: list the columns, or give names, in the mapping.")
    return names


def _by_joint(
    signal: str, columns: list[Column], source: Columns, joints: list[str], spelt: list[str], notes: list[str]
) -> dict[int, Column]:
    if signal == "position":
        return dict(enumerate(columns))
    given, own = getattr(source, "names", None), [column.meaning.joint for column in columns]
    if given and (unknown := set(given) - set(joints)):
        raise InputError(f"{signal} names {listed(sorted(unknown))}, and the joints are {listed(joints)}.")
    unnamed = not given and len(own) == len(joints) and len(set(own)) < len(own)
    unnamed |= not given and is_part(columns[0].name) and "joint0" in spelt and len(own) != len(joints)
    places = None if unnamed else paired(_counted(given, own, signal), joints, spelt)
    if places is None:
        if len(columns) != len(joints):
            raise InputError(f"{signal} has {listed(own)}, and the joints are {listed(joints)}: give its names.")
        notes.append(f"The columns of {signal} were paired in their order with {listed(joints)}: or give its names.")
        return dict(enumerate(columns))
    return {place: column for place, column in zip(places, columns, strict=True) if place is not None}
