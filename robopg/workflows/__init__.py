"""What strings the stages together."""

from robopg.workflows.comparing import Comparison, compare
from robopg.workflows.demonstration import Demo, demo

__all__ = ["Comparison", "Demo", "compare", "demo"]
