"""Offline evaluation. It prints JSON, and leaves its plots in .benchmarks/offline."""

import argparse
import json
import shutil
from pathlib import Path

from benchmarks.offline.emulated import identified, loop
from benchmarks.offline.keeping import KEPT
from benchmarks.offline.ranking import ranking
from benchmarks.offline.real import real


def main() -> None:
    parser, names = argparse.ArgumentParser(description=__doc__), ["real", "emulated", "ranking", "loop"]
    parser.add_argument("--only", nargs="+", choices=names, default=names, help="run these parts alone")
    parser.add_argument("--logs", type=Path, help="the folder with the real recordings, for part real")
    parser.add_argument("--reuse", action="store_true", help="keep what an earlier command finished")
    flags = parser.parse_args()
    if "real" in flags.only and flags.logs is None:
        parser.error("part real needs --logs: docs/benchmarks.md says what goes there")
    if not flags.reuse:
        shutil.rmtree(KEPT, ignore_errors=True)
    parts = {"real": lambda: real(flags.logs), "emulated": identified, "ranking": ranking, "loop": loop}
    print(json.dumps({name: parts[name]() for name in flags.only}, indent=2))


if __name__ == "__main__":
    main()
