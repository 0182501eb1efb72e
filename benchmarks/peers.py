"""Peers live in environments of their own, under .benchmarks/, so that their pins never meet ours."""

import os
import subprocess
import sys
import tomllib
import venv
from importlib.metadata import version
from pathlib import Path

from robopg.errors import RobopgError

ROOT = Path(__file__).resolve().parent.parent
SCRATCH = ROOT / ".benchmarks"


def peer_python(name: str, *requirements: str) -> Path:
    """The interpreter of an environment with `requirements`. It is built on first use, and when they change."""
    folder = SCRATCH / name
    python, receipt = folder / "bin/python", folder / "installed.txt"
    wanted = "\n".join([sys.version, *requirements])
    if receipt.is_file() and receipt.read_text() == wanted:
        return python
    print(f"Installing {name} into {folder}", file=sys.stderr)
    venv.create(folder, clear=True, symlinks=True, with_pip=True)
    # The pip that comes with Python 3.11 gives up on some peers' dependencies.
    for arguments in (["--upgrade", "pip"], requirements):
        result = subprocess.run([python, "-m", "pip", "install", "--quiet", *arguments], capture_output=True, text=True)
        if result.returncode:
            raise RobopgError(f"Could not install {name}. pip said:\n{result.stderr[-2000:]}")
    receipt.write_text(wanted)
    return python


def shared_requirements(*others: str) -> list[str]:
    """What robopg's own code needs in a peer's environment, and `others`, at the versions that we run with."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    names = [*(requirement.partition(">")[0] for requirement in project["dependencies"]), *others]
    return [f"{name}=={version(name)}" for name in names]


def peer_environment() -> dict[str, str]:
    """Variables for a peer's process: it can import `robopg` and `benchmarks`, and reports to nobody."""
    return os.environ | {"PYTHONPATH": str(ROOT), "OTEL_SDK_DISABLED": "true", "DO_NOT_TRACK": "1"}
