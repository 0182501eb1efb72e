"""A stress test and its plot."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from robopg.files import check_writable

if TYPE_CHECKING:
    from robopg.simulate.stress import Stress


def stress(policy: str | Path, plot: str | Path = "stress.png", **settings: Any) -> "Stress":
    """Sweep each way in which an arm may differ past its training range. `settings` are those of `stress_test`."""
    from robopg.report.drawing import kind_of_plot, write_picture
    from robopg.report.stress import stress_chart
    from robopg.simulate.stress import stress_test

    kind_of_plot(plot := Path(plot))
    check_writable(plot)
    result = stress_test(policy, **settings)
    write_picture(plot, stress_chart, result)
    return result
