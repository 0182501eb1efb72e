"""Methods made from functions of messages."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import TypeVar

from google.protobuf.message import Message

from robopg.wire.rpc.call import Call, Method
from robopg.wire.rpc.roles import MAY_ASK, Peer, Role

Request = TypeVar("Request", bound=Message)
Services = Mapping[str, Mapping[str, Method]]
"""By the service's full name, and then the method's."""


def immediate(answer: Callable[[Request], Message], kind: type[Request], streaming: bool = False) -> Method:
    """`answer` runs on the event loop, so it must be quick."""
    return Method(lambda call, data: call.reply(answer(kind.FromString(data)).SerializeToString()), streaming)


def awaited(
    answer: Callable[[Request, Peer], Awaitable[Message]], kind: type[Request], roles: tuple[Role, ...] = MAY_ASK
) -> Method:
    """`answer` runs as a task, which is cancelled if its call is."""

    async def run(call: Call, data: bytes) -> None:
        try:
            call.reply((await answer(kind.FromString(data), call.peer)).SerializeToString())
        except Exception as error:
            call.end(error)

    return Method(lambda call, data: call.when_over.append(asyncio.create_task(run(call, data)).cancel), roles=roles)
