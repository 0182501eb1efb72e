"""Write the Python code for the .proto files here: `make protos`. With a folder as argument, write it there instead."""

import re
import sys
import tempfile
from pathlib import Path

from grpc_tools import protoc

PROTOS = Path(__file__).parent
PACKAGE = "robopg.wire.generated"


def generate(out: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        sources = sorted(PROTOS.glob("robopg/v1/*.proto"))
        if protoc.main(
            ["protoc", f"-I{PROTOS}", f"--python_out={scratch}", f"--pyi_out={scratch}", *map(str, sources)]
        ):
            sys.exit("protoc failed")
        out.mkdir(parents=True, exist_ok=True)
        for stale in out.glob("*_pb2*"):
            stale.unlink()
        (out / "__init__.py").write_text('"""Generated from protos/ by `make protos`. Do not edit."""\n')
        for file in Path(scratch, "robopg/v1").iterdir():
            # protoc names modules after the .proto path, and has no option to place them elsewhere.
            code = re.sub(r"(from |DESCRIPTOR, ')robopg\.v1\b", rf"\1{PACKAGE}", file.read_text())
            (out / file.name).write_text(code)


if __name__ == "__main__":
    generate(Path(sys.argv[1]) if len(sys.argv) > 1 else PROTOS.parent.joinpath(*PACKAGE.split(".")))
