"""Steps a second at equal settings: the papers' own, on Pusher-v5."""

from typing import Any

import torch

from benchmarks.results import Row
from benchmarks.training.race import OURS, SB3, SBX, Entrant, Race

_PAPER = {"env": "Pusher-v5", "preset": "paper", "warmup": 100, "validations": 1, "validation_episodes": 1}
_SIZES: dict[str, dict[str, Any]] = {
    "64 units": {"hidden": [64, 64], "steps": 2000},
    "512 units": {"hidden": [512, 512], "steps": 600},
    "batch 1,024": {"batch": 1024, "steps": 600},
}
_FLOAT32 = "robopg in float32"


def speed(quick: bool) -> dict[str, Row]:
    rows = {}
    for algo in ("sac", "td3"):
        ours = Entrant(OURS, _PAPER | {"algo": algo, "steps": 400 if quick else 2000})
        peers = {peer: ours._replace(trainer=peer).on_its_best_threads(300) for peer in (SBX, SB3)}
        race = Race({OURS: ours, _FLOAT32: ours.but(precision="float32"), **peers}, 1 if quick else 5)
        best, name = race.best("rate", [*peers]), f"{algo.upper()}, Pusher"
        rows[name] = race.row("rate", best, 2)
        rows[f"{name}, float32"] = race.row("rate", best, ours=_FLOAT32)
        rows |= {f"{name}, the slower peer": race.row("rate", peer) for peer in peers if peer != best}
        rows[f"{name}, all {ours.given['steps']:,} steps"] = race.row("seconds", race.best("seconds", [*peers]))
        rows |= {f"{name}, {part}": race.row(part, best) for part in ("start-up", "compilation")}
    return rows


def returns(quick: bool) -> dict[str, Row]:
    """Of the last actor, on the same 50 episodes. Pusher's returns are negative, so a row holds their size."""
    rows, steps = {}, 400 if quick else 20_000
    for algo in ("sac", "td3"):
        ours = Entrant(OURS, _PAPER | {"algo": algo, "steps": steps, "warmup": steps // 20})
        race = Race({OURS: ours, SBX: ours._replace(trainer=SBX, threads=2)}, 1 if quick else 5, episodes=50)
        rows[f"{algo.upper()}, Pusher, return after {steps:,} steps"] = race.row("cost", SBX, 1)
    return rows


def sizes(quick: bool) -> dict[str, Row]:
    rows = {}
    for name, size in {} if quick else _SIZES.items():
        ours = Entrant(OURS, _PAPER | size)
        peer = ours._replace(trainer=SBX).on_its_best_threads(300)
        rows[f"SAC, Pusher, {name}"] = Race({OURS: ours, SBX: peer}, 5).row("rate", SBX)
    return rows


def gpu(quick: bool) -> dict[str, Row]:
    """Beside Stable-Baselines3 on the same GPU, and beside our own processor at each size. No rows without a GPU."""
    rows = {}
    for algo in ("sac", "td3") if torch.cuda.is_available() else ():
        for name, size in ({"256 units": {"steps": 400 if quick else 3000}} | ({} if quick else _SIZES)).items():
            ours = Entrant(OURS, _PAPER | size | {"algo": algo, "device": "cuda"})
            others = {SB3: ours._replace(trainer=SB3, threads=1), "robopg on the processor": ours.but(device="cpu")}
            race = Race({OURS: ours, **others}, 1 if quick else 5)
            for other in others:
                rows[f"{algo.upper()}, GPU, {name}, beside {other}"] = race.row(
                    "rate", other, 5 if other == SB3 else None
                )
    return rows
