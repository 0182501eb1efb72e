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

_UNKNOWN = "extra_forbidden", "literal_error", "union_tag_invalid"
"""What pydantic calls a name or a choice that it has not heard of."""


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
    def parse(cls, values: Any, source: object, *, stored: bool = False) -> Self:
        """Validate `values`; an error is one line that starts with `source`. `stored` ones were not typed by anyone."""
        known = get_args(cls.model_fields["format"].annotation) if "format" in cls.model_fields else ()
        found = values.get("format") if isinstance(values, Mapping) else None
        if known and isinstance(found, int) and found > max(known):
            raise InputError(f"{source}: it has format {found}, from a newer release. Upgrade robopg.")
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            # A later format explains all else. A misspelt name leaves the right one missing, and so is the cause.
            problem = min(error.errors(), key=lambda it: (not _is_format(it), it["type"] != "extra_forbidden"))
            message = _in_words(problem)
            misnamed = problem["type"] == "extra_forbidden"
            if misnamed and not stored and (near := suggestion(str(problem["loc"][-1]), _names(cls))):
                message += near
            elif (misnamed and known) or (stored and problem["type"] in _UNKNOWN):
                message += " A newer release may have written it. Upgrade robopg."
            raise InputError(f"{source}: {message}") from error

    @classmethod
    def parse_json(cls, text: str, source: object) -> Self:
        """As `parse`, for the description inside one of our files."""
        try:
            values = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{source}: damaged, or not written by robopg: {error}.") from error
        return cls.parse(values, source, stored=True)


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


def _is_format(problem: Mapping[str, Any]) -> bool:
    return problem["type"] == "literal_error" and problem["loc"][-1:] == ("format",)


def _in_words(problem: Mapping[str, Any]) -> str:
    name = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        return f"unknown setting {name!r}."
    if problem["type"] == "missing":
        return f"{name} is missing."
    if problem["type"] == "value_error":
        return f"{name}: {problem['ctx']['error']}".removeprefix(": ")
    return f"{name} = {problem['input']!r:.60}: {problem['msg']}."


def _names(annotation: Any) -> Iterator[str]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items():
            yield name
            yield from _names(field.annotation)
    for argument in get_args(annotation):
        yield from _names(argument)
