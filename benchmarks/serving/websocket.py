"""The control step served in openpi's way: dictionaries of arrays, in msgpack, over an uncompressed websocket."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import msgpack
import numpy as np
import uvloop
from websockets.asyncio.server import ServerConnection, serve
from websockets.sync.client import connect

from robopg.control.spec import GOAL
from robopg.control.state import ArmState, Command, Input
from robopg.control.step import ControlStep, Decision
from robopg.policy import Policy


@contextmanager
def client(address: str) -> Iterator[Callable[[ArmState], Decision]]:
    with connect(f"ws://{address}", compression=None, proxy=None) as connection:

        def ask(state: ArmState) -> Decision:
            connection.send(_packed(state._asdict()))
            reply = _unpacked(connection.recv())
            return Decision(reply["action"], Command(*reply["path"]), reply["limits"])

        yield ask


def _packed(arrays: dict[str, Any]) -> bytes:
    return msgpack.packb(arrays, default=lambda a: {"data": a.tobytes(), "dtype": a.dtype.str, "shape": a.shape})


def _unpacked(data: bytes | str) -> dict[str, Any]:
    def array(found: dict[str, Any]) -> Any:
        return np.ndarray(found["shape"], found["dtype"], found["data"]) if "dtype" in found else found

    return msgpack.unpackb(data, object_hook=array)


async def _serve(policy: Policy) -> None:
    step = ControlStep(policy.contract.arm_section()[0])

    async def answer(connection: ServerConnection) -> None:
        async for data in connection:
            given = _unpacked(data)
            given |= {"command": Command(*given["command"]), "inputs": {GOAL: Input(*given["inputs"][GOAL])}}
            state = ArmState(**given)
            if not step.admits(state)[0]:
                raise ValueError("The command cannot brake within the limits.")
            await connection.send(_packed(step.decide(state, policy)._asdict()))

    async with serve(answer, "127.0.0.1", 0, compression=None) as server:
        print(f"127.0.0.1:{server.sockets[0].getsockname()[1]}", flush=True)
        await server.serve_forever()


if __name__ == "__main__":
    uvloop.run(_serve(Policy(sys.argv[1])))
