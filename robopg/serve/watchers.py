"""The open Watch calls."""

import asyncio

from robopg.serve.catalogue import Catalogue
from robopg.serve.streams import refuse_if_stopping
from robopg.wire.generated.policy_pb2 import DescribeRequest
from robopg.wire.rpc.call import Call
from robopg.wire.rpc.site import Site
from robopg.wire.rpc.status import Code, Refusal, Status


class Watchers:
    def __init__(self, catalogue: Catalogue, site: Site, most: int) -> None:
        self._catalogue, self._site, self._most = catalogue, site, most
        self._open: dict[Call, tuple[str, bytes]] = {}
        """What each asked for, and was last told."""
        self._seen = catalogue.current
        self._telling: asyncio.Task[None] | None = None
        site.each_beat.append(self._look)

    def add(self, call: Call, data: bytes) -> None:
        if len(self._open) >= self._most:
            raise Status(Code.RESOURCE_EXHAUSTED, f"The server is full, with {self._most} watches.", Refusal.STREAMS)
        self._open[call] = DescribeRequest.FromString(data).policy, b""
        call.when_over.append(lambda: self._open.pop(call))
        self._tell(call)

    def _look(self) -> None:
        changed = self._seen is not self._catalogue.current or self._site.stopping
        if changed and (self._telling is None or self._telling.done()):
            self._seen = self._catalogue.current
            self._telling = asyncio.create_task(self._tell_all())

    async def _tell_all(self) -> None:
        for call in list(self._open):
            if call in self._open:
                self._tell(call)
                await asyncio.sleep(0)  # one in each pass of the loop, between the arms' requests

    def _tell(self, call: Call) -> None:
        key, told = self._open[call]
        try:
            refuse_if_stopping(self._site)
            if call.stalled:
                raise Status(Code.RESOURCE_EXHAUSTED, "The replies are not being read.")
            if (news := self._catalogue.find(key).described) != told:
                self._open[call] = key, news
                call.notify(news)
        except Status as status:
            call.end(Status(status.code, status.text) if told else status)
