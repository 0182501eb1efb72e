"""Reading the recorder's files."""

import json
from pathlib import Path

from google.protobuf.message import DecodeError

from robopg.arm import Arm
from robopg.control.terms import POINT, POSE
from robopg.errors import InputError
from robopg.logs.container import McapFile
from robopg.logs.layout import FORMAT, SUFFIX, TOPICS
from robopg.logs.log import Episode, Event, Log
from robopg.logs.tables import DecisionTable, TickTable
from robopg.meter import Meter, unmetered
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


def read_log(path: str | Path, progress: Meter = unmetered) -> Log:
    """One file. If it was cut short, all that it holds up to its last flush."""
    path = Path(path)
    try:
        with path.open("rb") as file:
            return _read(McapFile(file, path, progress), path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}.") from error
    except (DecodeError, json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path} is damaged: one of its messages cannot be decoded.") from error


def is_drive_log(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return McapFile(file, path).begin()[0] == TOPICS[LogSetup]
    except (OSError, InputError):  # whichever reader takes the file will say what is wrong with it
        return False


def _read(file: McapFile, path: Path) -> Log:
    topic, data, batches = file.begin()
    if topic is None and not file.finished:
        raise InputError(f"{path} was cut short before its first message.")
    if topic != TOPICS[LogSetup]:
        raise InputError(f"{path} is an MCAP file, but not a robopg log: it does not start with {TOPICS[LogSetup]}.")
    setup = read_setup(data, path)
    arm, contract = Arm.parse(json.loads(setup.arm), path), Contract.parse_json(setup.contract, path)
    try:
        contract.on_arm(arm)
        spec, _ = contract.arm_section()
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    ticks, decisions = TickTable(len(arm.joints)), DecisionTable(spec)
    episodes, events = list[Episode](), list[Event]()
    for batch in batches:
        own = {kind: file.on_topic(batch, topic) for kind, topic in TOPICS.items()}
        try:
            ticks.add(own[LogTick])
            for decision in map(LogDecision.FromString, own[LogDecision].messages()):
                decisions.add(decision)
            episodes += map(read_episode, own[LogEpisode].messages())
        except InputError as error:
            raise InputError(f"{path} has a wrong message: {error}") from error
        events += (Event(it.time, it.state, it.text) for it in map(LogEvent.FromString, own[LogEvent].messages()))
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


def read_episode(data: bytes) -> Episode:
    done = LogEpisode.FromString(data)
    goal = tuple(sized(done.goal, POSE if len(done.goal) == POSE else POINT, "goal"))
    return Episode(done.index, done.start, done.end, goal, done.distance, done.outcome)


def read_setup(data: bytes, path: Path) -> LogSetup:
    setup = LogSetup.FromString(data)
    if setup.format != FORMAT:
        raise InputError(f"{path} has log format {setup.format}, not {FORMAT}. Upgrade robopg.")
    return setup
