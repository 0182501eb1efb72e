"""What strings the stages together."""

from robopg.workflows.comparing import Comparison, compare
from robopg.workflows.demonstration import Demo, demo
from robopg.workflows.filming import film
from robopg.workflows.stressing import stress
from robopg.workflows.sweeping import Sweep, sweep

__all__ = ["Comparison", "Demo", "Sweep", "compare", "demo", "film", "stress", "sweep"]
