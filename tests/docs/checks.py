"""What is checked of blocks that are data, or cannot be run."""

import ast
import pkgutil
import re
import shlex
import subprocess
import tomllib

import dask
import tomlkit
import typer
import yaml

from robopg.adopting.mapping import Mapping
from robopg.arm import load_arm
from robopg.bringup.marks import read_marks
from robopg.cli import app
from robopg.errors import InputError
from robopg.logs import LogMapping
from robopg.workflows.sweeping.plan import read_plan
from robopg.workflows.sweeping.space import flat
from tests.deploy.tools import DEPLOY, run
from tests.docs.blocks import ROOT
from tests.docs.stock import provide


def _arm(path):
    """A fragment is laid over an arm with its bus."""
    values = tomllib.loads(path.read_text())
    base = ROOT / f"tests/arms/{values.get('bus', {}).get('protocol', 'damiao')}.toml"
    (whole := path.with_name("whole.toml")).write_text(tomlkit.dumps({"extends": str(base)} | values))
    load_arm(whole)


TOML_READERS = [
    _arm,
    Mapping,
    lambda path: read_plan(path, {}),  # a run's settings are a sweep's too
    lambda path: LogMapping.parse(tomllib.loads(path.read_text()), path),
]


def toml(block, folder):
    """None of the readers takes a name that it does not know, so one that takes it all is the right one."""
    provide(re.sub(r"#.*", "", block.text), folder)
    (path := folder / "block.toml").write_text(block.text)
    refusals = []
    for read in TOML_READERS:
        try:
            return read(path)
        except InputError as error:
            refusals.append(str(error))
    raise AssertionError("\n".join([f"Nothing reads {block}:", *refusals]))


def dask_settings(block, _):
    import distributed  # noqa: F401 (which gives Dask its defaults)

    for name, _ in flat(yaml.safe_load(block.text)):
        dask.config.get(name)


def cpp(block, _):
    run("g++", "-std=c++17", "-fsyntax-only", f"-I{DEPLOY / 'cpp'}", "-xc++", "-", input=block.text)


def marks(block, folder):
    (path := folder / "block.csv").write_text(block.text)
    read_marks(path, load_arm("openarm"))


READ = {"csv": marks, "toml": toml, "yaml": dask_settings, "cpp": cpp}


def command_named(words):
    """The command that the words after `robopg` start with, and the rest of them."""
    command = typer.main.get_command(app)
    while hasattr(command, "commands") and words and not words[0].startswith("-"):
        assert words[0] in command.commands, f"robopg has no command {words[0]}."
        command, words = command.commands[words[0]], words[1:]
    return command, words


def unrun(block):
    for path in re.findall(r"\bdeploy/[^\s;]*", block.text):
        assert any(ROOT.glob(path)), f"{block} names {path}."
    if block.language == "python":
        for node in ast.walk(ast.parse(block.text)):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("robopg"):
                for name in node.names:
                    pkgutil.resolve_name(f"{node.module}.{name.name}")
        return
    subprocess.run(["bash", "-n"], input=block.text, text=True, check=True)
    for line in re.findall(r"(?m)^robopg (.*?)(?: &)?$", block.text.replace("\\\n", " ")):
        command, rest = command_named(shlex.split(line, comments=True))
        command.make_context(command.name, rest)
