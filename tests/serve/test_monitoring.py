"""The command as it is deployed: metrics, probes, logs in JSON, and a drain."""

import json
import logging
import re
import signal
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack
from pathlib import Path

import grpc
import numpy as np
import pytest

from robopg import events
from robopg.control.state import Input
from robopg.policy.trained_range import at_home
from robopg.wire.address import parse_address
from tests.serve.hosts import page, scraped, stock_channel, stock_stream
from tests.serve.policies import CONTRACT, eventually, put

HOME, ROOT = at_home(CONTRACT), Path(__file__).parents[2]


def robopg(*arguments):
    return subprocess.run([sys.executable, "-m", "robopg", *map(str, arguments)], capture_output=True, text=True)


def test_a_deployed_server_from_its_certificates_to_its_drain(tmp_path):
    certs, folder, name = tmp_path / "certs", tmp_path / "policies", 'a "b\\c"'
    assert robopg("certs", f"--out={certs}", "--host=lab,192.0.2.1").returncode == 0
    digests = [put(folder, f"{name}/{number}", number) for number in (1, 2)]
    flags = ["--listen=0", "--metrics=0", f"--tls={certs / 'server'}", "--log-format=json"]
    with ExitStack() as stack:
        command = [sys.executable, "-m", "robopg", "serve", folder, *flags]
        server = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        stack.callback(server.kill)
        address, metrics = (json.loads(server.stderr.readline())["address"] for _ in range(2))
        before = scraped(metrics)
        ask = stack.enter_context(stock_stream(stack.enter_context(stock_channel(address, certs / "driver"))))
        astray = HOME._replace(inputs={"goal": Input(np.ones((1, 3)), np.zeros(1))})
        for state in (HOME, astray, HOME._replace(position=HOME.position + 9), HOME._replace(age=np.ones(1))):
            assert not ask("", state).stopping

        at = f"--server={address}"
        assert robopg("rollback", name, at, f"--tls={certs / 'driver'}").returncode == 1
        assert "version: 1" in robopg("rollback", name, at, f"--tls={certs / 'admin'}").stdout
        status = json.loads(robopg("status", at, f"--tls={certs / 'driver'}", "--json").stdout)
        assert [(it["state"], it["streams"]) for it in status["policies"]] == [("withdrawn", 1), ("current", 0)]
        assert [(it["name"], it["version"], it["requests"]) for it in status["clients"]] == [("driver", "2", 4)]

        silent = stack.enter_context(socket.create_connection(parse_address(metrics), 30))
        silent.sendall(b"GET /metr")
        eventually(lambda: scraped(metrics)["robopg_server_request_seconds_count"] == 4)
        after = scraped(metrics)
        for key, change in {
            f"requests_total {name} 2": (0, 4),
            "request_seconds_count": (0, 4),
            f"out_of_range_total {name}": (0, 2),
            "limited_total stale": (0, 1),
            "errors_total PERMISSION_DENIED": (0, 1),
            "refused_total role": (0, 1),
            "policy_loads_total refused": (0, 0),
            "streams": (0, 1),
            f"policy_info {digests[0]} {name} 1": (None, 1),
        }.items():
            assert (before.get(f"robopg_server_{key}"), after[f"robopg_server_{key}"]) == change, key
        assert after["process_resident_memory_bytes"] > 1e7
        assert [page(metrics, path)[0] for path in ("/healthz", "/readyz?x", "/", "/../x")] == [200, 200, 404, 404]
        assert page(metrics, "/metrics", method="POST")[0] == 501

        moving, stopping = threading.Event(), []

        def move():
            while not moving.wait(0.005):
                stopping.append(ask("", HOME).stopping)

        (arm := threading.Thread(target=move)).start()
        stack.callback(arm.join)
        stack.callback(moving.set)
        eventually(lambda: stopping)
        server.send_signal(signal.SIGTERM)
        eventually(lambda: sum(stopping) > 100)
        assert [page(metrics, path)[0] for path in ("/healthz", "/readyz")] == [200, 503]
        moving.set()
        lines = [json.loads(line) for line in server.stderr]
        assert server.wait(30) == 0
        with pytest.raises(grpc.RpcError, match="UNAVAILABLE"):
            ask("", HOME)
    told = {line["event"]: line for line in lines}
    assert {"policy_current", "stream_opened", "refused", "draining", "stream_closed"} < told.keys()
    assert [told["rollback"][key] for key in ("level", "policy", "version", "certificate")] == [
        "info",
        name,
        "1",
        "admin",
    ]


def test_a_failure_to_start_is_one_object_too(tmp_path):
    done = robopg("serve", tmp_path, "--log-format=json")
    assert (done.returncode, json.loads(done.stderr)["event"]) == (2, "failed")


def test_a_handler_that_blocks_holds_up_no_caller(monkeypatch):
    released, handler = threading.Event(), logging.Handler()
    handler.emit = lambda _: released.wait(30)
    monkeypatch.setattr(events.LOGGER, "handlers", [handler])
    monkeypatch.setattr(events.LOGGER, "propagate", False)
    for _ in range(5000):
        events.warning("test", "100% of it")
    assert events._waiting.full()
    released.set()
    eventually(events._waiting.empty)


def test_the_manual_has_every_metric_and_event():
    manual, source = (ROOT / "docs/monitoring.md").read_text(), ROOT / "robopg"
    code = "".join(
        path.read_text() for part in ("serve", "drive", "wire", "cli") for path in source.glob(f"{part}/**/*.py")
    )
    names = re.findall(r'(?:Metric|\bevent|warning|\.note)\(\s*"(\w+)",', code)
    assert len(names) > 35
    assert [name for name in names if f"`{name}`" not in manual] == []
