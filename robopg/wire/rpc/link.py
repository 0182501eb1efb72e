"""Either end of an HTTP/2 connection, with no I/O. `h2` refuses what flow control has no room for; here it waits."""

from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.errors import ErrorCodes
from h2.events import ConnectionTerminated, Event, StreamReset
from h2.settings import SettingCodes, Settings

from robopg.wire.rpc.status import Headers

MOST_CALLS = 1024
"""At once, on one connection."""
CREDIT = 2**14
"""Bytes are acknowledged in lots of at least this many: a quarter of a stream's window."""


class Link(H2Connection):
    MAX_CLOSED_STREAMS = 2 * MOST_CALLS  # by default it remembers 65,536, which is megabytes for each connection

    def __init__(self, client: bool) -> None:
        super().__init__(H2Configuration(client_side=client))
        self.waiting: dict[int, bytes] = {}
        """By stream, the data that the other end has no room for yet."""
        self._endings: dict[int, Headers | None] = {}
        settings = {
            SettingCodes.ENABLE_PUSH: 0,
            SettingCodes.MAX_CONCURRENT_STREAMS: MOST_CALLS,
            SettingCodes.MAX_HEADER_LIST_SIZE: self.DEFAULT_MAX_HEADER_LIST_SIZE,
        }
        self.local_settings = Settings(client, settings)
        self.initiate_connection()
        self.increment_flow_control_window(2**30)  # so that streams which stall cannot use up the others' window

    def receive(self, data: bytes) -> list[Event]:
        """What the bytes say. Whatever they make room for is sent."""
        events = self.receive_data(data)
        if self.waiting:
            for event in events:
                if isinstance(event, ConnectionTerminated):
                    self.waiting.clear()
                elif isinstance(event, StreamReset):
                    self.waiting.pop(event.stream_id, None)
                    self._endings.pop(event.stream_id, None)
            for stream in list(self.waiting):
                self.send(stream, b"")
        return events

    def send(self, stream: int, data: bytes) -> None:
        data = self.waiting.pop(stream, b"") + data
        while data:
            room = min(self.local_flow_control_window(stream), self.max_outbound_frame_size)
            if room <= 0:
                self.waiting[stream] = data
                return
            self.send_data(stream, data[:room])
            data = data[room:]
        if stream in self._endings:
            self._end(stream, self._endings.pop(stream))

    def finish(self, stream: int, trailers: Headers | None = None) -> None:
        """End this side of a stream, after all of its data. A server has trailers, and a client none."""
        self._endings[stream] = trailers
        self.send(stream, b"")

    def release(self) -> None:
        """Once nothing more will be received. h2 refers to itself, so its memory would wait for a full collection."""
        self._frame_dispatch_table.clear()

    def _end(self, stream: int, trailers: Headers | None) -> None:
        if trailers is None:
            self.end_stream(stream)
            return
        self.send_headers(stream, trailers, end_stream=True)
        if not self.streams[stream].closed:
            self.reset_stream(stream, ErrorCodes.NO_ERROR)  # tells a client that is still sending to stop
