"""`make test-image`: build the Dockerfile with buildah, and start what it makes. It takes minutes, and needs root.

It uses no container engine and no registry: mmdebstrap makes the base, from the packages that Debian's image has.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.deploy.test_files import DOCKERFILE
from tests.deploy.test_monitoring import addresses
from tests.deploy.tools import ROOT, run, tool

CLIENT = """
import sys
from robopg.wire.client import Client
with Client("50051", tls=sys.argv[1]) as client:
    print(len(client.act([0.0] * client.describe().contract.observation_size)))
"""


def buildah(*arguments):
    return run("buildah", *arguments, cwd=ROOT).strip()


@pytest.fixture(scope="module", autouse=True)
def base(tmp_path_factory):
    folder = tmp_path_factory.mktemp("images")
    storage = f'[storage]\ndriver = "overlay"\ngraphroot = "{folder}/graph"\nrunroot = "{folder}/run"\n'
    (folder / "storage.conf").write_text(storage)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CONTAINERS_STORAGE_CONF", str(folder / "storage.conf"))
        patch.setenv("BUILDAH_ISOLATION", "chroot")
        run("mmdebstrap", "--variant=minbase", "bookworm", folder / "base.tar")
        buildah("from", "--name=base", "scratch")
        buildah("add", "base", folder / "base.tar", "/")
        buildah("config", "--env=PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "base")
        if authority := os.environ.get("PIP_CERT"):
            buildah("copy", "base", authority, "/etc/pip.crt")
            buildah("config", "--env=PIP_CERT=/etc/pip.crt", "base")
        buildah("commit", "--rm", "base", "base")
        yield
        buildah("rm", "--all")
        buildah("rmi", "--all", "--force")


def build(target):
    """A container of that name. Returns the image's settings."""
    options = ["--format=docker", "--pull-never", "--build-arg=BASE=localhost/base", f"--target={target}"]
    buildah("build", *options, f"--file={DOCKERFILE}", f"--tag={target}", ".")
    buildah("from", "--pull-never", f"--name={target}", f"localhost/{target}")
    return json.loads(buildah("inspect", target))["Docker"]["config"]


@pytest.fixture
def isolated(start):
    """A prefix that puts a command in a network with nothing but loopback."""
    keeper = start(tool("unshare"), "--net", "sh", "-c", f"{tool('ip')} link set lo up && echo && exec sleep 3600")
    assert keeper.stdout.readline()
    return tool("nsenter"), f"--net=/proc/{keeper.pid}/ns/net"


@pytest.fixture
def mounts(seeker, certificates, tmp_path):
    """Buildah's options for the folders that the server needs."""
    shutil.copytree(certificates / "server", tmp_path / "certs")
    (tmp_path / "policies").mkdir()
    shutil.copy(seeker, tmp_path / "policies")
    run("chown", "-R", "10001", tmp_path / "certs", tmp_path / "policies")
    return [f"--volume={tmp_path / name}:/{name}:ro" for name in ("certs", "policies")]


def test_the_cpu_image_serves_over_tls_with_no_root_no_torch_and_no_network(start, isolated, mounts, certificates):
    image, inside = build("cpu"), [*isolated, tool("buildah"), "run", "--network=host"]
    packages = set(buildah("run", "cpu", "pip", "list").split())
    assert "onnxruntime" in packages
    assert not packages & {"torch", "mujoco"}
    assert not {".git", "docs"} & set(buildah("run", "cpu", "ls", "-A", "/usr/src/robopg").split())
    health = [*inside, "cpu", *image["Healthcheck"]["Test"][1:]]
    assert subprocess.run(health, capture_output=True).returncode == 1

    for cache in ("empty", "kept"):
        began = time.monotonic()
        server = start(*inside, *mounts, "cpu", *image["Entrypoint"], *image["Cmd"])
        addresses(server)
        print(f"With the cache {cache}, it was ready in {time.monotonic() - began:.1f} s.")
        run(*health)
        assert run(*isolated, sys.executable, "-c", CLIENT, certificates / "driver") == "7\n"
        status = Path(f"/proc/{(pid := innermost(server.pid))}/status").read_text()
        assert "\nUid:\t10001\t10001" in status
        os.kill(pid, signal.SIGTERM)
        assert server.wait(20) == 0
        assert buildah("run", "cpu", "ls", "/cache/robopg").startswith("kernels-")


def innermost(pid):
    children = " ".join(path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children")).split()
    return innermost(int(children[0])) if children else pid


def test_the_gpu_image_has_every_cuda_library_but_the_drivers(start, isolated, mounts):
    image = build("gpu")
    linked = buildah("run", "gpu", "sh", "-c", "ldd $(find /opt/robopg -name libonnxruntime_providers_cuda.so)")
    assert "libcublas" in linked
    assert {line.split()[0] for line in linked.splitlines() if "not found" in line} <= {"libcuda.so.1"}
    buildah("run", "gpu", "python", "-c", "import ctypes; ctypes.CDLL('libcudnn.so.9')")
    command = [*image["Entrypoint"], *image["Cmd"]]
    server = start(*isolated, tool("buildah"), "run", "--network=host", *mounts, "gpu", *command)
    assert "NVIDIA GPU" in server.stderr.readline()  # it is given none, and must not fall back to the processor
    assert server.wait(60) != 0
