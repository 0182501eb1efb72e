"""Logs: recording a drive, and reading anyone's."""

from robopg.logs.log import Decisions, Episode, Event, Log, Ticks
from robopg.logs.mapping import LogMapping, MappingSource
from robopg.logs.matching import on_arm
from robopg.logs.opening import each_recording, read_recordings
from robopg.logs.reader import log_files, read_log
from robopg.logs.recorder import Recorder
from robopg.logs.recording import Recording, Signal, Trace

__all__ = [
    "Decisions",
    "Episode",
    "Event",
    "Log",
    "LogMapping",
    "MappingSource",
    "Recorder",
    "Recording",
    "Signal",
    "Ticks",
    "Trace",
    "each_recording",
    "log_files",
    "on_arm",
    "read_log",
    "read_recordings",
]
