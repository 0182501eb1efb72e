"""The checks behind `inspect`."""

from robopg.offline.audit.copies import commands_are_states
from robopg.offline.audit.findings import Finding, Span
from robopg.offline.audit.lag import Lag, lag

__all__ = ["Finding", "Lag", "Span", "commands_are_states", "lag"]
