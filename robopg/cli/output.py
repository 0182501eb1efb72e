"""What the commands print: results on standard output, all else on standard error."""

import json
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any

import typer

from robopg.events import printable

Json = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]
ArmName = Annotated[str, typer.Option("--arm", metavar="ARM", help="openarm, fr3, so101, or an arm file.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same draws.")]


one_line = printable


def say(text: object) -> None:
    with suppress(OSError):  # the terminal may be gone, as after a hang-up
        print(one_line(text) + "\n", end="", file=sys.stderr, flush=True)  # in one write, since threads share it


def show(result: Mapping[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(result, default=str), flush=True)
        return
    for name, value in result.items():
        for item in value if isinstance(value, list) and value else [value]:
            text = f"{item:.4g}" if isinstance(item, float) else "none" if item in (None, []) else item
            print(one_line(f"{name.replace('_', ' ')}: {text}"), flush=True)
