"""DriverService: a driver's jobs over gRPC."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from robopg.drive.states import State
from robopg.errors import InputError, RobopgError
from robopg.wire.address import parse_address
from robopg.wire.generated import driver_pb2 as messages
from robopg.wire.hosting import host
from robopg.wire.rpc.methods import Services, awaited
from robopg.wire.rpc.roles import MAY_MOVE_ARMS, Peer
from robopg.wire.rpc.site import Site
from robopg.wire.service import DRIVER_SERVICE

if TYPE_CHECKING:
    from robopg.drive.driver import Driver

_CHECK = 0.01


@contextmanager
def taking_jobs(driver: "Driver", listen: str, site: Site, only_inputs: bool = False) -> Iterator[str]:
    """Gives the bound address. With `only_inputs`, no caller may give a goal or move the gripper."""
    bound: Future[str] = Future()
    stop = threading.Event()
    with ThreadPoolExecutor(1, "jobs") as thread:
        hosting = thread.submit(
            host, _service(driver, only_inputs), parse_address(listen), bound.set_result, stop, site
        )
        try:
            either: list[Future[Any]] = [bound, hosting]
            wait(either, return_when="FIRST_COMPLETED")
            if hosting.done():
                hosting.result()
            yield bound.result()
        finally:
            stop.set()


def _service(driver: "Driver", only_inputs: bool) -> Services:
    def check_may_move() -> None:
        if only_inputs:
            raise RobopgError("This driver listens only for its inputs. To give it orders, start it with --wait.")

    async def reach(request: messages.ReachRequest, _: Peer) -> messages.ReachReply:
        check_may_move()
        job = driver.submit(list(request.goal))
        try:
            while job.outcome is None:
                await asyncio.sleep(_CHECK)
        finally:
            job.cancel()  # does nothing to a job that has ended
        return messages.ReachReply(outcome=job.outcome.name, distance=job.distance, cause=job.cause)

    def order(act: Callable[[Any], None]) -> Callable[[Any, Peer], Awaitable[messages.DriverStatus]]:
        async def handle(request: Any, _: Peer) -> messages.DriverStatus:
            await asyncio.to_thread(act, request)
            if (status := driver.status) is None:
                return messages.DriverStatus(state=State.OFF)
            return messages.DriverStatus(state=status.state, cause=status.cause, position=status.reading.position)

        return handle

    def grip(request: messages.GripRequest) -> None:
        check_may_move()
        if not request.HasField("opening"):
            raise InputError("opening is missing.")
        driver.grip(request.opening)

    async def feed(request: messages.FeedRequest, _: Peer) -> messages.FeedReply:
        driver.feed(request.name, request.value[:], request.age, request.frame or "base")
        return messages.FeedReply()

    methods = {
        "Feed": awaited(feed, messages.FeedRequest),
        "Reach": awaited(reach, messages.ReachRequest),
        "Grip": awaited(order(grip), messages.GripRequest),
        "Cancel": awaited(order(lambda _: driver.cancel()), messages.DriverRequest),
        "Reset": awaited(order(lambda _: driver.reset()), messages.DriverRequest),
        "Park": awaited(order(lambda _: driver.park()), messages.DriverRequest),
        "Status": awaited(order(lambda _: None), messages.DriverRequest),
    }
    return {DRIVER_SERVICE: {name: method._replace(roles=MAY_MOVE_ARMS) for name, method in methods.items()}}
