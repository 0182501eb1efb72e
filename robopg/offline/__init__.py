"""Judging policies from logs, with no arm."""

from robopg.offline.replaying import Replay, replay

__all__ = ["Replay", "replay"]
