"""A real `dask scheduler` and real `dask worker`s on loopback, each in a folder of its own, set up as the docs say."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
from distributed import Security

import robopg
from robopg.workflows.sweeping import child

DASK = str(Path(sys.executable).with_name("dask"))
LOOPBACK = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]


def until(look, seconds=120):
    deadline = time.monotonic() + seconds
    while not (seen := look()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return seen


def ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def trainings(process):
    """The runs under way below `process`. Imports start short-lived children too."""
    found = []
    for each in process.children(recursive=True):
        with suppress(psutil.Error):
            found += [each] * (child.__name__ in " ".join(each.cmdline()) and each.num_threads() > 1)
    return found


class Cluster:
    def __init__(self, folder, stack):
        self._folder, self._stack, keys = folder, stack, Security.temporary()
        (folder / "cert.pem").write_text(keys.tls_client_cert)
        (folder / "key.pem").write_text(keys.tls_client_key)
        pair = {"cert": str(folder / "cert.pem"), "key": str(folder / "key.pem")}
        tls = {"ca-file": pair["cert"], "scheduler": pair, "worker": pair, "client": pair}
        self.config = {f"distributed.comm.tls.{name}": value for name, value in tls.items()}
        (folder / "dask.yaml").write_text(
            json.dumps({"distributed": {"comm": {"require-encryption": True, "tls": tls}}})
        )
        self.environment = os.environ | {"DASK_CONFIG": str(folder / "dask.yaml")}
        found = folder / "scheduler.json"
        self.scheduler = self._start(
            "scheduler", "scheduler", "--protocol=tls", "--port=0", f"--scheduler-file={found}"
        )
        self.address = json.loads(until(lambda: found.exists() and found.read_text()))["address"]

    def worker(self, name, robopg_py=None, **variables):
        """`robopg_py` is the source of a stand-in for robopg."""
        arguments = ["worker", self.address, "--nthreads=1", "--no-nanny", "--local-directory=."]
        return self._start(name, *arguments, robopg_py=robopg_py, **variables)

    def training(self, name):
        """Whether that worker has a run under way."""
        return any((self._folder / name).glob("dask-scratch-space/*/*/run/tensorboard"))

    def _start(self, name, *arguments, robopg_py=None, **variables):
        (folder := self._folder / name).mkdir()
        if robopg_py:
            (folder / "robopg.py").write_text(robopg_py)
        path = folder if robopg_py else Path(robopg.__file__).parents[1]
        environment = self.environment | {"PYTHONPATH": str(path)} | variables
        log = self._stack.enter_context((self._folder / f"{name}.log").open("w"))
        process = psutil.Popen(
            [DASK, *arguments, *LOOPBACK], cwd=folder, env=environment, stderr=log, stdout=subprocess.DEVNULL
        )
        self._stack.callback(lambda: (process.poll() is None and process.kill(), process.wait()))
        return process
