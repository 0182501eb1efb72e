"""Python's own settings, for a thread that must be on time."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def responsive_interpreter() -> Iterator[None]:
    """By default another thread may keep Python's lock for 5 ms, and a full garbage collection takes longer still."""
    interval = sys.getswitchinterval()
    sys.setswitchinterval(2e-4)
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()
        sys.setswitchinterval(interval)
