"""What to install, when a command lacks a library."""

import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

MODULES = {
    "cpu": ["onnxruntime"],
    "sim": ["collada", "gymnasium", "imageio", "mujoco"],
    "adopt": ["onnx"],
    "train": ["cloudpickle", "safetensors", "tensorboard", "torch"],
    "logs": ["pyarrow", "rosbags"],
    "report": ["av", "jinja2", "matplotlib", "PIL", "scipy"],
    "cluster": ["dask", "distributed", "optuna"],
}
NEEDS = {
    "demo": ["cpu", "train", "report"],
    "train": ["cpu", "train"],
    "export": ["cpu", "train"],
    "adopt": ["cpu", "adopt"],
    "compare": ["train", "report"],
    "sweep": ["cpu", "train", "cluster"],
    "eval": ["cpu", "sim"],
    "rank": ["cpu", "sim"],
    "arm show": ["sim", "report"],
}
"""The commands that need several extras, so that one install is enough."""
_WITHIN = {"train": ["adopt", "sim"], "adopt": ["sim"]}


def install_advice(module: str | None, arguments: Sequence[str]) -> str | None:
    """None if no extra has that module."""
    from importlib.util import find_spec

    module = (module or "").partition(".")[0]
    if not (lacking := {extra for extra, modules in MODULES.items() if module in modules}):
        return None
    needed = NEEDS.get(" ".join(arguments[:2])) or NEEDS.get(" ".join(arguments[:1]), [])
    needed = [*needed, "report"] if {"--stress", "--video"} & {word.partition("=")[0] for word in arguments} else needed
    lacking |= {extra for extra in needed if not all(map(find_spec, MODULES[extra]))}
    lacking -= {inner for extra in lacking for inner in _WITHIN.get(extra, ())}
    wanted = f"{_project()}[{','.join(extra for extra in MODULES if extra in lacking)}]"
    return f"This needs {module}. Run: {shlex.join([sys.executable, '-m', 'pip', 'install', wanted])}"


def _project() -> str:
    """By name, pip adds extras to what this Python has, whether that came from a wheel, git or a folder.

    If it has no robopg, pip would look the name up in an index, where robopg is not.
    """
    from importlib.metadata import distributions
    from site import getsitepackages, getusersitepackages

    installed = any(distributions(name="robopg", path=[*getsitepackages(), getusersitepackages()]))
    return "robopg" if installed else str(Path(__file__).parents[2])
