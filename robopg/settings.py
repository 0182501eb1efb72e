"""Typed settings, read from TOML, with errors that name the setting."""

import difflib
import json
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from robopg.errors import InputError
from robopg.files import read_file


class Settings(BaseModel):
    """The base of every setting: frozen, finite, and with no room for a misspelt name."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )

    @field_validator("*", mode="before")
    @classmethod
    def _no_truth_as_number(cls, value: Any, info: ValidationInfo) -> Any:
        """pydantic would read `true` as 1."""
        if isinstance(value, bool) and cls.model_fields[str(info.field_name)].annotation in (int, float):
            raise ValueError(f"needs a number, not {str(value).lower()}.")
        return value

    @classmethod
    def parse(cls, values: Any, source: object) -> Self:
        """Validate `values`; an error is one line that starts with `source`."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            # A misspelt name also leaves the right one missing: the misspelling is the cause.
            problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
            name = ".".join(map(str, problem["loc"]))
            if problem["type"] == "extra_forbidden":
                message = f"unknown setting {name!r}.{suggestion(str(problem['loc'][-1]), _names(cls))}"
            elif problem["type"] == "missing":
                message = f"{name} is missing."
            elif problem["type"] == "value_error":
                message = f"{name}: {problem['ctx']['error']}".removeprefix(": ")
            else:
                message = f"{name} = {problem['input']!r:.60}: {problem['msg']}."
            raise InputError(f"{source}: {message}") from error

    @classmethod
    def parse_json(cls, text: str, source: object) -> Self:
        """As `parse`, for the description inside one of our files, which names its `format`."""
        try:
            values = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{source}: damaged, or not written by robopg: {error}.") from error
        known = get_args(cls.model_fields["format"].annotation)
        if isinstance(values, dict) and values.get("format", known[0]) not in known:
            reads = " and ".join(map(str, known))
            raise InputError(f"{source}: it has format {values['format']}, and this robopg reads {reads}. Upgrade it.")
        return cls.parse(values, source)


def unstored(default: Any) -> Any:
    """A field that dumps leave out while it has this default, so that releases without it read such files too."""
    return Field(default=default, exclude_if=lambda value: value == default)


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or nothing."""
    close = difflib.get_close_matches(word.lower(), sorted(set(known)), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def read_toml(path: Path) -> dict[str, Any]:
    try:
        if not (text := read_file(path, most_bytes=2**20).decode("utf-8-sig")).strip():
            raise InputError(f"{path}: it is empty.")  # or a failed save would mean every default
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        # Quoted, the line shows what an editor hides, such as a no-break space.
        place = re.search(r"\(at line (\d+),", str(error))
        line = text.split("\n")[int(place[1]) - 1].rstrip("\r") if place else None
        raise InputError(f"{path}: not valid TOML in UTF-8: {error}{f': {line!r:.80}' if line else ''}.") from error


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `changes` laid over it, table by table."""
    result = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        result[key] = merged(base[key], value) if both_tables else value
    return result


def _names(annotation: Any) -> Iterator[str]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items():
            yield name
            yield from _names(field.annotation)
    for argument in get_args(annotation):
        yield from _names(argument)
