"""Other people's programs. `.ci/tools` installs them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
TOOLS = ROOT / "build" / "tools"
_PATH = os.pathsep.join(map(str, [TOOLS / "bin", Path(sys.executable).parent, os.environ["PATH"]]))


def tool(name):
    """Its path. Without it the test is skipped, or in CI fails."""
    if found := shutil.which(name, path=_PATH):
        return found
    return (pytest.fail if os.environ.get("ROBOPG_REQUIRE_TOOLS") else pytest.skip)(f"Needs {name}: run .ci/tools")


def run(name, *arguments, **options):
    """All that it printed. It must succeed."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run([tool(name), *arguments], text=True, **pipes, **options)
    assert done.returncode == 0, done.stdout
    return done.stdout
