"""A recording as one table, in CSV or Parquet. Its column names are all that reading it again takes."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import csv

from robopg.logs.episodes import RUN
from robopg.logs.poses import AXES
from robopg.logs.recording import SIGNALS, Recording
from robopg.logs.rows import each_run
from robopg.meter import Meter

_UNITS = dict(zip(SIGNALS, ("rad", "rad/s", "N m") * 2, strict=True))
_TIME = "time [s]"


def write_table(recording: Recording, file: BinaryIO, as_csv: bool, progress: Meter) -> None:
    # Every name starts with a word of ours, so a spreadsheet never takes a joint's name for a formula.
    names = {
        name: _names(recording, name, it.value.shape[1]) for run in recording.runs for name, it in run.signals().items()
    }
    labels = ["episode"] if recording.episodes == recording.runs else [RUN, "episode"]
    fields = [(_TIME, pa.float64()), *((name, pa.int64()) for name in labels)]
    schema = pa.schema([*fields, *((name, pa.float64()) for each in names.values() for name in each)])
    with csv.CSVWriter(file, schema) if as_csv else pq.ParquetWriter(file, schema, use_dictionary=False) as writer:
        for columns in _blocks(recording, names, progress):
            arrays = [pa.array(columns[field.name], field.type, from_pandas=True) for field in schema]
            writer.write_table(pa.Table.from_arrays(arrays, schema=schema))


def _names(recording: Recording, signal: str, width: int) -> list[str]:
    unit = f" [{_UNITS[signal]}]" if recording.si and signal in SIGNALS else ""
    parts = recording.joints if signal in SIGNALS else AXES[:width]
    return [" ".join(f"{signal}/{part}{unit}".splitlines()) for part in parts]


def _blocks(recording: Recording, names: dict[str, list[str]], progress: Meter) -> Iterator[dict[str, np.ndarray]]:
    """A row has the signals of one clock. The other cells are empty."""
    for run, (groups, blocks) in enumerate(each_run(recording, progress)):
        for which, places in blocks:
            columns = {name: np.full(len(which), np.nan) for each in ([_TIME], *names.values()) for name in each}
            columns |= {RUN: np.full(len(which), run), "episode": np.empty_like(which)}
            for group, (time, episode, values) in enumerate(groups):
                rows = places[own := which == group]
                columns[_TIME][own], columns["episode"][own] = time[rows], episode[rows]
                for signal, value in values.items():
                    for name, column in zip(names[signal], value[rows].T, strict=True):
                        columns[name][own] = column
            yield columns
