"""Results that outlast the command, so that a stopped one goes on."""

import json
import sys
from collections.abc import Callable
from typing import Any

from benchmarks.peers import SCRATCH
from robopg.files import write_file

KEPT = SCRATCH / "offline"


def kept(name: str, work: Callable[[], Any]) -> Any:
    path = KEPT / f"{name}.json"
    if not path.is_file():
        print(name, file=sys.stderr)
        write_file(path, json.dumps(work()).encode())
    return json.loads(path.read_text())
