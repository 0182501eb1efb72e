"""What the recorder and the reader agree on, beside protos/robopg/v1/log.proto."""

from google.protobuf.message import Message

from robopg.wire.generated.log_pb2 import LogDecision, LogEpisode, LogEvent, LogSetup, LogTick

FORMAT = 1
SUFFIX = ".mcap"
TOPICS: dict[type[Message], str] = {
    LogSetup: "/robopg/setup",
    LogTick: "/robopg/tick",
    LogDecision: "/robopg/decision",
    LogEpisode: "/robopg/episode",
    LogEvent: "/robopg/event",
}
SOURCE, SAMPLES = "/robopg/source", "/robopg/samples/"
"""The topics of a log that was converted from another format."""
