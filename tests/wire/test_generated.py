import subprocess
import sys
from pathlib import Path

from robopg.control.envelope import Limit
from robopg.wire import generated
from robopg.wire.generated import control_pb2

PROTOS = Path(__file__).parents[2] / "protos"


def sources(folder):
    return {path.name: path.read_text() for path in folder.glob("*.py*")}


def test_generated_code_is_that_of_the_proto_files(tmp_path):
    subprocess.run([sys.executable, PROTOS / "generate.py", tmp_path], check=True)
    assert "policy_pb2.py" in sources(tmp_path)
    assert sources(Path(generated.__file__).parent) == sources(tmp_path), "run: make protos"


def test_limit_bits_on_the_wire_are_the_envelopes():
    expected = {f"LIMIT_{limit.name}": limit.value for limit in Limit}
    assert dict(control_pb2.Limit.items()) == {"LIMIT_NONE": 0} | expected
