"""A draft as TOML, with comments."""

import textwrap
from collections.abc import Iterator, Mapping
from typing import Any, get_args

import tomlkit
from pydantic import BaseModel

from robopg.arm import Arm
from robopg.events import printable
from robopg.importing.draft import Draft, Key

_HEADER = (
    "Written by `robopg arm new` from {model}. Units are SI, quaternions are w x y z, and the base frame is the "
    'model\'s world. What is marked "assumed" is not in the model: check it before the arm moves. After any change, '
    "run `robopg arm show` on this file."
)
_INLINE = {"goal_box", "motor", "encoder", "drivetrain"}
_KEEP_OUTS = ("workspace", "keep_out")


def as_toml(draft: Draft) -> str:
    comments = [_HEADER.format(model=draft.model.name), *draft.notes]
    header = "\n#\n".join(map(_comment, comments))
    return "\n".join([header, *_table(draft, (), draft.values, set())]) + "\n"


def _table(draft: Draft, path: Key, values: Mapping[str, Any], explained: set[str]) -> Iterator[str]:
    """Each setting is explained where it first appears, in the words of its declaration."""
    tables = {
        name: value
        for name, value in values.items()
        if isinstance(value, dict) and (path == ("joints",) or not (name in _INLINE or path == _KEEP_OUTS))
    }
    if path and len(tables) < len(values):
        yield f"\n[{'.'.join(map(_key, path))}]"
    for name, value in values.items():
        if name not in tables:
            if (meaning := _meaning((*path, name))) and name not in explained:
                explained.add(name)
                yield _comment(meaning)
            reason = draft.assumed.get((*path, name))
            yield f"{_key(name)} = {_value(value)}" + (f"  # assumed: {printable(reason)}" if reason else "")
    for name, value in tables.items():
        yield from _table(draft, (*path, name), value, explained)


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_key(name)} = {_value(item)}" for name, item in value.items()) + " }"
    if isinstance(value, list):
        if len(value) > 1 and isinstance(value[0], dict | list):
            return "[\n" + "".join(f"  {_value(item)},\n" for item in value) + "]"
        return "[" + ", ".join(map(_value, value)) + "]"
    return tomlkit.item(value).as_string().removesuffix(".0")


def _key(name: str) -> str:
    return tomlkit.key(name).as_string()


def _meaning(key: Key) -> str | None:
    kind: Any = Arm
    meaning = None
    for name in key:
        field = kind.model_fields.get(name) if isinstance(kind, type) and issubclass(kind, BaseModel) else None
        if field:
            kind, meaning = field.annotation, field.description
            kind = get_args(kind)[0] if type(None) in get_args(kind) else kind
        else:
            kind, meaning = get_args(kind)[-1], None
    return meaning


def _comment(text: str) -> str:
    return textwrap.fill(printable(text), 120, initial_indent="# ", subsequent_indent="# ")
