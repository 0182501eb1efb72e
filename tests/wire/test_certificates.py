import shutil
import socket
import stat
import subprocess

import pytest
from cryptography.x509 import DNSName, SubjectAlternativeName

from robopg.errors import InputError
from robopg.wire.certificates import make_certificates
from robopg.wire.credentials import Credentials, certificates_in
from robopg.wire.rpc.roles import Role


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_openssl_takes_each_for_its_purpose_and_no_other(tmp_path):
    def verifies(name, *flags):
        command = ["openssl", "verify", "-x509_strict", "-CAfile", tmp_path / name / "ca.crt", *flags]
        return not subprocess.run([*command, tmp_path / name / "tls.crt"], capture_output=True).returncode

    make_certificates(tmp_path, [" Lab-PC.example. ", "192.0.2.7", "[2001:db8::1]"])
    assert verifies("server", "-purpose", "sslserver", "-verify_hostname", "lab-pc.example")
    assert verifies("server", "-verify_ip", "192.0.2.7")
    assert verifies("server", "-verify_ip", "2001:db8::1")
    assert verifies("driver", "-purpose", "sslclient")
    assert not verifies("driver", "-verify_hostname", "localhost")
    assert not verifies("server", "-purpose", "sslclient")
    assert not verifies("admin", "-purpose", "sslserver")


@pytest.mark.parametrize(("hosts", "names"), [([], ["bench-pc", "localhost"]), (["lab"], ["lab", "localhost"])])
def test_with_no_host_the_server_is_this_computer(tmp_path, monkeypatch, hosts, names):
    monkeypatch.setattr(socket, "gethostname", lambda: "Bench-PC")
    make_certificates(tmp_path, hosts)
    extensions = certificates_in(tmp_path / "server/tls.crt")[0].extensions
    assert extensions.get_extension_for_class(SubjectAlternativeName).value.get_values_for_type(DNSName) == names


def test_keys_are_their_owners_alone(certs):
    modes = [stat.S_IMODE(key.stat().st_mode) for key in certs.rglob("*.key")]
    assert modes == [0o600] * 5


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({}, "exists already"),
        ({"name": "driver"}, "exists already"),
        ({"name": "../out"}, "A name is"),
        ({"name": "x", "role": "root"}, "A role is"),
        ({"role": "admin"}, "goes with the --name"),
        ({"name": "x", "hosts": ["a"]}, "Only a server's"),
        ({"name": "x", "role": "server", "hosts": ["lab:50051"]}, "with no port"),
        ({"name": "x", "role": "server", "hosts": ["driver.robopg.invalid"]}, "not a host's name"),
        ({"name": "x", "days": 0}, "1 to"),
    ],
)
def test_a_mistake_writes_nothing(certs, settings, words):
    before = contents(certs)
    with pytest.raises(InputError, match=words):
        make_certificates(certs, **settings)
    assert contents(certs) == before


@pytest.mark.parametrize(
    ("name", "source", "words"),
    [("tls.key", "admin/tls.key", "is not tls.crt's key"), ("tls.crt", "ca.key", "not a certificate")],
)
def test_a_muddled_folder_is_named_as_such(certs, tmp_path, name, source, words):
    shutil.copytree(certs / "driver", tmp_path, dirs_exist_ok=True)
    shutil.copy(certs / source, tmp_path / name)
    with pytest.raises(InputError, match=words):
        Credentials(tmp_path).calling(Role.SERVER)
