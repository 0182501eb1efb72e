"""CSV, TSV and tables parted by spaces."""

import re
from array import array
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from robopg.logs.formats import cells
from robopg.logs.formats.arrow import SheetMaker, unreadable
from robopg.logs.formats.heading import COMMENT, SPACE, Heading, heading, is_data, split
from robopg.logs.sheet import Contents, MalformedError, UnmappedError
from robopg.meter import Meter

_BLOCK = 2**22
_LONGEST_LINE = 2**20
_TOP_LINES = 400
_MOST_COLUMNS = 4096


class _Column:
    """Numbers as they come. Text is kept as it is, to be read whole."""

    def __init__(self, name: str, decimal_comma: bool) -> None:
        self.name, self._decimal_comma = name, decimal_comma
        self.numbers, self.text, self.fault = array("d"), list[pa.Array](), ""

    def add(self, block: pa.Array) -> None:
        if self.text:
            self.text.append(block)
            return
        try:
            values = cells.numbers(block, self._decimal_comma)
        except cells.CellError as error:
            if np.isnan(self.numbers).all():
                self.text += [pa.nulls(len(self.numbers), pa.string()), block]
                return
            self.fault = self.fault or unreadable(self.name, len(self.numbers) + error.row, error.text)
            values = np.full(len(block), np.nan)
        self.numbers.frombytes(values.view(np.uint8).data)


def read_text(path: Path, header_line: int | None, progress: Meter) -> Contents:
    contents = Contents("text table", [])
    with path.open(encoding="utf-8-sig") as file, ThreadPoolExecutor(min(pa.cpu_count(), 8)) as threads:
        lines = list(islice(iter(lambda: _line(file), ""), _TOP_LINES + (header_line or 0)))
        top = heading([line.rstrip("\n\0") for line in lines], header_line)
        if len(top.names) > _MOST_COLUMNS:
            raise UnmappedError(f"it has over {_MOST_COLUMNS} columns.")
        columns, read = [_Column(name, top.decimal_comma) for name in top.names], 0
        for block in _blocks(file, "".join(lines[top.first :]), top, contents):
            list(threads.map(_Column.add, columns, _parsed(block, top, contents).columns))
            progress((read := read + len(block)) / path.stat().st_size)
    maker = SheetMaker(top.decimal_comma)
    for column in filter(lambda column: column.name, columns):
        if column.text:
            chunks = [chunk for block in column.text for chunk in getattr(block, "chunks", [block])]
            maker.add(column.name, pa.chunked_array(chunks))
            continue
        if column.name in maker.sheet.columns or column.fault:
            maker.sheet.faults[column.name] = column.fault or f"two columns are named {column.name!r}."
        maker.sheet.columns[column.name] = np.asarray(column.numbers)
    contents.sheets.append(maker.finished())
    return contents


def _line(file: TextIO) -> str:
    line = file.readline(_LONGEST_LINE)
    if len(line.rstrip("\0")) == _LONGEST_LINE:
        raise UnmappedError("a line in it has over a million letters.")
    return line


def _blocks(file: TextIO, start: str, top: Heading, contents: Contents) -> Iterator[str]:
    """Whole lines, without a last one that a crash cut."""
    block = start
    for following in chain(iter(lambda: file.read(_BLOCK) + _line(file), ""), [None]):
        if following is None and not block.endswith("\n"):
            whole, _, last = block.rstrip("\0").rpartition("\n")
            if block.endswith("\0") or _is_cut(last, whole.rsplit("\n", 50)[1:], top):
                block, contents.cut_short = whole, True
        elif following is not None and len(block) < _BLOCK:
            block += following
            continue
        if block.strip():
            yield block
        block = following or ""


def _is_cut(line: str, before: list[str], top: Heading) -> bool:
    """Editors leave out the last line's end too. A cut shows in missing cells, or in a last cell shorter than any."""
    row = split(line, top.delimiter)
    if not line.strip() or line.startswith(COMMENT) or (len(row) > 1 and not is_data(row)):
        return False
    if len(row) < len(top.names) or line.count('"') % 2:
        return True
    ends = [split(other, top.delimiter)[-1].lstrip("-+") for other in before if other.strip()]
    unfinished = re.fullmatch(r"[-+]|[-+\d.,]+[eE][-+]?", row[-1]) and row[-1] not in ends
    return bool(unfinished) or (len(ends) >= 10 and len(row[-1].lstrip("-+")) < min(map(len, ends)))


def _parsed(block: str, top: Heading, contents: Contents) -> pa.Table:
    delimiter, wrong = top.delimiter, list[str]()
    if delimiter == SPACE:
        delimiter, block = "\t", "\n".join("\t".join(line.split()) for line in block.split("\n"))
    elif f'{delimiter} "' in block[:4096]:
        block = block.replace(f'{delimiter} "', f'{delimiter}"')

    def odd(row: Any) -> str:
        if is_data(split(row.text, delimiter)):
            wrong.append(f"a row has {row.actual_columns} cells, not {row.expected_columns}: {row.text!r:.80}.")
            return "error"
        if row.text.strip(f" \t{delimiter}") and not row.text.startswith(COMMENT):
            _note_text(row.text, contents)
        return "skip"

    names = [str(index) for index in range(len(top.names))]
    try:
        table = csv.read_csv(
            pa.BufferReader(block.encode()),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=4 * _BLOCK),
            csv.ParseOptions(delimiter=delimiter, invalid_row_handler=odd),
            csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        ).combine_chunks()
    except pa.ArrowInvalid as error:
        cause = wrong[0] if wrong else f"it cannot be read as a table: {error!s:.200}."
        raise MalformedError(cause, top.names) from error
    return _without_text(table, top, contents)


def _without_text(table: pa.Table, top: Heading, contents: Contents) -> pa.Table:
    """A header that comes again, a comment or a total has a word where the rows begin with a number."""
    first = table.column(0)
    worded, numbered = (pc.match_substring_regex(first, it).fill_null(False) for it in (r"^\s*[\pL#%/]", r"^[-+\s]*\d"))
    rows = np.flatnonzero(worded.to_numpy())
    words = pc.utf8_lower(cells.tidied(first.take(rows)))
    if len(rows) > (pc.sum(numbered).as_py() or 0):
        odd = pc.equal(words, top.names[0].lower())
    else:
        odd = pc.invert(pc.is_in(words, pa.array(["nan", "inf", "infinity", None])))
    if not len(rows := rows[odd.fill_null(False).to_numpy()]):
        return table
    _note_text(first[rows[0]].as_py(), contents)
    return table.take(np.delete(np.arange(len(table)), rows))


def _note_text(line: str, contents: Contents) -> None:
    if not contents.notes:
        contents.notes.append(f"Lines of text among the rows were left out, such as {line!r:.60}.")
