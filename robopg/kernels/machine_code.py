"""The kernels' machine code: kept in the user's cache folder, and loaded with llvmlite alone."""

import ctypes
import hashlib
import mmap
import os
import subprocess
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from robopg.errors import RobopgError

PACKAGES = ("arm", "control", "kernels")

# Read now: these are the sources that this process runs, whatever is installed over them later.
_FILES = sorted(path for package in PACKAGES for path in (Path(__file__).parents[1] / package).glob("*.py"))
SOURCE = hashlib.sha256(b"".join(path.read_bytes() for path in _FILES)).hexdigest()

_ENTRY_POINT = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.py_object)
_ENGINES: list[Any] = []
"""An engine owns its code. Two threads that load at once make one each, and both must stay."""


@cache
def entry_point(name: str) -> Callable[[tuple[Any, ...], type], int]:
    """It takes a kernel's arguments and `np.ndarray`, and returns 0 unless it refuses them."""
    return _ENTRY_POINT(_engine().get_function_address(name))


@cache
def _engine() -> Any:
    import llvmlite.binding as llvm  # 40 MB, which a process that runs no kernel is spared

    machine, processor = this_machine()
    edition = f"{SOURCE} {processor} {sys.version} {[version(name) for name in ('numba', 'llvmlite', 'numpy')]}"
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    engine.add_object_file(llvm.ObjectFileRef.from_data(cached(edition, _compile)))
    engine.finalize_object()
    _ENGINES.append(engine)
    if sys.platform == "linux":
        _release_linker()
    return engine


def _release_linker() -> None:
    """Give back the 30 MB of LLVM's own code that loading ran through. Should it run again, it is read anew."""
    for line in Path("/proc/self/maps").read_bytes().splitlines():
        if b" r-xp " in line and line.endswith(b"/libllvmlite.so"):
            start, end = (int(address, 16) for address in line.split()[0].split(b"-"))
            ctypes.CDLL(None).madvise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), mmap.MADV_DONTNEED)


def this_machine() -> tuple[Any, str]:
    """LLVM's target for this processor, and all that tells it from another."""
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    triple, name, features = llvm.get_process_triple(), llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    machine = llvm.Target.from_triple(triple).create_target_machine(name, features, opt=3, jit=True)
    return machine, f"{triple} {name} {features}"


def cached(edition: str, build: Callable[[], bytes]) -> bytes:
    """What `build` gave for this edition before, if it is whole. A file starts with the checksum of both."""

    def checksum(code: bytes) -> bytes:
        return hashlib.sha256(edition.encode() + code).digest()

    name = f"kernels-{checksum(b'').hex()[:16]}"
    with suppress(OSError, RuntimeError):  # RuntimeError: a user with no home
        stored = (_folder() / name).read_bytes()
        if stored[:32] == checksum(stored[32:]):
            return stored[32:]
    code = build()
    try:
        _folder().mkdir(0o700, parents=True, exist_ok=True)
        with TemporaryDirectory(dir=_folder()) as scratch:
            Path(scratch, name).write_bytes(checksum(code) + code)
            Path(scratch, name).replace(_folder() / name)
    except (OSError, RuntimeError) as error:
        advice = "Every start compiles it anew, until XDG_CACHE_HOME names a folder that can be written."
        warnings.warn(f"Cannot keep the compiled control code: {error}. {advice}", stacklevel=1)
    return code


def _folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "robopg")


def _compile() -> bytes:
    # The user's own settings for numba must not reach the envelope. We optimise once, when all is linked.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    environment |= {"NUMBA_OPT": "0", "PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    with TemporaryDirectory() as scratch:
        command = [sys.executable, "-P", "-m", "robopg.kernels.compiler", SOURCE, f"{scratch}/code"]
        child = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if child.returncode:
            cause = (child.stderr.strip() or f"exit status {child.returncode}").splitlines()[-1]
            raise RobopgError(f"Cannot compile the control code: {cause}") from ChildProcessError(child.stderr)
        return Path(scratch, "code").read_bytes()
