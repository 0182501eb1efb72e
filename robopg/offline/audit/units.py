"""What a log's numbers look like, and whether its signals agree on a unit."""

from collections.abc import Iterator
from math import pi
from typing import NamedTuple

import numpy as np

from robopg.arrays import Floats
from robopg.offline.audit.findings import Finding, finding
from robopg.offline.audit.tracks import Track, Tracks, some

DEGREES = 180 / pi
_WIDEST = 7.0
"""rad. Few joints go much over a turn either way."""
_NORMALISED = "LeRobot's normalised -100..100 (--unit range)"


class Look(NamedTuple):
    name: str
    radian: float
    """Roughly how many of the recording's units make one."""


def look_of(values: list[Floats]) -> Look:
    """From some of each joint's positions."""
    largest = max(abs(each).max() for each in values)
    if largest > 100 and all((each == each.round()).all() for each in values):
        return Look("encoder ticks", 4096 / (2 * pi))
    if largest <= _WIDEST:
        return Look("radians", 1.0)
    steps = [step for each in values if (step := _quantum(each))]
    if largest > 100 or (len(steps) > 1 and max(steps) < 1.02 * min(steps)):
        return Look("degrees" if largest < 1000 else "encoder ticks", DEGREES)
    return Look(_NORMALISED if len(steps) > 1 else f"degrees, or {_NORMALISED}", DEGREES)


def _quantum(values: Floats) -> float | None:
    """The encoder's step, if the values are all whole steps apart."""
    steps = np.diff(np.unique(values))
    if len(steps) < 10 or steps.min() < 1e-3:
        return None
    counts = steps[steps < 5.5 * steps.min()] / steps.min()
    return float(steps.min()) if len(counts) > 5 and abs(counts - counts.round()).max() < 0.1 else None


def check_look(tracks: Tracks) -> tuple[Look, list[Finding]]:
    found = {tracks.joints[joint]: track for joint in tracks.arm if (track := tracks.of("position", joint))}
    values = {name: track.value[some(len(track.value), 50_000)] for name, track in found.items()}
    if not tracks.recording.si:
        look = look_of(list(values.values()) or [np.zeros(1)])
        text = f"It does not state its units, so these are its own numbers. They look like {look.name}."
        return look, [finding("unknown_units", text)]
    look, text = Look("SI", 1.0), "{joints}: the positions were taken as radians, and look like"
    if wide := [name for name, each in values.items() if abs(each).max() > _WIDEST]:
        return look, [finding("unit_mismatch", f"{text} {look_of([values[name] for name in wide]).name}.", wide)]
    if values and not tracks.recording.arm:
        as_degrees = look_of([each * DEGREES for each in values.values()])
        if as_degrees.name == _NORMALISED and tracks.recording.format.startswith("LeRobot"):
            return look, [finding("unit_mismatch", f"The positions were taken as angles, and look like {_NORMALISED}.")]
        if as_degrees.name == "radians" and max(map(np.ptp, values.values())) > 1e-3:
            return look, [finding("unit_mismatch", "No joint passes 7°: were radians taken for degrees?")]
    return look, []


def command_scales(tracks: Tracks) -> dict[int, float]:
    """For joints whose commands seem to be in another unit, what would bring them to the positions'."""
    spreads, sizes = {}, {}
    for joint in tracks.arm:
        if (position := tracks.of("position", joint)) and (command := tracks.of("command", joint)):
            measured, sent = (track.value[some(len(track.value), 50_000)] for track in (position, command))
            if np.ptp(measured) > 0 and np.ptp(sent) > 0:
                spreads[joint], sizes[joint] = (
                    measured.std() / sent.std(),
                    np.sqrt(np.mean(measured**2) / np.mean(sent**2)),
                )
    ratios = list(spreads.values())
    usual = float(np.median(ratios or 1))
    alike = [usual] if not 1 / 3 < usual < 3 and all(_near(ratio, usual) for ratio in ratios) else []
    scales: dict[int, float] = {}
    for joint, spread in spreads.items():
        fitting = [it for it in (DEGREES, 1 / DEGREES, *alike) if _near(spread, it) and _near(sizes[joint], it)]
        scales |= {joint: fitting[0]} if fitting else {}
    return scales


def _near(ratio: float, factor: float) -> bool:
    return 0.75 < ratio / factor < 1.33


def check_scales(tracks: Tracks, scales: dict[int, float], look: Look) -> Iterator[Finding]:
    for scale in dict.fromkeys(scales.values()):
        text = (
            f"{{joints}}: the commands are {_off_by(1 / scale)}. The mapping's command.scale = {scale:.6g} undoes that."
        )
        yield finding("unit_mismatch", text, [tracks.joints[joint] for joint in scales if scales[joint] == scale])
    for speed, place, word in (
        ("velocity", "position", "velocities"),
        ("command_velocity", "command", "commanded velocities"),
    ):
        ratios = {}
        for joint in tracks.arm:
            if (logged := tracks.of(speed, joint)) and (moved := tracks.of(place, joint)):
                scale = scales.get(joint, 1.0) if place == "command" else 1.0
                if ratio := _speed_ratio(logged, moved, 0.01 * look.radian / scale):
                    ratios[tracks.joints[joint]] = ratio / scale
        if far := {name: ratio for name, ratio in ratios.items() if not 1 / 3 < abs(ratio) < 3}:
            text = f"{{joints}}: the {word} are {_off_by(float(np.median(list(far.values()))))}."
            yield finding("unit_mismatch", text, far)
        if off := {name: ratio for name, ratio in ratios.items() if name not in far and abs(ratio - 1) > 0.05}:
            span = " to ".join(dict.fromkeys(f"{pick(off.values()):.3g}" for pick in (min, max)))
            text = f"{{joints}}: the {word} are {span} times the {place}s' slope."
            yield finding("velocity", text, off)


def _off_by(ratio: float) -> str:
    factor = max(abs(ratio), 1 / abs(ratio))
    hint = ", as between degrees and radians" if abs(factor / DEGREES - 1) < 0.1 else ""
    return f"{factor:.4g} times too {'large' if abs(ratio) > 1 else 'small'}{hint}"


def _speed_ratio(speed: Track, place: Track, least: float) -> float | None:
    """The logged speed over the slope of `place`, both averaged over a few tenths of a second."""
    start = place.time[rows := some(len(place.time), 5000)]
    run = place.run_of(rows)
    start = start[(start + 0.3 <= place.bounds()[1][run]) & (start + 0.3 <= speed.bounds()[1][run])]
    moved, logged = (
        place.at(start + 0.3) - place.at(start),
        0.3 * speed.at(start[:, None] + np.arange(0.01, 0.3, 0.02)).mean(1),
    )
    product = moved @ logged
    if abs(moved).max(initial=0) < least or product**2 <= 0.5 * (moved @ moved) * (logged @ logged):
        return None
    return float(product / (moved @ moved))
