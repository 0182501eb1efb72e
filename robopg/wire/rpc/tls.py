"""TLS on one connection, with no I/O. asyncio's own would shake hands on the event loop, and send no alerts."""

import socket
import ssl
import time
from contextlib import suppress
from typing import Any, NamedTuple

from robopg.wire.address import Address, TcpAddress
from robopg.wire.rpc.roles import DRIVER_HOST, Role, role_among

_RECORD = 2**14
_CAUSES = {
    "CERTIFICATE_EXPIRED": "It refuses our certificate as expired",
    "UNKNOWN_CA": "It refuses our certificate, which is from another authority",
    "UNSUPPORTED_CERTIFICATE": "It refuses our certificate, which is not a client's",
    "DID_NOT_RETURN_A_CERTIFICATE": "It has no certificate",
    "WRONG_VERSION_NUMBER": "It does not use TLS",
}


class Trust(NamedTuple):
    """A client's certificates, and whom it expects to meet."""

    context: ssl.SSLContext
    role: Role


class Session:
    """Its methods raise `OSError`. After any of them, `seal` has what the other end must be sent."""

    def __init__(self, context: ssl.SSLContext, host: str | None = None) -> None:
        """A client names the `host` that it wants."""
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._tls = context.wrap_bio(self._incoming, self._outgoing, server_side=host is None, server_hostname=host)

    def shake(self, data: bytes) -> bool:
        """Whether the handshake is complete."""
        self._incoming.write(data)
        try:
            self._tls.do_handshake()
        except ssl.SSLWantReadError:
            return False
        return True

    def identity(self) -> tuple[str, Role | None]:
        """The other end's name and role."""
        certificate: Any = self._tls.getpeercert()
        subject = [pair for part in certificate["subject"] for pair in part]
        units = [value for key, value in subject if key == "organizationalUnitName"]
        return dict(subject).get("commonName", "unnamed"), role_among(units)

    def open(self, data: bytes) -> bytes:
        self._incoming.write(data)
        plain = b""
        try:
            while self._incoming.pending and (record := self._tls.read(_RECORD)):
                plain += record
            if self._incoming.pending and not plain:
                raise ConnectionError("Bytes came after the end of TLS.")
        except ssl.SSLWantReadError:
            pass
        return plain

    def seal(self, data: bytes = b"") -> bytes:
        if data:
            self._tls.write(data)
        return self._outgoing.read()


def shake_hands(connected: socket.socket, trust: Trust, address: Address, deadline: float) -> Session:
    """A client's side. It blocks until `deadline` at most, which is on `time.monotonic`."""
    host = address.host.strip("[]").removesuffix(".") if isinstance(address, TcpAddress) else "localhost"
    session, data = Session(trust.context, DRIVER_HOST if trust.role is Role.DRIVER else host), b""
    while True:
        connected.settimeout(max(deadline - time.monotonic(), 1e-3))
        try:
            done = session.shake(data)
        finally:
            with suppress(OSError):  # what went wrong shows in reading
                connected.sendall(session.seal())
        if done:
            break
        if not (data := connected.recv(_RECORD)):
            raise ConnectionError("The server hung up.")
    if (role := session.identity()[1]) is not trust.role:
        raise ssl.SSLError(0, f"its certificate has the role {role}, not {trust.role}")
    return session


def tls_failure(error: ssl.SSLError) -> str:
    """A sentence about the other end."""
    if isinstance(error, ssl.SSLCertVerificationError):
        foreign = any(words in error.verify_message for words in ("issuer", "self-signed", "signature"))
        cause = "it is from another authority" if foreign else error.verify_message.rstrip(".")
        misnamed = "mismatch" in cause and DRIVER_HOST not in cause
        advice = " Use a name that it has, or renew it with robopg certs --host." * misnamed
        return f"Its certificate is not accepted: {cause}.{advice}"
    reason = getattr(error, "reason", None) or str(error)
    known = next((cause for ending, cause in _CAUSES.items() if reason.endswith(ending)), None)
    return f"{known or 'TLS failed: ' + reason.lower().replace('_', ' ')}."
