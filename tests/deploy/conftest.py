import subprocess
import sys
from contextlib import ExitStack

import pytest

from tests.deploy.tools import run


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab") / "certs"
    run(sys.executable, "-m", "robopg", "certs", "--out", folder, "--host", "127.0.0.1")
    return folder


@pytest.fixture
def start():
    """`start(*command)`: a process with pipes, which ends with the test."""
    with ExitStack() as processes:

        def start(*command, **options):
            pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
            process = processes.enter_context(subprocess.Popen(command, text=True, **pipes | options))
            processes.callback(process.kill)
            return process

        yield start
