"""Judging policies from logs, with no arm."""

from robopg.offline.converting import Conversion, convert
from robopg.offline.inspecting import Inspection, inspect
from robopg.offline.replaying import Replay, replay

__all__ = ["Conversion", "Inspection", "Replay", "convert", "inspect", "replay"]
