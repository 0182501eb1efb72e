"""MLServer at its quickest: no worker pool, metrics or access log, and called both by stream and by single calls."""

import json
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import grpc
from google.protobuf import descriptor_pb2, message_factory

from benchmarks.peers import peer_environment, peer_python
from benchmarks.serving.entrants import Decide, connect, running, streaming
from benchmarks.serving.packing import pack_state, unpack_decision
from robopg.control.state import ArmState
from robopg.control.step import Decision
from robopg.errors import RobopgError
from robopg.policy import Policy

_SERVICE, _MODEL = "/inference.GRPCInferenceService", "control"
_SAME_AS_OURS = ("grpcio", "numba", "numpy", "onnxruntime", "pydantic")
_PRINT_PROTOCOL = "from mlserver.grpc.dataplane_pb2 import DESCRIPTOR; print(DESCRIPTOR.serialized_pb.hex())"
_START_TIME = 120.0


@contextmanager
def calls(policy: Policy) -> Iterator[dict[str, Decide]]:
    python = peer_python("mlserver", "mlserver==1.7.1", *(f"{name}=={version(name)}" for name in _SAME_AS_OURS))
    messages = _messages(python)

    def decide(exchange: Callable[[bytes], bytes], state: ArmState) -> Decision:
        request = messages["inference.ModelInferRequest"](model_name=_MODEL, id="1")
        request.inputs.add(name="state", datatype="BYTES", shape=[1]).contents.bytes_contents.append(pack_state(state))
        reply = messages["inference.ModelInferResponse"].FromString(exchange(request.SerializeToString()))
        return unpack_decision(reply.outputs[0].contents.bytes_contents[0], policy.contract.action_size)

    with tempfile.TemporaryDirectory() as scratch, Path(scratch, "log").open("w") as log:
        address = _configure(Path(scratch), policy)
        command = [str(python.with_name("mlserver")), "start", scratch]
        with running(command, cwd=scratch, stdout=log, stderr=log) as process, connect(address) as channel:
            if not _became_ready(process, channel, messages):
                raise RobopgError(f"MLServer did not start. It said:\n{Path(log.name).read_text()[-2000:]}")
            unary: Any = channel.unary_unary(f"{_SERVICE}/ModelInfer")
            with streaming(channel, f"{_SERVICE}/ModelStreamInfer") as exchange:
                yield {
                    "MLServer, stream": partial(decide, exchange),
                    "MLServer, unary": partial(decide, unary),
                }


def _messages(python: Path) -> dict[str, Any]:
    """MLServer's own message types. Its package needs another protobuf release, so it cannot be imported here."""
    protocol = subprocess.check_output([python, "-c", _PRINT_PROTOCOL], env=peer_environment(), text=True)
    return message_factory.GetMessages([descriptor_pb2.FileDescriptorProto.FromString(bytes.fromhex(protocol))])


def _configure(folder: Path, policy: Policy) -> str:
    """Write the settings, and return the gRPC address."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = {"host": "127.0.0.1", "grpc_port": port, "http_port": 0, "metrics_port": 0}
    server |= {"parallel_workers": 0, "metrics_endpoint": None, "debug": False, "gzip_enabled": False}
    model = {
        "name": _MODEL,
        "implementation": "benchmarks.serving.mlserver_model.ControlModel",
        "parameters": {"uri": str(policy.path)},
    }
    (folder / "settings.json").write_text(json.dumps(server))
    (folder / "model-settings.json").write_text(json.dumps(model))
    return f"127.0.0.1:{port}"


def _became_ready(process: subprocess.Popen[str], channel: grpc.Channel, messages: dict[str, Any]) -> bool:
    request = messages["inference.ModelReadyRequest"](name=_MODEL).SerializeToString()
    ask: Any = channel.unary_unary(f"{_SERVICE}/ModelReady")
    deadline = time.monotonic() + _START_TIME
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(grpc.RpcError):
            if messages["inference.ModelReadyResponse"].FromString(ask(request, timeout=1)).ready:
                return True
        time.sleep(0.2)
    return False
