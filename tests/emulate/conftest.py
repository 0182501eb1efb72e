import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from robopg.emulate import emulate


@pytest.fixture
def running(tmp_path):
    """Runs an emulator on a pty for the length of a `with`, which gives its link and its verdict's future."""

    @contextmanager
    def run(arm, **options):
        link, ready, stop = tmp_path / "arm", threading.Event(), threading.Event()
        with ThreadPoolExecutor(1) as pool:
            verdict = pool.submit(emulate, arm, link, ready=ready.set, stop=stop, **options)
            verdict.add_done_callback(lambda _: ready.set())
            try:
                ready.wait()
                if verdict.done():
                    verdict.result()
                yield str(link), verdict
            finally:
                stop.set()

    return run
