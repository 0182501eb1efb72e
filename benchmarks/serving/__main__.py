"""Time the policy server beside MLServer running the same control step: round trips, fleets, start-up and memory."""

import tempfile
from functools import cache
from pathlib import Path

from benchmarks.results import main_of_parts
from benchmarks.serving import extras, fleet, footprint, round_trips
from benchmarks.serving.cases import DEFAULT, sizes, trained

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        cases = cache(lambda: trained(Path(scratch), sizes(Path(scratch))))
        parts = {
            "round-trips": lambda quick: round_trips.measure(cases(), quick),
            "fleet": lambda quick: fleet.measure(cases()[DEFAULT], quick),
            "footprint": lambda quick: footprint.measure(cases()[DEFAULT], quick),
            "extras": lambda quick: extras.measure(cases()[DEFAULT], Path(scratch), quick),
        }
        main_of_parts(parts, __doc__)
