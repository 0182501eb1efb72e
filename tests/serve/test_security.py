"""Mutual TLS and roles, with our own client, grpcio's and grpcurl."""

import json
import random
import shutil
import socket
import ssl
import subprocess
import threading
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import grpc
import pytest

from robopg.errors import InputError, RobopgError
from robopg.policy.trained_range import at_home
from robopg.wire import credentials
from robopg.wire.address import parse_address
from robopg.wire.certificates import issue, make_certificates, read_authority, save
from robopg.wire.client import Client
from robopg.wire.credentials import Credentials
from robopg.wire.driver_client import DriverClient
from robopg.wire.generated.admin_pb2 import RollbackRequest
from robopg.wire.rpc import connection, doorway
from robopg.wire.rpc.roles import Role
from robopg.wire.rpc.tls import Session
from tests.serve.hosts import in_thread, stock_channel, stock_stream
from tests.serve.policies import CONTRACT, eventually, put

HOME = at_home(CONTRACT)
DESCRIBE = "/robopg.v1.PolicyService/Describe"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    put(folder := tmp_path_factory.mktemp("policies"), "reach/1", 1)
    put(folder, "reach/2", 2)
    return folder


@pytest.fixture(scope="module")
def guarded(folder, certs):
    with in_thread(folder, tls=certs / "server") as address:
        yield address


@pytest.fixture(scope="module")
def bad(certs, tmp_path_factory):
    """Folders that trust the right authority, with a certificate that the server must not take."""
    out, authority, now = tmp_path_factory.mktemp("bad"), read_authority(certs), datetime.now(UTC)
    make_certificates(out / "lab")
    save(out / "foreign", issue(read_authority(out / "lab"), "x", Role.ADMIN, [], now, now + timedelta(1)), authority)
    for name, role in {"expired": Role.DRIVER, "expired server": Role.SERVER}.items():
        save(out / name, issue(authority, "x", role, [], now - timedelta(9), now - timedelta(2)), authority)
    return out


def code_of(call, *arguments):
    with pytest.raises(grpc.RpcError) as caught:
        call(*arguments, timeout=30)
    return caught.value.code().name


def test_a_drivers_certificate_gets_the_same_decisions_as_loopback(guarded, folder, certs):
    with in_thread(folder) as plain, Client(plain) as open_client, Client(guarded, tls=certs / "driver") as client:
        expected = open_client.decide(HOME).action[0].tolist()
        assert client.decide(HOME).action[0].tolist() == expected
        with stock_channel(guarded, certs / "driver") as channel, stock_stream(channel) as ask:
            assert [ask("", HOME).action for _ in range(200)] == [expected] * 200
            assert [(it.name, it.role) for it in client.status().clients] == [("driver", "driver")]
            assert code_of(channel.unary_unary(DESCRIBE), b"\n\xc0\x84=" + bytes(10**6)) == "NOT_FOUND"
            assert code_of(channel.unary_unary(DESCRIBE), bytes(2**20 + 1)) == "RESOURCE_EXHAUSTED"


def test_grpcio_is_refused_with_no_certificate_a_foreign_an_expired_or_a_servers(guarded, certs, bad):
    for settings in [(), (None, certs), (bad / "foreign",), (bad / "expired",), (certs / "server",)]:
        with stock_channel(guarded, *settings) as channel:
            assert code_of(channel.unary_unary(DESCRIBE), b"") == "UNAVAILABLE"


def test_our_client_is_told_why_it_is_refused(guarded, certs, bad, folder, monkeypatch):
    def refusal(address, tls):
        with pytest.raises(RobopgError) as caught, Client(address, tls=tls) as client:
            client.describe()
        return str(caught.value)

    assert "needs a certificate" in refusal(guarded, None)
    assert "refuses our certificate, which is from another authority" in refusal(guarded, bad / "foreign")
    assert "not accepted: it is from another authority" in refusal(guarded, bad / "lab/driver")
    assert "has the role server" in refusal(guarded, certs / "server")
    assert "has no tls.crt" in refusal(guarded, certs)
    assert f"expired on {datetime.now(UTC) - timedelta(2):%Y-%m-%d}" in refusal(guarded, bad / "expired")
    with in_thread(folder) as plain:
        assert "does not use TLS" in refusal(plain, certs / "driver")
    with in_thread(folder, "127.0.0.2:0", tls=certs / "server") as elsewhere:
        assert "not valid for '127.0.0.2'. Use a name that it has" in refusal(elsewhere, certs / "driver")
    monkeypatch.setattr(credentials, "check_dates", lambda *_: None)  # as if it had expired while they ran
    assert "refuses our certificate as expired" in refusal(guarded, bad / "expired")
    with in_thread(folder, tls=bad / "expired server") as stale:
        assert "certificate has expired" in refusal(stale, certs / "driver")


def test_only_an_admin_changes_a_policy(guarded, certs):
    for role in ("driver", "operator"):
        with Client(guarded, tls=certs / role) as client, stock_channel(guarded, certs / role) as channel:
            with pytest.raises(RobopgError, match=f"needs admin, and {role} has the role {role}"):
                client.rollback("reach")
            request = RollbackRequest(name="reach").SerializeToString()
            assert code_of(channel.unary_unary("/robopg.v1.AdminService/Rollback"), request) == "PERMISSION_DENIED"
            assert client.describe().version == "2"
    with Client(guarded, tls=certs / "admin") as admin:
        assert [admin.rollback("reach").version, admin.rollback("reach", 2).version] == ["1", "2"]


def test_with_no_tls_a_client_from_elsewhere_changes_no_policy(folder, monkeypatch):
    for host, role in {"::ffff:127.0.0.1": Role.ADMIN, "::1": Role.ADMIN, "192.0.2.1": Role.OPERATOR}.items():
        assert connection.peer_of(SimpleNamespace(get_extra_info=lambda _, host=host: (host, 1))).role is role
    monkeypatch.setattr(connection, "is_loopback", lambda _: False)
    with in_thread(folder, insecure=True) as address, Client(address) as client:
        assert client.describe().version == "2"
        with pytest.raises(RobopgError, match="needs admin, and there is no certificate"):
            client.rollback("reach")


def test_off_loopback_it_needs_tls_and_a_servers_certificate(folder, certs, bad):
    for settings, words in [
        ({"listen": "0.0.0.0:0"}, "needs --tls"),
        ({"tls": certs / "driver"}, "has the role driver, and this needs server"),
        ({"tls": bad / "expired server"}, "expired on"),
        ({"tls": certs / "server", "insecure": True}, "either"),
    ]:
        with pytest.raises(InputError, match=words), in_thread(folder, **settings):
            pass


def test_a_drivers_certificate_cannot_pose_as_a_server_nor_a_servers_as_a_driver(folder, guarded, certs, monkeypatch):
    with pytest.raises(RobopgError, match=r"not valid for 'driver\.robopg\.invalid'"):
        DriverClient(guarded, tls=certs / "admin").status()
    listening_as = Credentials.listening_as
    monkeypatch.setattr(Credentials, "listening_as", lambda self, _: listening_as(self, Role.DRIVER))
    with in_thread(folder, tls=certs / "driver") as impostor:
        with Client(impostor, tls=certs / "admin") as client, pytest.raises(RobopgError, match="not valid for"):
            client.describe()
        with stock_channel(impostor, certs / "admin") as channel:
            assert code_of(channel.unary_unary(DESCRIBE), b"") == "UNAVAILABLE"


def test_tls_1_2_works_for_older_grpc(guarded, certs):
    context = Credentials(certs / "driver").calling(Role.SERVER).context
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    with context.wrap_socket(socket.create_connection(parse_address(guarded), 30), server_hostname="localhost") as tls:
        assert (tls.selected_alpn_protocol(), tls.recv(9)[3]) == ("h2", 4)  # a SETTINGS frame


def test_strangers_keep_nobody_out_and_a_slow_handshake_holds_up_no_arm(guarded, certs, monkeypatch, caplog):
    monkeypatch.setattr(doorway, "MOST_STRANGERS", 8)
    rng, hello = random.Random(0), Session(ssl.create_default_context(), "localhost")
    hello.shake(b"")
    opening, shaking, released, shake = hello.seal(), threading.Event(), threading.Event(), Session.shake
    with ExitStack() as stack:
        for index in range(60):
            stranger = stack.enter_context(socket.create_connection(parse_address(guarded), 30))
            with suppress(ConnectionError):
                stranger.sendall([b"", rng.randbytes(3000), opening[: rng.randrange(200)], opening + b"rot"][index % 4])
        client = stack.enter_context(Client(guarded, tls=certs / "driver"))
        assert client.describe().name == "reach"
        monkeypatch.setattr(Session, "shake", lambda *given: (shaking.set(), released.wait(30), shake(*given))[2])
        stack.callback(released.set)
        stack.enter_context(socket.create_connection(parse_address(guarded), 30)).sendall(opening)
        assert shaking.wait(30)
        assert client.decide(HOME).action.shape == (1, 7)
    assert [record.message for record in caplog.records if record.name == "asyncio"] == []


def test_overload_is_refused_at_once_and_spares_the_arms_that_are_there(folder):
    with in_thread(folder, max_streams=2) as address, stock_channel(address) as channel, ExitStack() as stack:
        first = stack.enter_context(stock_stream(channel))
        with stock_stream(channel) as second:
            assert first("", HOME).action == second("", HOME).action
            with Client(address) as late:
                stream = late.stream("")
                assert "full, with 2 streams" in eventually(lambda: stream.problem)  # before any request
            idle = [stack.enter_context(socket.create_connection(parse_address(address), 30)) for _ in range(140)]
            while idle[0].recv(1000):
                pass
            assert first("", HOME).action == second("", HOME).action
        with Client(address) as client:
            eventually(lambda: len(client.status().clients) == 1)
            assert stack.enter_context(stock_stream(channel))("", HOME).action


@pytest.mark.skipif(not shutil.which("grpcurl"), reason="needs grpcurl")
@pytest.mark.parametrize("secure", [False, True])
def test_grpcurl_needs_only_reflection(folder, guarded, certs, secure):
    files = {"cacert": "ca.crt", "cert": "tls.crt", "key": "tls.key"}
    flags = [f"-{flag}={certs / 'driver' / name}" for flag, name in files.items()] if secure else ["-plaintext"]
    request = json.dumps({"observation": {"value": [0] * CONTRACT.observation_size}})
    with in_thread(folder) as plain:
        address = guarded if secure else plain
        assert "robopg.v1.AdminService" in subprocess.check_output(["grpcurl", *flags, address, "list"], text=True)
        reply = subprocess.check_output(["grpcurl", *flags, "-d", request, address, "robopg.v1.PolicyService/Act"])
    assert json.loads(reply)["action"] == pytest.approx([2e-4] * 7)
