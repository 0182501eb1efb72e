"""An authority for a small lab, and the certificates that it signs."""

import ipaddress
import os
import re
import socket
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from robopg.errors import InputError
from robopg.files import read_file
from robopg.wire.credentials import AUTHORITY, CERTIFICATE, KEY, certificates_in, check_dates
from robopg.wire.rpc.roles import DRIVER_HOST, MAY_ASK, Role

AUTHORITY_KEY = "ca.key"
_AUTHORITY_DAYS = 7305
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_NAME = re.compile(r"\w[\w.-]{0,63}", re.ASCII)
_HOST = re.compile(r"(\*\.)?[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*")
_PEM = serialization.Encoding.PEM


class Signed(NamedTuple):
    certificate: x509.Certificate
    key: ec.EllipticCurvePrivateKey


def make_certificates(
    out: str | Path, hosts: Iterable[str] = (), *, name: str | None = None, role: str | None = None, days: int = 730
) -> list[Path]:
    """An authority in `out`, and folders for a server, a driver and an admin. Nothing is ever overwritten.

    `hosts` are the names or addresses by which clients reach the server, beside loopback. By default: this computer's.
    With `name`, the authority that is there signs one more. Its `role` is by default its name, or else driver.
    """
    out, hosts = Path(out), [hosts] if isinstance(hosts, str) else list(hosts)
    wanted = _wanted(name, role)
    if not 1 <= days <= _AUTHORITY_DAYS:
        raise InputError(f"A certificate lasts 1 to {_AUTHORITY_DAYS} days, not {days}.")
    if hosts and Role.SERVER not in wanted.values():
        raise InputError("Only a server's certificate names hosts.")
    hosts = hosts or list(filter(_HOST.fullmatch, [socket.gethostname().lower()]))
    for path in (out / each for each in (wanted if name else [AUTHORITY, AUTHORITY_KEY, *wanted])):
        if os.path.lexists(path):
            advice = "To renew it, move it away first" if name else "To add a certificate, give its --name"
            raise InputError(f"{path} exists already. {advice}.")
    now = datetime.now(UTC)
    authority = read_authority(out) if name else _authority(now)
    made = {each: issue(authority, each, its, hosts, now, now + timedelta(days)) for each, its in wanted.items()}
    try:
        if not name:
            _write(out, {AUTHORITY: authority.certificate}, AUTHORITY_KEY, authority.key)
        for each, signed in made.items():
            save(out / each, signed, authority)
    except OSError as error:
        raise InputError(f"Cannot write {error.filename or out}: {error.strerror}.") from error
    return [out / each for each in made]


def read_authority(folder: Path) -> Signed:
    if not (folder / AUTHORITY_KEY).exists():
        raise InputError(f"{folder} has no {AUTHORITY_KEY}. Make an authority first, with no --name.")
    certificate, data = certificates_in(folder / AUTHORITY)[0], read_file(folder / AUTHORITY_KEY, most_bytes=2**20)
    check_dates(certificate, folder / AUTHORITY)
    try:
        key = serialization.load_pem_private_key(data, None)
    except (ValueError, TypeError):
        key = None
    if not isinstance(key, ec.EllipticCurvePrivateKey) or key.public_key() != certificate.public_key():
        raise InputError(f"{folder / AUTHORITY_KEY} is not the key that robopg made for {AUTHORITY}.")
    return Signed(certificate, key)


def issue(authority: Signed, name: str, role: Role, hosts: Iterable[str], start: datetime, end: datetime) -> Signed:
    names: list[x509.GeneralName] = [x509.DNSName(DRIVER_HOST)] if role is Role.DRIVER else []
    names += map(_host, [*hosts, *_LOOPBACK] if role is Role.SERVER else [])
    uses = [ExtendedKeyUsageOID.SERVER_AUTH] * bool(names) + [ExtendedKeyUsageOID.CLIENT_AUTH] * (role in MAY_ASK)
    extensions: list[x509.ExtensionType] = [
        x509.ExtendedKeyUsage(uses),
        x509.AuthorityKeyIdentifier.from_issuer_public_key(authority.key.public_key()),
        *([x509.SubjectAlternativeName(dict.fromkeys(names))] if names else []),
    ]
    subject = {NameOID.ORGANIZATIONAL_UNIT_NAME: role.value, NameOID.COMMON_NAME: name}
    return _signed(subject, extensions, start, min(end, authority.certificate.not_valid_after_utc), authority)


def save(folder: Path, signed: Signed, authority: Signed) -> None:
    _write(folder, {AUTHORITY: authority.certificate, CERTIFICATE: signed.certificate}, KEY, signed.key)


def _wanted(name: str | None, role: str | None) -> dict[str, Role]:
    if name is None:
        if role is not None:
            raise InputError("A role goes with the --name of the certificate to add.")
        return {each.value: each for each in (Role.SERVER, Role.DRIVER, Role.ADMIN)}
    if not _NAME.fullmatch(name):
        raise InputError(f"A name is up to 64 letters, digits, dots, dashes and underscores; got {name!r:.80}.")
    if (role := role or (name if name in list(Role) else Role.DRIVER)) not in list(Role):
        raise InputError(f"A role is one of {', '.join(Role)}; got {role!r:.80}.")
    return {name: Role(role)}


def _host(text: str) -> x509.GeneralName:
    host = text.strip().strip("[]").lower().removesuffix(".")
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        if not _HOST.fullmatch(host) or host.endswith(".invalid"):
            raise InputError(f"{text!r:.80} is not a host's name or address. Give one, with no port.") from None
        return x509.DNSName(host)


def _authority(now: datetime) -> Signed:
    # A name of its own, so that another lab's certificate is reported as that and not as a forgery.
    subject = {NameOID.COMMON_NAME: f"robopg authority {os.urandom(4).hex()}"}
    return _signed(subject, [], now, now + timedelta(_AUTHORITY_DAYS), None)


def _signed(
    subject: dict[x509.ObjectIdentifier, str],
    extensions: list[x509.ExtensionType],
    start: datetime,
    end: datetime,
    authority: Signed | None,
) -> Signed:
    """With no `authority`, it is one. It starts a day early, for clocks that are behind."""
    key, signs = ec.generate_private_key(ec.SECP256R1()), authority is None
    name = x509.Name([x509.NameAttribute(*attribute) for attribute in subject.items()])
    issuer = authority.certificate.subject if authority else name
    builder = (
        x509.CertificateBuilder(issuer, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(start - timedelta(1))
        .not_valid_after(end)
        .add_extension(x509.BasicConstraints(signs, 0 if signs else None), critical=True)
        .add_extension(x509.KeyUsage(not signs, False, False, False, False, signs, signs, False, False), critical=True)
    )
    for extension in (*extensions, x509.SubjectKeyIdentifier.from_public_key(key.public_key())):
        builder = builder.add_extension(extension, critical=False)
    return Signed(builder.sign(authority.key if authority else key, hashes.SHA256()), key)


def _write(
    folder: Path, certificates: dict[str, x509.Certificate], key_name: str, key: ec.EllipticCurvePrivateKey
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / key_name, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
        file.write(key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
    for name, certificate in certificates.items():
        (folder / name).write_bytes(certificate.public_bytes(_PEM))
