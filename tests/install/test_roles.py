"""Each role's commands, with every library hidden that its extras would not install."""

import json
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from robopg.cli.extras import MODULES, install_advice
from tests.install.closure import PROJECT, absent_with, installed_by, owners
from tests.test_stored import STORED

HIDING = """
import contextlib, io, json, shlex, sys
absent, commands = json.load(sys.stdin)
sys.modules.update(dict.fromkeys(absent))
from robopg.cli import main
results = []
for command in commands:
    sys.argv, said = ["robopg", *shlex.split(command)], io.StringIO()
    with contextlib.redirect_stderr(said), contextlib.redirect_stdout(io.StringIO()):
        try:
            main()
        except SystemExit as end:
            results.append([end.code or 0, said.getvalue()])
print(json.dumps(results))
"""
PORT, NO_PORT = "--arm so101 --port nowhere", "no such port"
SHORT = "--env Pendulum-v1 --algo ppo --steps 64 --set validations=1 --set validation_episodes=1"

# A command works, or gets as far as a message, or asks for [these] extras.
ROLES = {
    "": {
        "certs --out certs": None,
        "inspect log-1.mcap": None,
        f"check {PORT}": NO_PORT,
        f"calibrate {PORT} --out my.toml": NO_PORT,
        f"drive {PORT} --excite --log logs --yes": NO_PORT,
        "status --server unix:nowhere": "nowhere",
        "tell status --driver unix:nowhere": "nowhere",
        "serve policy-1.onnx --listen unix:socket": "[cpu]",
        "emulate --link arm": "[sim]",
        "inspect run.csv": "[logs]",
        "eval policy-1.onnx": "[cpu,sim]",
        "eval policy-1.onnx --stress": "[cpu,sim,report]",
        "arm show so101": "[sim,report]",
        f"locate-camera run.csv {PORT} --out my.toml": "needs the columns camera_x",
        "adopt policy-1.onnx --contract run.csv --out a.onnx --unchecked": "[cpu,adopt]",
        "train --out run": "[cpu,train]",
        "demo": "[cpu,train,report]",
        "sweep --out sweep": "[cpu,train,cluster]",
    },
    "cpu": {
        "serve policy-1.onnx --listen unix:no/where": "Cannot listen",
        "replay log-1.mcap --policy policy-1.onnx": None,
        "eval policy-1.onnx": "[sim]",
    },
    "logs": {"convert run.csv --unit rad --out run.parquet": None},
    "cpu,sim": {
        "eval policy-1.onnx --episodes 1": None,
        "eval policy-1.onnx --video run.mp4": "[report]",
        "emulate --link run.csv": "run.csv",
        "arm new run.csv --out arm.toml --yes": "run.csv",
        "fit log-1.mcap --arm openarm --out run.csv": "run.csv",
        "rank nowhere.onnx --logs log-1.mcap --arm openarm": "nowhere.onnx",
        "fit log-1.mcap --arm openarm --out fit.toml --report fit.html": "[report]",
    },
    "cpu,adopt": {"adopt policy-1.onnx --contract run.csv --out a.onnx --unchecked": "not valid TOML"},
    "cpu,train": {f"train {SHORT} --out run": None, "export run": None, "compare run": "[report]"},
    "cpu,train,cluster": {"sweep --workers 0 --out sweep": "workers must be"},
}


@pytest.mark.parametrize("extras", ROLES, ids=lambda extras: extras or "none")
def test_its_commands_run_and_the_others_say_what_to_install(tmp_path, extras):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    (tmp_path / "run.csv").write_text("time,position_a\n0,0.1\n0.1,0.2\n0.2,0.3\n")
    given = json.dumps([absent_with(extras.split(",")), list(ROLES[extras])])
    done = subprocess.run([sys.executable, "-c", HIDING], input=given, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for (command, words), (status, said) in zip(ROLES[extras].items(), json.loads(done.stdout), strict=True):
        if words is None:
            assert status == 0, (command, said)
        elif words.startswith("["):
            advice = shlex.join([sys.executable, "-m", "pip", "install", f"robopg{words}"])
            assert re.fullmatch(rf"robopg: This needs \w+\. Run: {re.escape(advice)}\n", said), (command, said)
            assert status == 2
        else:
            assert words in said, (command, said)


def test_where_robopg_is_not_installed_the_advice_names_its_folder_and_no_index(monkeypatch, tmp_path):
    monkeypatch.setattr("site.getsitepackages", list)
    monkeypatch.setattr("site.getusersitepackages", lambda: str(tmp_path))
    assert shlex.split(install_advice("mujoco", ["emulate"]))[-1] == f"{STORED.parents[1]}[sim]"
    assert install_advice("someones_own_module", ["train"]) is None


def test_a_driver_and_a_server_install_no_more_than_they_need():
    heavy = {"torch", "onnxruntime", "mujoco", "pyarrow", "matplotlib", "scipy", "distributed"}
    assert not installed_by([]) & heavy
    assert installed_by(["cpu"]) & heavy == {"onnxruntime"}


def test_the_advice_knows_every_library_of_every_extra():
    extras = PROJECT["optional-dependencies"]
    assert MODULES.keys() == extras.keys() - {"gpu", "dev"}
    for extra, modules in MODULES.items():
        known = {name.lower() for module in modules for name in owners()[module]}
        assert {re.match(r"[\w-]+", each)[0] for each in extras[extra]} - {"robopg"} <= known
        assert not set(modules) & set(absent_with([extra]))
