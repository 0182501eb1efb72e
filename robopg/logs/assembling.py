"""A recording from a log's columns."""

from pathlib import Path

import numpy as np

from robopg.arrays import Floats
from robopg.errors import InputError
from robopg.files import read_file
from robopg.logs.choosing import Column
from robopg.logs.clocks import Clocks, time_column
from robopg.logs.episodes import RUN, by_time, cut, episode_column, filled, restarts, stretches
from robopg.logs.mapping import InputColumns, LogMapping
from robopg.logs.plan import Plan, plan
from robopg.logs.poses import in_base_frame
from robopg.logs.recording import SIGNALS, Recording, Signal, Trace
from robopg.logs.sheet import Contents, Numbers, Sheet, in_short, listed
from robopg.logs.units import factors

_LARGEST = 1e30
"""A larger number only marks a missing one."""
Labels = dict[str, dict[str, Numbers]]
"""For `episode` and for `RUN`: each signal's labels, if its sheet has them."""


def assemble(path: Path, contents: Contents, mapping: LogMapping, alone: bool) -> Recording:
    """It empties `contents` as it goes, so that a long log is in memory only once."""
    notes, rate = contents.notes, mapping.rate or contents.rate
    made = plan(contents, mapping, _names(path, mapping), alone)
    if "time" in made.layout:
        mapping = mapping.model_copy(update={"time": made.layout["time"]})
    si, scales = factors(made, mapping, notes)
    moving = [column.sheet for name in ("position", "command") for column in made.columns.get(name, {}).values()]
    clocks = Clocks(mapping, rate, list(dict.fromkeys(moving)), notes)
    times = {name: _times(name, made, contents, mapping, clocks) for name in made.columns}
    episode = None if mapping.episode_gap or mapping.episode_starts else mapping.episode or episode_column(moving[0])
    every = {sheet: time for each in times.values() for sheet, time in each.items()}
    marks, starts = _marks(contents, mapping, episode, made.columns["position"][0], every, clocks)
    used = {column.name for each in made.columns.values() for column in each.values()} | {*clocks.used, episode, RUN}
    unused = tuple(name for name in dict.fromkeys(contents.offered()) if name not in used)
    arrays = {name: {at: it.sheet[it.name] for at, it in each.items()} for name, each in made.columns.items()}
    for sheet in contents.sheets:
        sheet.columns.clear()
    signals, labels = {}, Labels({kind: {} for kind in marks})
    for name, each in made.columns.items():
        source = made.sources[name]
        width = len(each) if isinstance(source, InputColumns) else len(made.joints)
        signal, rows = _stacked(each, arrays[name], scales.get(name, {}), width, times[name], notes)
        if len(signal.time):
            if isinstance(source, InputColumns):
                signal = Signal(signal.time, in_base_frame(signal.value, source))
            signals[name] = signal
            for kind, sheets in marks.items():
                if all(sheet in sheets for sheet in times[name]):
                    labels[kind][name] = np.concatenate([sheets[sheet] for sheet in times[name]])[rows]
    if "position" not in signals:
        raise InputError("it has no row with both a time and a position.")
    runs, episodes = _traces(signals, labels, starts, mapping)
    if episode and not mapping.episode and len(episodes) > 1:
        notes.append(f"An episode was taken to begin wherever {episode!r} changes.")
    if guessed := [f"{name} is {in_short(names)}" for name, names in made.guessed.items()]:
        notes.append(f"Taken by their names: {'; '.join(guessed)}.")
    clock = dict(zip(("time", "time_unit"), *clocks.used.items(), strict=True)) if len(clocks.used) == 1 else {}
    layout = clock | ({"episode": episode} if episode else {}) | made.layout
    recording = Recording(
        path=path,
        format=contents.format,
        joints=tuple(made.joints),
        si=si,
        runs=runs,
        episodes=episodes,
        stated_rate=rate,
        cut_short=contents.cut_short,
        notes=tuple(dict.fromkeys(notes)),
        layout=layout,
        unused=unused,
    )
    return recording.changed(_integrated) if mapping.command and mapping.command.integrate else recording


def _names(path: Path, mapping: LogMapping) -> tuple[str, ...] | None:
    if not isinstance(mapping.names, str):
        return mapping.names
    text = read_file((path if path.is_dir() else path.parent) / mapping.names, most_bytes=2**16).decode("utf-8-sig")
    return tuple(line.strip() for line in text.splitlines() if line.strip())


def _times(name: str, made: Plan, contents: Contents, mapping: LogMapping, clocks: Clocks) -> dict[Sheet, Floats]:
    times, source = {}, made.sources[name]
    for sheet in dict.fromkeys(column.sheet for column in made.columns[name].values()):
        clock = next((other for other in contents.sheets if source.time_file and other.file == source.time_file), sheet)
        if clock.rows != sheet.rows:
            raise InputError(f"{clock.file} has {clock.rows} times for the {sheet.rows} samples in {sheet.file}.")
        column = next(iter(clock.columns)) if clock is not sheet and len(clock.columns) == 1 else source.time
        if (
            not (column or mapping.time)
            and name in SIGNALS[3:]
            and (own := time_column(clock, True)) != time_column(clock)
        ):
            contents.notes.append(f"{own!r} was taken as the commands' time.")
            column = own
        times[sheet] = clocks.of(clock, column)
    return times


def _marks(
    contents: Contents,
    mapping: LogMapping,
    episode: str | None,
    position: Column,
    times: dict[Sheet, Floats],
    clocks: Clocks,
) -> tuple[dict[str, dict[Sheet, Numbers]], Floats | None]:
    """The label of each row of the sheets that have them; or, if another sheet tells, when episodes start."""
    if mapping.episode_gap or mapping.episode_starts:
        return {}, None
    main, first, _ = position
    if episode is None:  # in a table that has one joint's rows after another's, only the first joint's tell
        count = restarts(times[main][np.isfinite(main[first])]).max(initial=0)
        if not count or any(restarts(time).max(initial=0) != count for time in times.values()):
            return {}, None
        contents.notes.append(f"Time runs backwards to its start {count} times, and each began an episode.")
        return {"episode": {sheet: restarts(time) for sheet, time in times.items()}}, None
    if not (having := [sheet for sheet in contents.sheets if episode in sheet.columns]):
        raise InputError(f"there is no episode column {episode!r}. It has: {listed(contents.offered(), 30)}.")
    if main not in having:
        firsts = [rows.start for rows in stretches(filled(having[0][episode])).values()]
        return {}, clocks.of(having[0])[firsts]
    kinds = {"episode": episode} | ({RUN: RUN} if RUN in main.columns else {})
    return {kind: {sheet: filled(sheet[name]) for sheet in having} for kind, name in kinds.items()}, None


def _stacked(
    columns: dict[int, Column],
    arrays: dict[int, Numbers],
    scales: dict[int, float],
    width: int,
    times: dict[Sheet, Floats],
    notes: list[str],
) -> tuple[Signal, Numbers | slice]:
    """The signal, and which of its sheets' rows it has: those with a sample."""
    time = next(iter(times.values())) if len(times) == 1 else np.concatenate(list(times.values()))
    firsts = dict(zip(times, np.cumsum([0, *map(len, times.values())]), strict=False))
    value, present = np.empty((width, len(time))), np.zeros(len(time), bool)
    for index in range(width):
        value[index] = np.nan
        if index in columns:
            own = value[index, firsts[columns[index].sheet] :][: len(arrays[index])]
            np.multiply(arrays.pop(index), scales.get(index, 1.0), out=own, dtype=np.float64)
            own[abs(own) > _LARGEST] = np.nan
            present |= ~np.isnan(value[index])
    if untimed := np.count_nonzero(present & ~(abs(time) < _LARGEST)):
        notes.append(f"Rows with no time were left out: {untimed}.")
        present &= abs(time) < _LARGEST
    if len(times) == 1 and present.all():
        return Signal(time, value.T), slice(None)
    rows = np.flatnonzero(present)
    if len(times) > 1:
        rows = rows[np.argsort(time[rows], kind="stable")]
    return Signal(time[rows], value.take(rows, axis=1).T), rows


def _traces(
    signals: dict[str, Signal], labels: Labels, starts: Floats | None, mapping: LogMapping
) -> tuple[tuple[Trace, ...], tuple[Trace, ...]]:
    time = signals["position"].time
    if mapping.episode_gap:
        starts = time[np.diff(time, prepend=-np.inf) > mapping.episode_gap]
    elif mapping.episode_starts:
        starts = time[0] + np.array(mapping.episode_starts)
    elif labels and labels["episode"].keys() != signals.keys():
        starts = time[[rows.start for rows in stretches(labels["episode"]["position"]).values()]]
        if (np.diff(starts) <= 0).any():
            raise InputError("time starts anew in each episode, so every table needs the episode column.")
    if starts is not None:
        parts = cut(signals, by_time(signals, np.sort(starts)), holding=True)
    else:
        parts = cut(signals, labels["episode"]) if labels else [(0, Trace.of(signals))]
    runs = cut(signals, labels[RUN]) if RUN in labels else parts
    return tuple(trace for _, trace in runs), tuple(trace for label, trace in parts if label >= 0)


def _integrated(trace: Trace) -> Trace:
    if trace.command is None:
        return trace
    time, speed = trace.command
    steps = np.nan_to_num(speed[1:] + speed[:-1]) / 2 * np.diff(time)[:, None]
    position = np.cumsum(np.vstack([trace.position.at(time[:1]), steps]), axis=0) + 0 * speed
    return Trace.of({"command_velocity": trace.command} | trace.signals() | {"command": Signal(time, position)})
