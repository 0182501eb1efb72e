"""What strings the stages together."""

from robopg.workflows.demonstration import Demo, demo

__all__ = ["Demo", "demo"]
