"""A folder with one's own certificate and key, and the authority's certificate."""

import ssl
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from robopg.errors import InputError
from robopg.files import read_file
from robopg.wire.rpc.roles import MAY_ASK, Role, role_among
from robopg.wire.rpc.tls import Trust

if TYPE_CHECKING:
    from cryptography.x509 import Certificate

AUTHORITY, CERTIFICATE, KEY = "ca.crt", "tls.crt", "tls.key"


class Credentials:
    def __init__(self, folder: str | Path) -> None:
        from cryptography.x509 import NameOID

        self._folder = Path(folder)
        if not self._folder.joinpath(CERTIFICATE).exists():
            raise InputError(
                f"{folder} has no {CERTIFICATE}. Name one of the folders that robopg certs makes, such as certs/driver."
            )
        own, authorities = (certificates_in(self._folder / name) for name in (CERTIFICATE, AUTHORITY))
        units = own[0].subject.get_attributes_for_oid(NameOID.ORGANIZATIONAL_UNIT_NAME)
        self._role = role_among([str(unit.value) for unit in units])
        authority = max(authorities, key=lambda each: each.not_valid_after_utc)
        check_dates(own[0], self._folder / CERTIFICATE)
        check_dates(authority, self._folder / AUTHORITY)
        self.expiry = min(own[0].not_valid_after_utc, authority.not_valid_after_utc)

    def listening_as(self, role: Role) -> ssl.SSLContext:
        context = self._context(ssl.PROTOCOL_TLS_SERVER, role)
        context.num_tickets = 0
        return context

    def calling(self, role: Role) -> Trust:
        context = self._context(ssl.PROTOCOL_TLS_CLIENT, *MAY_ASK)
        context.hostname_checks_common_name = False
        return Trust(context, role)

    def _context(self, side: int, *roles: Role) -> ssl.SSLContext:
        """It trusts the one authority, and none of the system's."""
        folder = self._folder
        if self._role not in roles:
            raise InputError(f"{folder / CERTIFICATE} has the role {self._role}, and this needs {' or '.join(roles)}.")
        context = ssl.SSLContext(side)
        context.verify_mode = ssl.CERT_REQUIRED
        context.minimum_version = ssl.TLSVersion.TLSv1_2  # Ubuntu 22.04's gRPC has no 1.3
        context.options |= ssl.OP_NO_RENEGOTIATION | ssl.OP_NO_TICKET
        context.set_alpn_protocols(["h2"])
        try:
            context.load_verify_locations(folder / AUTHORITY)
            context.load_cert_chain(folder / CERTIFICATE, folder / KEY, password="")
        except ssl.SSLError as error:
            raise InputError(f"{folder / KEY} is damaged, has a password, or is not {CERTIFICATE}'s key.") from error
        except OSError as error:
            raise InputError(f"{folder / KEY}: {error.strerror}.") from error
        return context


def credentials_for(tls: str | Path | None, insecure: bool) -> Credentials | None:
    if tls is not None and insecure:
        raise InputError("--insecure means no TLS: give either that or --tls.")
    return None if tls is None else Credentials(tls)


def trust(folder: str | Path | None, role: Role) -> Trust | None:
    """For a client of a server with that role."""
    return None if folder is None else Credentials(folder).calling(role)


def certificates_in(path: Path) -> list["Certificate"]:
    from cryptography.x509 import load_pem_x509_certificates  # 9 MB, which loopback is spared

    data = read_file(path, most_bytes=2**20)
    try:
        return load_pem_x509_certificates(data)
    except ValueError as error:
        raise InputError(f"{path} is not a certificate in PEM.") from error


def check_dates(certificate: "Certificate", path: Path) -> None:
    start, end, now = certificate.not_valid_before_utc, certificate.not_valid_after_utc, datetime.now(UTC)
    if now > end:
        raise InputError(f"{path} expired on {end:%Y-%m-%d}. Make another with: robopg certs")
    if now < start:
        raise InputError(f"{path} is valid from {start:%Y-%m-%d}, and this computer's clock says {now:%Y-%m-%d}.")
