"""Each deployment file before its own validator, and held to what the others assume of it."""

import json
import os
import re
import sys
from pathlib import Path

import yaml

from tests.deploy.tools import DEPLOY, ROOT, run

DOCKERFILE = DEPLOY / "container/Dockerfile"
MANIFEST = DEPLOY / "kubernetes/robopg.yaml"


def image_options():
    command = json.loads(re.findall(r"^CMD (.*)", DOCKERFILE.read_text(), re.M)[-1])
    return dict(zip(command[::2], command[1::2], strict=True))


def test_the_protos_compile_with_the_protoc_of_ros_2_humble(tmp_path):
    assert run("protoc-3.12", "--version").startswith("libprotoc 3.12.")
    sources = list(ROOT.glob("protos/robopg/v1/*.proto"))
    assert run("protoc-3.12", f"-I{ROOT / 'protos'}", f"--cpp_out={tmp_path}", *sources) == ""
    assert len(list(tmp_path.rglob("*.pb.cc"))) == len(sources) > 0


def test_hadolint_finds_nothing():
    assert run("hadolint", DOCKERFILE) == ""


def test_compose_mounts_what_the_image_needs_and_publishes_only_tls_off_loopback():
    files = [f"--file={DEPLOY}/container/compose{part}.yaml" for part in ("", ".gpu", ".monitoring")]
    settings = os.environ | {"ROBOPG_USER": "1000:1000", "ROBOPG_POLICIES": "/p", "ROBOPG_CERTS": "/c"}
    said = run("docker-compose", *files, "config", "--format=json", env=settings | {"GRAFANA_PASSWORD": "secret"})
    services, options = json.loads(said)["services"], image_options()
    server = services["server"]
    assert Path(server["build"]["context"], server["build"]["dockerfile"]) == DOCKERFILE
    assert f"AS {server['build']['target']}\n" in DOCKERFILE.read_text()
    assert {volume["target"] for volume in server["volumes"]} == {options["serve"], options["--tls"], "/cache"}
    public = [port["target"] for each in services.values() for port in each["ports"] if "host_ip" not in port]
    assert [f"0.0.0.0:{port}" for port in public] == [options["--listen"]]
    for volume in services["prometheus"]["volumes"] + services["grafana"]["volumes"]:
        assert volume["type"] == "volume" or Path(volume["source"]).is_dir()


def test_the_manifest_fits_the_schema_of_kubernetes_and_the_image():
    said = run("kubernetes-validate", "--strict", MANIFEST)
    documents, options = list(yaml.safe_load_all(MANIFEST.read_text())), image_options()
    assert said.count("passed for resource") == len(documents) == 3
    (server,) = documents[0]["spec"]["template"]["spec"]["containers"]
    ports = {port["name"]: f"0.0.0.0:{port['containerPort']}" for port in server["ports"]}
    assert ports == {"grpc": options["--listen"], "metrics": options["--metrics"]}
    mounts = {mount["mountPath"] for mount in server["volumeMounts"]}
    assert mounts == {options["serve"], options["--tls"], "/cache", "/tmp"}


def test_systemd_accepts_the_units(tmp_path):
    for unit in DEPLOY.glob("systemd/*.service"):  # it wants the program to be there
        (tmp_path / unit.name).write_text(unit.read_text().replace("/opt/robopg/bin/robopg", sys.executable))
    units = [tmp_path / name for name in ("robopg-server.service", "robopg-driver@left.service")]
    assert run("systemd-analyze", "verify", *units) == ""  # an unknown key is only a warning


def test_nothing_but_a_persons_word_starts_a_driver():
    lines = (DEPLOY / "systemd/robopg-driver@.service").read_text().splitlines()
    assert {"Restart=no", "ExecStartPre=+/bin/rm /run/robopg-%i.clear"} <= set(lines)
    assert not [line for line in lines if re.match(r"\[Install|PartOf|BindsTo|Requires|ExecStop|KillMode", line)]
