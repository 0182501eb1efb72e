"""Arrow columns as a sheet's, and Parquet files."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from robopg.errors import InputError
from robopg.logs.formats import cells
from robopg.logs.formats.heading import CLOCK, NUMBER
from robopg.logs.naming import looks_like_joint, meaning
from robopg.logs.sheet import WIDEST, Contents, Sheet, spread
from robopg.logs.unpacking import Allowance
from robopg.meter import Meter, unmetered

_LABEL = re.compile(r"(?:field\.)?(?:joint|(?:joint[ _]?)?names?)(\[\d+\]|\d*)", re.IGNORECASE)
_NUMBERED = re.compile(r"joint|(?:joint|motor|servo)[ _]?(?:id|index|idx|number)", re.IGNORECASE)
_MOST_JOINTS = 256


class SheetMaker:
    def __init__(self, decimal_comma: bool = False) -> None:
        self.sheet, self._decimal_comma = Sheet({}), decimal_comma
        self._labels: dict[str, pa.DictionaryArray] = {}

    def add(self, name: str, column: pa.Array, parts: Sequence[str] | None = None) -> None:
        """`parts` names those of a vector."""
        if name in self.sheet.columns:
            self.sheet.faults[name] = f"two columns are named {name!r}."
        if isinstance(column, pa.ChunkedArray):
            column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
        kind, types = column.type, pa.types
        if types.is_dictionary(kind):
            self.add(name, column.dictionary_decode())
        elif types.is_struct(kind):
            for field, part in zip(kind, column.flatten(), strict=True):
                self.add(f"{name}/{field.name}", part)
        elif types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind):
            self._add_vector(name, column, parts)
        elif types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind):
            self._add_text(name, cells.tidied(column.cast(pa.string())))
        elif types.is_timestamp(kind) or types.is_duration(kind) or types.is_time64(kind):
            ticks = column.cast(pa.int64())
            per_second = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[kind.unit]
            self.sheet.columns[name] = cells.floats(pc.subtract(ticks, pc.min(ticks))) / per_second
            self.sheet.dates.add(name)
        elif types.is_integer(kind) and not column.null_count:
            self.sheet.columns[name] = column.to_numpy().copy()
        elif types.is_integer(kind) or types.is_floating(kind) or types.is_boolean(kind) or types.is_decimal(kind):
            self.sheet.columns[name] = cells.floats(column).copy()  # numpy gives memory back sooner than Arrow

    def _add_vector(self, name: str, column: pa.Array, parts: Sequence[str] | None) -> None:
        sizes = pc.list_value_length(column).fill_null(0).to_numpy()
        width, values = int(sizes.max(initial=0)), column.flatten()
        if not 0 < width <= WIDEST or pa.types.is_nested(values.type) or width * len(sizes) > 64 * len(values) + 2**20:
            return
        if parts is not None and len(parts) != width:
            raise InputError(f"{name} has {width} values in a row, and {len(parts)} names.")
        firsts = np.cumsum(sizes) - sizes
        names = [name] if width == 1 and parts is None else spread(name, np.empty((0, width)), parts)
        for index, part in enumerate(names):
            self.add(part, values.take(pa.array(firsts + index, mask=index >= sizes)))
            if len(odd := np.flatnonzero((sizes > 0) & (sizes < width))):
                self.sheet.faults[part] = (
                    f"{name} has {width} values in some rows and {sizes[odd[0]]} in row {odd[0] + 1}."
                )

    def _add_text(self, name: str, column: pa.Array) -> None:
        first = column.drop_null()[:20].to_pylist()
        try:
            if not first:
                return
            if first[0].startswith(("[", "(", "array(")):
                self._add_vector(name, cells.lists(column), None)
            elif any(re.fullmatch(NUMBER, text) for text in first) and not _LABEL.fullmatch(name):
                self.sheet.columns[name] = cells.numbers(column, self._decimal_comma)
            elif re.match(CLOCK, first[0][:64]):
                self.sheet.dates.add(name)
                self.sheet.columns[name] = cells.seconds(column)
            elif re.match(r"[-+−]?\d", first[0]) and (meaning(name).words or looks_like_joint(name)):
                self.sheet.columns[name] = cells.numbers(column, self._decimal_comma)  # which says what is wrong
            else:
                self._labels[name] = column.dictionary_encode()
        except cells.CellError as error:
            self.sheet.columns[name] = np.full(len(column), np.nan)
            self.sheet.faults[name] = unreadable(name, error.row, error.text)

    def finished(self) -> Sheet:
        """A column of joint names says whose the values beside it are. Other text becomes a number for each text."""
        sheet, rows = self.sheet, self.sheet.rows
        for name in [
            name for name in sheet.columns if _NUMBERED.fullmatch(name) and not (sheet.columns[name] % 1).any()
        ]:
            self._labels["joint"] = (
                pa.array(sheet.columns.pop(name).astype(np.int64)).cast(pa.string()).dictionary_encode()
            )
        for name, labels in self._labels.items():
            codes = cells.floats(labels.indices)
            if (label := _LABEL.fullmatch(name)) and len(labels.dictionary) <= _MOST_JOINTS:
                for owned in [other for other in sheet.columns if _is_labelled(other, label[1])]:
                    values, kind = sheet.columns.pop(owned), owned.removesuffix(label[1]).removeprefix("field.")
                    for code, joint in enumerate(labels.dictionary.to_pylist()):
                        own = sheet.columns.setdefault(f"{joint}/{kind}", np.full(rows, np.nan))
                        own[codes == code] = values[codes == code]
                        if owned in sheet.faults and label[1] == "":
                            sheet.faults[f"{joint}/{kind}"] = sheet.faults[owned]
            else:
                sheet.columns[name] = codes
                sheet.texts.add(name)
        return sheet


def _is_labelled(name: str, index: str) -> bool:
    told = meaning(name.removesuffix(index))
    return (
        name.endswith(index) and bool(told.signal and told.words) and not re.search(r"\d|/", name.removesuffix(index))
    )


def unreadable(column: str, row: int, text: str) -> str:
    return f"{column!r} has {text!r:.60} in data row {row + 1}, which is not a plain number or a time."


def parquet_columns(
    path: Path, wanted: Iterable[str] | None = None, progress: Meter = unmetered
) -> Iterable[tuple[str, pa.ChunkedArray]]:
    """One at a time, and none that holds pictures or other bytes."""
    try:
        texts = [leaf.path for leaf in pq.read_metadata(path).schema if leaf.physical_type == "BYTE_ARRAY"]
        with pq.ParquetFile(path, read_dictionary=texts) as file:
            allowance, names = Allowance(path), file.schema_arrow.names
            read = [it.name for it in file.schema_arrow if "binary" not in str(it.type)]
            read = [name for name in read if wanted is None or name in wanted]
            for group in map(file.metadata.row_group, range(file.num_row_groups)):
                for leaf in map(group.column, range(group.num_columns)):
                    if leaf.physical_type != "BYTE_ARRAY" or leaf.path_in_schema in read:
                        allowance.spend(max(8 * leaf.num_values, leaf.total_uncompressed_size))
            for number, name in enumerate(dict.fromkeys(read)):
                progress(number / len(read))
                if names.count(name) > 1:
                    raise InputError(f"two columns are named {name!r}.")
                column = file.read([name]).column(name)
                allowance.spend(sum(map(_text_bytes, column.chunks)))
                yield name, column
    except (pa.ArrowException, OSError) as error:
        raise CutError(
            "it is damaged, or was cut short. Parquet keeps its index at the end, so no part can be read without it."
        ) from error


def _text_bytes(array: pa.Array) -> int:
    """What its texts take once each row has its own copy."""
    if pa.types.is_dictionary(array.type) and "string" in str(array.type.value_type):
        return pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    if pa.types.is_struct(array.type):
        return sum(map(_text_bytes, array.flatten()))
    return _text_bytes(array.values) if pa.types.is_nested(array.type) and hasattr(array, "values") else 0


class CutError(InputError):
    """A Parquet file that cannot be read."""


def sheet_of(columns: Iterable[tuple[str, pa.Array]], parts: Mapping[str, Sequence[str]]) -> Sheet:
    maker = SheetMaker()
    for name, column in columns:
        maker.add(name, column, parts.get(name))
    return maker.finished()


def read_parquet(path: Path, progress: Meter) -> Contents:
    return Contents("Parquet", [sheet_of(parquet_columns(path, progress=progress), {})])
