"""MLServer at its quickest: on uvloop, with no worker pool, metrics or access log.

Its adaptive batching is off: it works on unary calls only, and each of those costs more than a whole streamed decision.
"""

import json
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf import descriptor_pb2, message_factory

from benchmarks.peers import peer_environment, peer_python
from benchmarks.serving import clients
from benchmarks.serving.packing import pack_state, unpack_decision
from benchmarks.serving.servers import Endpoint, running
from robopg.errors import RobopgError
from robopg.policy import Policy
from robopg.wire.rpc.status import Status

_SERVICE = "/inference.GRPCInferenceService"
UNARY = f"{_SERVICE}/ModelInfer"
_RUNTIMES = ("Control", "Network")
_SAME_AS_OURS = ("grpcio", "numba", "numpy", "onnxruntime", "pydantic")
_PRINT_PROTOCOL = "from mlserver.grpc.dataplane_pb2 import DESCRIPTOR; print(DESCRIPTOR.serialized_pb.hex())"
_START_TIME = 120.0


@contextmanager
def serving(policies: Sequence[Policy]) -> Iterator[str]:
    """Gives the address, once each policy is ready both as a control step and as a bare network."""
    with tempfile.TemporaryDirectory() as scratch, Path(scratch, "log").open("w") as log:
        address = _configure(Path(scratch), policies)
        command = [str(_python().with_name("mlserver")), "start", scratch]
        with running(command, cwd=scratch, stdout=log, stderr=log) as process:
            deadline = time.monotonic() + _START_TIME
            while not all(_is_ready(address, _name(runtime, each)) for runtime in _RUNTIMES for each in policies):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RobopgError(f"MLServer did not start. It said:\n{Path(log.name).read_text()[-2000:]}")
                time.sleep(0.2)
            yield address


def control(address: str, policy: Policy) -> Endpoint:
    joints = policy.contract.action_size
    return _endpoint(address, _name("Control", policy), pack_state, lambda data: unpack_decision(data, joints))


def network(address: str, policy: Policy) -> Endpoint:
    return _endpoint(address, _name("Network", policy), np.ndarray.tobytes, lambda data: np.frombuffer(data, "f")[None])


def _endpoint(address: str, model: str, pack: Callable[[Any], bytes], unpack: Callable[[bytes], Any]) -> Endpoint:
    request_type, reply_type = (_messages()[f"inference.ModelInfer{kind}"] for kind in ("Request", "Response"))

    def encode(question: Any) -> bytes:
        request = request_type(model_name=model, id="1")
        request.inputs.add(name="question", datatype="BYTES", shape=[1]).contents.bytes_contents.append(pack(question))
        return request.SerializeToString()

    def decode(reply: bytes) -> Any:
        return unpack(reply_type.FromString(reply).outputs[0].contents.bytes_contents[0])

    return Endpoint(address, f"{_SERVICE}/ModelStreamInfer", encode, decode)


def _name(runtime: str, policy: Policy) -> str:
    return f"{runtime}-{policy.digest[:8]}"


def _python() -> Path:
    return peer_python("mlserver", "mlserver==1.7.1", *(f"{name}=={version(name)}" for name in _SAME_AS_OURS))


@cache
def _messages() -> dict[str, Any]:
    """MLServer's own message types. Its package needs another protobuf release, so it cannot be imported here."""
    protocol = subprocess.check_output([_python(), "-c", _PRINT_PROTOCOL], env=peer_environment(), text=True)
    return message_factory.GetMessages([descriptor_pb2.FileDescriptorProto.FromString(bytes.fromhex(protocol))])


def _configure(folder: Path, policies: Sequence[Policy]) -> str:
    """Write the settings, and return the gRPC address."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = {"host": "127.0.0.1", "grpc_port": port, "http_port": 0, "metrics_port": 0}
    server |= {"parallel_workers": 0, "metrics_endpoint": None, "debug": False, "gzip_enabled": False}
    (folder / "settings.json").write_text(json.dumps(server))
    for runtime in _RUNTIMES:
        for policy in policies:
            name, implementation = _name(runtime, policy), f"{__package__}.mlserver_model.{runtime}"
            model = {"name": name, "implementation": implementation, "parameters": {"uri": str(policy.path)}}
            (folder / name).mkdir()
            (folder / name / "model-settings.json").write_text(json.dumps(model))
    return f"127.0.0.1:{port}"


def _is_ready(address: str, model: str) -> bool:
    request_type, reply_type = (_messages()[f"inference.ModelReady{kind}"] for kind in ("Request", "Response"))
    endpoint = Endpoint(address, f"{_SERVICE}/ModelReady", request_type.SerializeToString, reply_type.FromString)
    with suppress(Status), clients.unary(endpoint) as ask:
        return ask(request_type(name=model)).ready
    return False
