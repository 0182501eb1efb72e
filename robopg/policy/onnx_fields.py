"""The parts of an ONNX file that a policy may have, read with no `onnx` package and no copy.

A protobuf library would not do: it passes over the fields that it does not know, which are the ones to refuse, and it
builds every one of a hundred million empty nodes before anything can count them.
"""

from collections import defaultdict
from typing import Any

_NUMBER, _BYTES, _FLOAT = 0, 2, 5
_MOST_FIELDS = 50_000

# From onnx.proto: by each field's number, its name and its type on the wire.
_ALLOWED: dict[str, dict[int, tuple[str, int]]] = {
    "model": dict.fromkeys((1, 5), ("number", _NUMBER))
    | dict.fromkeys((2, 3, 4, 6, 8), ("note", _BYTES))
    | {7: ("graph", _BYTES), 14: ("metadata", _BYTES)},
    "metadata": {1: ("key", _BYTES), 2: ("value", _BYTES)},
    "graph": dict.fromkeys((2, 10, 11, 12, 13, 16), ("note", _BYTES)) | {1: ("node", _BYTES), 5: ("tensor", _BYTES)},
    "node": dict.fromkeys((3, 6, 9), ("note", _BYTES))
    | {1: ("input", _BYTES), 2: ("output", _BYTES), 4: ("op", _BYTES), 5: ("attribute", _BYTES), 7: ("domain", _BYTES)},
    "attribute": {
        1: ("name", _BYTES),
        2: ("f", _FLOAT),
        3: ("i", _NUMBER),
        13: ("note", _BYTES),
        20: ("type", _NUMBER),
    },
    "tensor": dict.fromkeys((4, 9), ("data", _BYTES))
    | {1: ("dims", _NUMBER), 2: ("type", _NUMBER), 8: ("name", _BYTES), 12: ("note", _BYTES)},
}
_FORBIDDEN = {
    ("model", 25): "functions",
    ("graph", 15): "a sparse tensor",
    **{("attribute", number): "a subgraph" for number in (6, 11)},
    **{("tensor", number): "data in another file" for number in (13, 14)},
}
_LONGEST = {"note": 2**12, "metadata": 2**22, "value": 2**22, "attribute": 2**13}
_UNBOUNDED = ("graph", "node", "tensor", "data")

Fields = dict[str, list[Any]]


class Unfit(Exception):
    """Its text is the thing that the file should not have."""


class Reader:
    def __init__(self) -> None:
        self._left = _MOST_FIELDS

    def fields(self, kind: str, data: memoryview) -> Fields:
        """Every occurrence of each field, as a number or a view of its bytes."""
        found: Fields = defaultdict(list)
        at = 0
        while at < len(data):
            self._left -= 1
            if self._left < 0:
                raise Unfit(f"over {_MOST_FIELDS:,} parts")
            tag, at = _varint(data, at)
            name, wire = _ALLOWED[kind].get(tag >> 3, ("", None))
            if wire != tag & 7:
                raise Unfit(_FORBIDDEN.get((kind, tag >> 3), f"{kind} field {tag >> 3}"))
            number, at = (4, at) if wire == _FLOAT else _varint(data, at)
            if wire == _NUMBER:
                found[name].append(number)
                continue
            if at + number > len(data) or (name not in _UNBOUNDED and number > _LONGEST.get(name, 2**10)):
                raise Unfit(f"an overlong {kind} field")
            found[name].append(data[at : (at := at + number)])
        return found


def only(fields: Fields, name: str, default: Any = None) -> Any:
    """Of a field that comes twice, two parsers might keep different ones."""
    if len(fields[name]) > 1 or (not fields[name] and default is None):
        raise Unfit(f"{len(fields[name])} of {name!r} where one belongs")
    return fields[name][0] if fields[name] else default


def _varint(data: memoryview, at: int) -> tuple[int, int]:
    number = 0
    for index, byte in enumerate(data[at : at + 10]):
        number |= (byte & 127) << 7 * index
        if byte < 128:
            return number, at + index + 1
    raise Unfit("a number that is cut short")
