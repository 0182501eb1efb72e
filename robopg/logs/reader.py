"""Reading the recorder's files."""

import json
from collections.abc import Iterator
from pathlib import Path

from google.protobuf.message import DecodeError

from robopg.arm import Arm
from robopg.errors import InputError
from robopg.logs.container import McapFile
from robopg.logs.layout import FORMAT, SUFFIX, TOPICS
from robopg.logs.log import Episode, Event, Log
from robopg.logs.tables import DecisionTable, TickTable
from robopg.policy import Contract
from robopg.wire.generated.log_pb2 import LogDecision, LogEpisode, LogEvent, LogSetup, LogTick
from robopg.wire.state import sized


def log_files(path: str | Path) -> list[Path]:
    """The logs in a folder, oldest first, or the one file that `path` names."""
    path = Path(path)
    if not path.is_dir():
        return [path]
    if found := sorted(path.glob(f"*{SUFFIX}")):
        return found
    raise InputError(f"{path} holds no logs (*{SUFFIX}).")


def read_log(path: str | Path) -> Log:
    """One file. If it was cut short, all that it holds up to its last flush."""
    path = Path(path)
    try:
        with path.open("rb") as file:
            return _read(McapFile(file, path), path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}.") from error
    except (DecodeError, json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path} is damaged: one of its messages cannot be decoded.") from error


def _read(file: McapFile, path: Path) -> Log:
    messages = file.messages()
    setup = read_setup(messages, file.finished, path)
    arm, contract = Arm.parse(json.loads(setup.arm), path), Contract.parse_json(setup.contract, path)
    try:
        contract.on_arm(arm)
        spec, task = contract.arm_section()
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    ticks, decisions = TickTable(len(arm.joints)), DecisionTable(spec)
    episodes, events = [], []
    for topic, data in messages:
        try:
            if topic == TOPICS[LogTick]:
                ticks.add(LogTick.FromString(data))
            elif topic == TOPICS[LogDecision]:
                decisions.add(LogDecision.FromString(data))
            elif topic == TOPICS[LogEpisode]:
                done = LogEpisode.FromString(data)
                goal = tuple(sized(done.goal, task.goal_size, "goal"))
                episodes.append(Episode(done.index, done.start, done.end, goal, done.distance, done.outcome))
            elif topic == TOPICS[LogEvent]:
                event = LogEvent.FromString(data)
                events.append(Event(event.time, event.state, event.text))
        except InputError as error:
            raise InputError(f"{path} has a wrong message on {topic}: {error}") from error
    return Log(
        path=path,
        arm=arm,
        contract=contract,
        digest=setup.digest,
        start=setup.time,
        ticks=ticks.arrays(),
        decisions=decisions.arrays(),
        episodes=tuple(episodes),
        events=tuple(events),
        cut_short=not file.finished,
    )


def read_setup(messages: Iterator[tuple[str, bytes]], finished: bool, path: Path) -> LogSetup:
    topic, data = next(messages, (None, b""))
    if topic is None and not finished:
        raise InputError(f"{path} was cut short before its first message.")
    if topic != TOPICS[LogSetup]:
        raise InputError(f"{path} is an MCAP file, but not a robopg log: it does not start with {TOPICS[LogSetup]}.")
    setup = LogSetup.FromString(data)
    if setup.format != FORMAT:
        raise InputError(f"{path} has log format {setup.format}, not {FORMAT}. Upgrade robopg.")
    return setup
