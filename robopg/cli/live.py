"""Showing a drive while it runs, from a thread of its own: a blocked terminal must not stall a tick."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from robopg.arm import Arm
from robopg.cli.output import one_line, say
from robopg.control.envelope import Limit
from robopg.drive import Driver, State, Status

_REFRESH = 0.25
_COLOURS = {State.RUNNING: "green", State.PAUSED: "yellow", State.FAULT: "red", State.STOPPING: "red"}


@contextmanager
def watching(driver: Driver, *, setpoints: bool = False) -> Iterator[None]:
    """A table on a terminal. Elsewhere, or with `setpoints`, lines that stay."""
    console, stop = Console(stderr=True), threading.Event()

    def statuses() -> Iterator[Status]:
        ended = False
        while not ended:
            ended = stop.wait(_REFRESH)
            if driver.status:
                yield driver.status

    def table() -> None:
        with suppress(OSError), Live(console=console, auto_refresh=False, redirect_stdout=False) as live:
            for status in statuses():
                live.update(view(driver.arm, status), refresh=True)

    def lines() -> None:
        said = None
        for status in statuses():
            if (line := f"{status.state}: {status.cause}".removesuffix(": ")) != said:
                say(said := line)
            if setpoints:
                sent = status.setpoint
                parts = {"rad": sent.position, "rad/s": sent.velocity, "N·m": sent.torque}
                rows = (" ".join(f"{value:+.2f}" for value in row) + f" {unit}" for unit, row in parts.items())
                say(f"would send {' | '.join(rows)}")

    thread = threading.Thread(target=table if console.is_terminal and not setpoints else lines, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(1.0)


def view(arm: Arm, status: Status) -> Group:
    reading, setpoint = status.reading, status.setpoint
    joints = Table("joint", "measured", "command", "range", "rad/s", "N·m", "°C", "limit", box=None)
    for column in joints.columns[1:-1]:
        column.justify = "right"
    for index, (name, joint) in enumerate(arm.joints.items()):
        joints.add_row(
            Text(one_line(name)),
            f"{reading.position[index]:+.3f}",
            f"{setpoint.position[index]:+.3f}",
            f"{joint.limits.lowest_command:+.2f} {joint.limits.highest_command:+.2f}",
            f"{reading.velocity[index]:+.2f}",
            f"{reading.torque[index]:+.1f}",
            "" if reading.temperature is None else f"{reading.temperature[index]:.0f}",
            " ".join(str(limit.name).lower() for limit in Limit(int(status.limits[index]))),
        )
    state = Text.assemble((status.state.upper(), f"bold {_COLOURS.get(status.state, '')}"), " ", one_line(status.cause))
    distance = "" if status.distance is None else f", {1000 * status.distance:.0f} mm to go"
    latency = "" if status.latency is None else f", round trip {1000 * status.latency:.1f} ms"
    timing = f"{status.ticks:,} ticks, {status.missed_ticks} missed; {status.late_replies} late replies{latency}"
    return Group(state, joints, Text(f"{status.reached} of {status.episodes} goals reached{distance}"), Text(timing))
