"""A process's memory, as Linux counts it."""

from pathlib import Path


def resident(process: int | str, entry: str = "VmRSS") -> float:
    """In MB of a million bytes. `VmHWM` is the most that it has ever been."""
    status = dict(line.split(":", 1) for line in Path(f"/proc/{process}/status").read_text().splitlines())
    return round(int(status[entry].split()[0]) * 1024 / 1e6, 1)
