"""Drive logs: recording them, and reading them as arrays."""

from robopg.logs.log import Decisions, Episode, Event, Log, Ticks
from robopg.logs.reader import log_files, read_log
from robopg.logs.recorder import Recorder

__all__ = ["Decisions", "Episode", "Event", "Log", "Recorder", "Ticks", "log_files", "read_log"]
