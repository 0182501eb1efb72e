"""Asking until answered, for the steps that may wait: connecting, enabling and disabling."""

from collections.abc import Callable

from robopg.clock import Clock

PATIENCE = 0.025
"""How long one attempt waits, s. A later answer still counts."""
_ATTEMPTS = 60
_LOOKS = 25


def retry(clock: Clock, ask: Callable[[], None], answered: Callable[[], bool]) -> bool:
    for _ in range(_ATTEMPTS):
        ask()
        for _ in range(_LOOKS):
            clock.sleep_until(clock.now() + PATIENCE / _LOOKS)
            if answered():
                return True
    return False
