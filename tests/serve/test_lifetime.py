import itertools
import os
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from robopg.control.step import ControlStep
from robopg.errors import InputError
from robopg.policy import Policy
from robopg.policy.trained_range import at_home
from robopg.serve import serve
from robopg.wire.client import Client
from robopg.wire.hosting import LONGEST_DRAIN
from robopg.workflows.processes import running
from tests.policy.gpu import HAS_GPU, needs_gpu

SEQUENCES = itertools.count(1)


def ask_until(stream, state, done):
    """Run a control loop until `done(answer)`."""
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        stream.send(sequence := next(SEQUENCES), state)
        time.sleep(0.02)
        if done(answer := stream.poll(sequence)):
            return answer
    pytest.fail(f"The loop never got there; its last problem was: {stream.problem}")


def refusal(source, listen="0", device="cpu"):
    with pytest.raises(InputError, match=r"\A.*\Z") as caught:
        serve(source, listen, device, ready=lambda address: pytest.fail(f"It listens on {address}."))
    return str(caught.value)


def test_ctrl_c_ends_it_quietly_with_a_stream_open_and_it_never_loaded_torch(spawn, policy, state):
    process, address = spawn(policy.path)
    with Client(address) as gone:
        ask_until(gone.stream(policy.digest), state, bool)
    with Client(address) as client:
        ask_until(client.stream(policy.digest), state, bool)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60) == ("loaded: []\n", "")
    assert process.returncode == 0


def test_a_stream_outlives_a_frozen_a_killed_and_a_restarted_server(spawn, serving, policy, state, capfd):
    expected = ControlStep(policy.contract.control).decide(state, policy).action[0]
    process, address = spawn(policy.path)
    with Client(address) as client:
        stream = client.stream(client.describe().digest)
        np.testing.assert_array_equal(ask_until(stream, state, bool).action, expected)

        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        ask_until(stream, state, lambda answer: not answer and "stopped replying" in str(stream.problem))
        process.send_signal(signal.SIGCONT)
        ask_until(stream, state, bool)

        process.kill()
        process.wait()
        ask_until(stream, state, lambda answer: not answer and "No policy server answers" in stream.problem)
        with serving(policy.path, address):
            np.testing.assert_array_equal(ask_until(stream, state, bool).action, expected)
    assert capfd.readouterr().err == ""


def test_a_client_outlives_a_restart_and_waits_for_a_server_that_is_starting(serving, policy):
    with serving(policy.path) as address:
        client = Client(address)
        client.describe()
    with client, ThreadPoolExecutor(1) as thread:
        described = thread.submit(client.describe)
        with serving(policy.path, address):
            assert described.result(timeout=30).digest == policy.digest


def test_a_server_restarted_with_another_policy_never_answers_in_its_place(serving, policy, fr3_policy_file, state):
    with serving(policy.path) as address:
        client = Client(address)
        stream = client.stream(policy.digest)
        ask_until(stream, state, bool)
    with client, serving(fr3_policy_file, address):
        assert ask_until(stream, state, lambda answer: answer or "No policy has" in str(stream.problem)) is None


@pytest.mark.parametrize("listen", ["0", ":0", "localhost:0"])
def test_a_bare_port_is_on_loopback_and_is_free_again_after_a_stop(serving, policy, listen):
    with serving(policy.path, listen) as address, Client(address) as client:
        host, port = address.split(":")
        assert (host, client.describe().digest) == ("127.0.0.1", policy.digest)
        socket.create_server(("127.0.0.2", int(port))).close()  # fails if the server has every interface
    socket.create_server((host, int(port))).close()


def test_health_turns_to_not_serving_at_a_stop(serving, policy):
    with serving(policy.path) as address:
        channel = grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)])
        watch = health_pb2_grpc.HealthStub(channel).Watch(health_pb2.HealthCheckRequest(), timeout=60)
        assert next(watch).status == health_pb2.HealthCheckResponse.SERVING
    with channel:
        assert next(watch).status == health_pb2.HealthCheckResponse.NOT_SERVING


@pytest.mark.parametrize("listen", ["0", "unix:a 100%25?.sock"])
def test_a_second_server_cannot_take_the_address(
    serving, policy, fr3_policy_file, listen, tmp_path, monkeypatch, capfd
):
    monkeypatch.chdir(tmp_path)
    with serving(policy.path, listen) as address, Client(address) as client:
        assert refusal(fr3_policy_file, address).startswith(f"Cannot listen on {address}: it is already in use.")
        assert client.describe().digest == policy.digest
    assert capfd.readouterr().err == ""


def test_another_programs_socket_is_kept_until_that_program_is_gone(serving, policy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with socket.socket(socket.AF_UNIX) as other:
        other.bind("arm.sock")
        other.listen()
        assert "already in use" in refusal(policy.path, "unix:arm.sock")
    assert (tmp_path / "arm.sock").is_socket()
    with serving(policy.path, "unix:arm.sock") as address, Client(address) as client:
        assert client.describe().digest == policy.digest


@pytest.mark.parametrize(
    ("listen", "cause"),
    [
        ("localhost", "is not an address"),
        ("unix:notes.txt", "not a socket"),
        ("unix:missing/arm.sock", "No such file"),
        ("unix:" + "x" * 200, "too long"),
    ],
)
def test_an_unusable_address_is_one_line_and_harms_no_file(policy, listen, cause, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    assert cause in refusal(policy.path, listen)
    assert ((tmp_path / "notes.txt").read_text(), capfd.readouterr().err) == ("mine", "")


def test_it_does_not_start_with_nothing_to_serve(policy, tmp_path):
    assert "No such file" in refusal(tmp_path / "missing.onnx")
    assert "holds no .onnx file" in refusal(tmp_path)
    (tmp_path / "short.onnx").write_bytes(policy.path.read_bytes()[:-1])
    assert "short.onnx is damaged" in refusal(tmp_path)


@pytest.mark.skipif(HAS_GPU, reason="CUDA works here")
def test_cuda_without_a_gpu_is_one_line_and_never_the_cpu(policy, capfd):
    assert "cuda" in refusal(policy.path, device="cuda").lower()
    assert capfd.readouterr().err == ""


@needs_gpu
def test_cuda_gives_the_cpus_action(serving, policy, state):
    with serving(policy.path, device="cuda") as address, Client(address) as client:
        assert client.describe().device == "cuda"
        expected = ControlStep(policy.contract.control).decide(state, policy).action
        np.testing.assert_allclose(client.decide(state).action, expected, rtol=0, atol=1e-5)


def test_a_second_signal_cuts_a_drain_short(seeker):
    state = at_home(Policy(seeker).contract)
    with running("serve", seeker, "--listen=0") as server, Client(server.address) as client:
        stream = client.stream(client.describe().digest)
        ask_until(stream, state, bool)
        server.process.send_signal(signal.SIGINT)
        ask_until(stream, state, lambda _: stream.stopping or not stream.live)
        server.process.send_signal(signal.SIGINT)
        deadline = time.monotonic() + LONGEST_DRAIN - 2
        ask_until(stream, state, lambda _: server.process.poll() is not None)
        assert (server.process.returncode, time.monotonic() < deadline) == (0, True)
        assert "Traceback" not in server.process.stderr.read()
