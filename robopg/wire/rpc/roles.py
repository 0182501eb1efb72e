"""Who is at the other end of a connection, and what each role may do."""

from enum import StrEnum
from typing import NamedTuple


class Role(StrEnum):
    """A certificate's organizational unit."""

    SERVER = "server"
    DRIVER = "driver"
    OPERATOR = "operator"
    ADMIN = "admin"


MAY_ASK = (Role.DRIVER, Role.OPERATOR, Role.ADMIN)
MAY_MOVE_ARMS = (Role.OPERATOR, Role.ADMIN)
MAY_CHANGE_POLICIES = (Role.ADMIN,)

DRIVER_HOST = "driver.robopg.invalid"
"""The one host name in a driver's certificate. No computer has it, so no client takes a driver for a policy server."""


class Peer(NamedTuple):
    address: str
    name: str
    """From its certificate; empty with none."""
    role: Role | None


def role_among(units: list[str]) -> Role | None:
    roles = [role for role in Role if role in units]
    return roles[0] if len(roles) == 1 else None
