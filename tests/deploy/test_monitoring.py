"""The commands of the systemd units, an emulated arm and a real Prometheus, all on loopback."""

import http.client
import json
import math
import re
import shlex
import shutil
import sys
import time
from itertools import takewhile
from string import Template
from urllib.parse import urlencode

import yaml

from robopg.emulate import read_record
from robopg.wire.driver_client import DriverClient
from tests.deploy.cpp import ARM, GOAL
from tests.deploy.test_alerts import PROMETHEUS, alerts
from tests.deploy.tools import DEPLOY, tool
from tests.drive.bench import assert_holding

ROBOPG = (sys.executable, "-m", "robopg")
DASHBOARD = json.loads((DEPLOY / "monitoring/grafana/dashboards/robopg.json").read_text())


def command_of(unit, options_file, changes, **variables):
    """A unit's ExecStart, with other values for some of the OPTIONS that we ship."""
    words = re.search(r'OPTIONS="?(.*)"', (DEPLOY / "systemd" / options_file).read_text())[1].split()
    options = dict(zip(words[::2], words[1::2], strict=True))
    assert changes.keys() <= options.keys()
    variables["OPTIONS"] = shlex.join(str(word) for option in (options | changes).items() for word in option)
    line = re.search(r"^ExecStart=/opt/robopg/bin/robopg (.*)", (DEPLOY / "systemd" / unit).read_text(), re.M)[1]
    return *ROBOPG, *shlex.split(Template(line).substitute(variables))


def addresses(process):
    """Where it listens, and where its metrics are."""
    found = {}
    while "monitoring" not in found:
        line = process.stderr.readline()
        assert line.startswith("{"), (line, found)
        event = json.loads(line)
        found[event["event"]] = event
    return found["listening"]["address"], found["monitoring"]["address"]


def start_prometheus(start, folder, targets):
    """With our configuration, but for its targets and its pace. Returns a function that gives a query's values."""
    settings = yaml.safe_load((PROMETHEUS / "prometheus.yml").read_text())
    settings["global"]["scrape_interval"] = "250ms"
    settings["rule_files"] = [str(PROMETHEUS / name) for name in settings["rule_files"]]
    for job in settings["scrape_configs"]:
        job["static_configs"] = [{"targets": [targets[job["job_name"]]]}]
    (folder / "prometheus.yml").write_text(yaml.safe_dump(settings))
    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", "--web.listen-address=127.0.0.1:0"]
    process = start(tool("prometheus"), *flags, cwd=folder)
    said = "".join(takewhile(lambda line: "is ready" not in line, process.stderr))
    address = re.search(r'"Listening on" address=(\S+)', said)[1]

    def query(expression):
        connection = http.client.HTTPConnection(address, timeout=30)
        connection.request("GET", "/api/v1/query?" + urlencode({"query": expression}))
        reply = json.load(connection.getresponse())
        connection.close()
        assert reply["status"] == "success", reply
        return [float(series["value"][1]) for series in reply["data"]["result"]]

    return query


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_every_dashboard_query_has_data_and_stopping_the_driver_leaves_the_arm_holding(
    start, seeker, certificates, tmp_path
):
    tool("prometheus")
    policies, port, free = tmp_path / "policies", tmp_path / "port", {"--listen": "0", "--metrics": "0"}
    policies.mkdir()
    shutil.copy(seeker, policies)
    emulator = start(*ROBOPG, "emulate", "--link", port, "--record", tmp_path / "record.npz")
    folders = {"STATE_DIRECTORY": policies, "CREDENTIALS_DIRECTORY": certificates / "server"}
    server = start(*command_of("robopg-server.service", "robopg-server.service", free, **folders))
    server_address, server_metrics = addresses(server)
    until(port.exists)
    changes = free | {"--arm": "openarm", "--port": port, "--server": server_address}
    folders = {"CREDENTIALS_DIRECTORY": certificates / "driver"}
    driver = start(*command_of("robopg-driver@.service", "arm.env", changes, **folders))
    driver_address, driver_metrics = addresses(driver)
    query = start_prometheus(start, tmp_path, {"robopg-server": server_metrics, "robopg-driver": driver_metrics})

    until(lambda: query("up") == [1, 1])
    reply = DriverClient(driver_address, tls=certificates / "admin").reach(GOAL)
    assert reply.outcome == reply.REACHED, reply
    until(lambda: query('robopg_driver_episodes_total{outcome="reached"}') == [1])

    shown = [target["expr"] for panel in DASHBOARD["panels"] for target in panel.get("targets", ())]
    watched = re.findall(r"\b(?:robopg_\w+|up)\b(?:\{.*?\})?", " ".join(alerts().values()))
    assert min(len(shown), len(watched)) > 20
    for expression in shown + watched:
        values = query(expression.replace("$__rate_interval", "1m"))
        assert values, expression
        assert all(map(math.isfinite, values)), expression

    driver.terminate()
    assert driver.wait(30) == 1
    server.terminate()
    assert server.wait(30) == 0
    emulator.terminate()
    assert emulator.wait(30) == 0, emulator.stdout.read()
    assert_holding(read_record(tmp_path / "record.npz"), ARM)
