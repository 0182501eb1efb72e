"""Our MCAP for a log that came in another format."""

from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import numpy as np
from mcap.writer import Writer
from mcap_protobuf.schema import register_schema

from robopg import __version__
from robopg.errors import InputError
from robopg.logs.batch import Batch, Store
from robopg.logs.container import McapFile
from robopg.logs.episodes import cut
from robopg.logs.layout import FORMAT, SAMPLES, SOURCE
from robopg.logs.protobuf import Messages
from robopg.logs.recording import INPUT, SIGNALS, Recording, Signal
from robopg.logs.rows import each_run
from robopg.meter import Meter
from robopg.wire.generated.log_pb2 import LogSample, LogSource


def write_samples(recording: Recording, file: BinaryIO, progress: Meter) -> None:
    """MCAP's log time starts at 0, and runs on from run to run."""
    writer = Writer(file, enable_data_crcs=True)
    writer.start()
    source = LogSource(
        format=FORMAT,
        robopg=__version__,
        joints=recording.joints,
        si=recording.si,
        rate=recording.stated_rate,
        cut_short=recording.cut_short,
        notes=[note.encode(errors="backslashreplace").decode() for note in recording.notes],
    )
    writer.add_message(
        writer.register_channel(SOURCE, "protobuf", register_schema(writer, LogSource)),
        0,
        source.SerializeToString(),
        0,
    )
    schema, channels, stamp = register_schema(writer, LogSample), dict[str, int](), 0
    for run, (groups, blocks) in enumerate(each_run(recording, progress)):
        start, before = min(rows.time.min() for rows in groups), stamp
        for name in (name for rows in groups for name in rows.values if name not in channels):
            channels[name] = writer.register_channel(SAMPLES + name, "protobuf", schema)
        for which, places in blocks:
            for group, row in zip(which.tolist(), places.tolist(), strict=True):
                time, episode = groups[group].time.item(row), groups[group].episode.item(row)
                stamp = max(stamp, before + round(min(time - start, 1e9) * 1e9))
                for name, value in groups[group].values.items():
                    sample = LogSample(time=time, run=run, episode=episode, value=value[row].tolist())
                    writer.add_message(channels[name], stamp, sample.SerializeToString(), stamp)
    writer.finish()


def read_samples(path: Path, file: McapFile, source: LogSource, batches: Iterable[Batch]) -> Recording:
    if source.format != FORMAT:
        raise InputError(f"it has log format {source.format}, not {FORMAT}. Upgrade robopg.")
    values, times, runs, episodes, widths = Store(), Store(), Store(), Store(), dict[str, int]()
    for batch in batches:
        for key in np.unique(batch.channel).tolist():
            name = file.channels[key].topic.removeprefix(SAMPLES)
            if name in SIGNALS or name.startswith(INPUT):
                own = batch.only(batch.channel == key)
                posed = len(LogSample.FromString(next(own.messages())).value) == 7
                width = widths.setdefault(name, len(source.joints) if name in SIGNALS else 7 if posed else 3)
                samples = Messages(own.data, own.start, own.end)
                values.add(name, samples.doubles(LogSample.VALUE_FIELD_NUMBER, width, name))
                times.add(name, samples.double(LogSample.TIME_FIELD_NUMBER))
                runs.add(name, samples.signed(LogSample.RUN_FIELD_NUMBER))
                episodes.add(name, samples.signed(LogSample.EPISODE_FIELD_NUMBER))
    if "position" not in widths:
        raise InputError("it has no positions.")
    signals = {name: Signal(times[name], values.by_column(name, width)) for name, width in widths.items()}
    whole = tuple(trace for _, trace in cut(signals, {name: runs[name] for name in signals}))
    parts = tuple(trace for label, trace in cut(signals, {name: episodes[name] for name in signals}) if label >= 0)
    return Recording(
        path=path,
        format="robopg samples",
        joints=tuple(source.joints),
        si=source.si,
        runs=whole,
        episodes=whole if all(np.array_equal(runs[name], episodes[name]) for name in signals) else parts,
        stated_rate=source.rate if 0 < source.rate < np.inf else None,
        cut_short=source.cut_short or not file.finished,
        notes=tuple(source.notes),
    )


def copy_messages(path: Path, out: BinaryIO, progress: Meter) -> None:
    """Every whole message of an MCAP file, with a new index and footer."""
    writer, channels = Writer(out, enable_data_crcs=True), dict[int, int]()
    writer.start()
    with path.open("rb") as original:
        file = McapFile(original, path, progress)
        for batch in file.batches():
            for key, channel in file.channels.items():
                if key not in channels:
                    schema = writer.register_schema(channel.type, channel.language, channel.definition)
                    channels[key] = writer.register_channel(channel.topic, channel.encoding, schema)
            for key, time, data in zip(batch.channel.tolist(), batch.time.tolist(), batch.messages(), strict=True):
                writer.add_message(channels[key], time, data, time)
    writer.finish()
