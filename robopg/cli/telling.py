"""tell."""

from contextlib import closing
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from robopg.cli.driving import JOBS_ADDRESS, parse_goal, parse_numbers
from robopg.cli.output import Json, show
from robopg.cli.reporting import Tls
from robopg.errors import InputError


def tell(
    order: Literal["reach", "feed", "grip", "cancel", "reset", "park", "status"],
    value: Annotated[
        str, Argument(help="For reach, X,Y,Z in metres. For feed, NAME=X,Y,Z. For grip, 0 (closed) to 1 (open).")
    ] = "",
    driver: Annotated[str, Option(metavar="ADDR")] = JOBS_ADDRESS,
    frame: Annotated[Literal["base", "camera"], Option(help="Of what is fed.")] = "base",
    tls: Tls = None,
    as_json: Json = False,
) -> None:
    """Give an order to a driver that was started with --wait."""
    from robopg.wire.driver_client import DriverClient

    if frame != "base" and order != "feed":
        raise InputError(f"--frame is for feed, not for {order}.")
    client = DriverClient(driver, tls=tls)
    if order == "reach":
        reply = client.reach(parse_goal(value))
        outcome = reply.Outcome.Name(reply.outcome).lower().replace("_", " ")
        distance = reply.distance if reply.HasField("distance") else None
        show({"outcome": outcome, "distance": distance, "cause": reply.cause or None}, as_json)
        raise Exit(reply.outcome not in (reply.REACHED, reply.FINISHED))
    if order == "feed":
        name, _, numbers = value.partition("=")
        with closing(client):
            client.feed(name.strip(), parse_numbers(numbers, "feed takes NAME=X,Y,Z"), frame=frame)
        order, value = "status", ""
    if order == "grip":
        try:
            opening = float(value)
        except ValueError:
            raise InputError(f"grip takes an opening from 0 to 1; got {value!r}.") from None
        status = client.grip(opening)
    elif value:
        raise InputError(f"{order} takes no value; got {value!r}.")
    else:
        status = getattr(client, order)()
    show({"state": status.state, "cause": status.cause or None}, as_json)
