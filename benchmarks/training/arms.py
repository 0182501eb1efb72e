"""Seconds from the command to a validation of 128 episodes with 95% success, or to the last step if there is none."""

from benchmarks.results import Row
from benchmarks.training.race import OURS, SB3, SBX, Entrant, Race


def rows(quick: bool) -> dict[str, Row]:
    found, runs = {}, 1 if quick else 5
    threads = {peer: Entrant(peer, {}).on_its_best_threads(12_000).threads for peer in (SBX, SB3)}
    for arm in ("openarm",) if quick else ("openarm", "fr3"):
        peers = {peer: Entrant(peer, {"arm": arm}, count) for peer, count in threads.items()}
        race = Race({OURS: Entrant(OURS, {"arm": arm}), **peers}, runs, success=0.95)
        best, name = race.best("seconds", [*peers]), f"{arm}, to 95%"
        for peer in peers:
            arrived = " and ".join(f"{sum(race.figures(trainer, 'reached'))}" for trainer in (OURS, peer))
            row = race.row("seconds", peer, 3 if peer == best else None)
            row = row._replace(peer_name=f"{peer}; {arrived} of {runs} got there")
            found[name if peer == best else f"{name}, the slower peer"] = row
        found |= {f"{name}, {part}": race.row(part, best) for part in ("start-up", "compilation")}
    return found
