"""`make test-install`: a wheel and a git URL, into new environments away from the checkout. It takes minutes.

ROBOPG_PYTHON names the Python to try; by default it is this one.
"""

import json
import os
import shlex
import subprocess
import sys

import pytest

from tests.install.wheel import ROOT, build_wheel, copy_source

STORED = ROOT / "tests/stored"
HEAVY = {"torch", "onnxruntime", "mujoco", "pyarrow", "matplotlib", "distributed"}
TYPED = """from robopg.arm import load_arm
reveal_type(load_arm("openarm").rate)
"""


class Computer:
    def __init__(self, folder):
        self.folder, self.python = folder, folder / "venv/bin/python"
        self._environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        self._environment["XDG_CACHE_HOME"] = str(folder / "cache")
        self.run(os.environ.get("ROBOPG_PYTHON", sys.executable), "-m", "venv", "venv")
        print(self.run(self.python, "--version").stdout)

    def run(self, *command, status=0):
        done = subprocess.run(command, cwd=self.folder, env=self._environment, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def pip(self, *command):
        self.run(*command, "--no-compile", f"--constraint={ROOT / 'constraints.txt'}")

    def install(self, what):
        self.pip(self.python, "-m", "pip", "install", what)

    def robopg(self, *arguments, status=0):
        return self.run(self.python.with_name("robopg"), *arguments, status=status)

    def as_advised(self, *arguments):
        """The command fails, and says what to install. After that one install, it works."""
        self.pip(*shlex.split(self.robopg(*arguments, status=2).stderr.partition("Run: ")[2]))
        return json.loads(self.robopg(*arguments, "--json").stdout)

    def heavy(self):
        return HEAVY & set(self.run(self.python, "-m", "pip", "list").stdout.split())


@pytest.fixture
def source(tmp_path_factory):
    copy_source(folder := tmp_path_factory.mktemp("source"))
    return folder


def test_from_a_git_url_a_driver_grows_into_a_server_and_a_simulator(source, tmp_path):
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], [*author, "commit", "--message=All"]):
        subprocess.run(["git", *command], cwd=source, check=True, capture_output=True)
    computer = Computer(tmp_path)
    computer.install(f"git+{source.as_uri()}")
    assert computer.heavy() == set()
    assert json.loads(computer.robopg("inspect", STORED / "log-1.mcap", "--json").stdout)["rows"] > 100
    typed = computer.run(sys.executable, "-m", "mypy", f"--python-executable={computer.python}", "-c", TYPED)
    assert 'float"' in typed.stdout

    replayed = computer.as_advised("replay", STORED / "log-1.mcap", "--policy", STORED / "policy-1.onnx")
    assert replayed["max_action_error"] <= 1e-5
    assert computer.heavy() == {"onnxruntime"}
    assert "success_rate" in computer.as_advised("eval", STORED / "policy-1.onnx", "--episodes=2")
    assert computer.heavy() == {"onnxruntime", "mujoco"}


def test_from_a_wheel_the_demo_runs(source, tmp_path):
    computer = Computer(tmp_path)
    computer.install(build_wheel(source))
    print(result := computer.as_advised("demo"))
    assert (result["limit_violations"], result["fault"]) == (0, None)
    assert result["success_rate"] >= 0.8
    assert (tmp_path / result["report"]).is_file()
