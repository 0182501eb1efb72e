"""A mapping file to start from."""

import json
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import tomlkit

from robopg.logs.mapping import LogMapping
from robopg.logs.recording import Recording
from robopg.logs.sheet import listed


def draft(recording: Recording, mapping: LogMapping, looks_like: str) -> str:
    """What `mapping` says and what was taken by name, with comments where only the user can tell."""
    values = {**recording.layout, **mapping.model_dump(mode="json", exclude_defaults=True)}
    questions = {}
    if not recording.si:
        questions["unit"] = '"rad"', f"or deg, or turn. The numbers look like {looks_like}"
    if not recording.stated_rate:
        questions["rate"] = "100", "rows a second, as they were meant to be"
    if len(recording.runs) == 1 and not recording.arm:
        questions["episode"] = '"COLUMN"', "or episode_gap = 1.0, or episode_starts = [0.0, 12.5]"
    if recording.runs[0].command is None:
        questions["command"] = '"COLUMNS"', "the positions that the servos were told to take"
    example = f"{{ joint1 = {{ logged = {json.dumps(recording.joints[0])}, sign = 1, scale = 1.0, offset = 0.0 }} }}"
    questions["joints"] = example, "which to keep, and under what names"
    return _text(values, questions, [("Joints", recording.joints), ("Not used", recording.unused)])


def blank_draft(mapping: LogMapping, offered: Sequence[str]) -> str:
    """For a log that does not open without one."""
    questions = {
        "position": ('"COLUMNS"', 'a topic, a vector, a pattern such as "q*", or a list'),
        "command": ('"COLUMNS"', 'in a folder of tables: { file = "commands.csv", columns = "COLUMNS" }'),
        "unit": ('"rad"', "or deg, or turn"),
        "time": ('"COLUMN"', "or rate = 100"),
    }
    return _text(mapping.model_dump(mode="json", exclude_defaults=True), questions, [("It has", offered)])


def _text(
    values: dict[str, Any], questions: dict[str, tuple[str, str]], lists: Iterable[tuple[str, Sequence[str]]]
) -> str:
    questions["inputs.goal"] = '"COLUMNS"', "x y z in the arm's base frame, m; likewise inputs.cube"
    lines = ["Drafted by robopg inspect. Check it, and fill in what applies."]
    for title, names in lists:
        lines += textwrap.wrap(f"{title}: {listed(names, 200)}", 118) if names else []
    asked = {name: it for name, it in questions.items() if name.partition(".")[0] not in values}
    lines += ["", *(f"{name} = {example}  # {why}" for name, (example, why) in asked.items())]
    comments = [
        "".join(letter if letter.isprintable() else " " for letter in f"# {line}") if line else "" for line in lines
    ]
    document = tomlkit.item(values)
    for value in document.values():
        if isinstance(value, tomlkit.items.Array):
            value.multiline(len(value.as_string()) > 100)
    return "\n".join([*comments, "", tomlkit.dumps(document)])
