"""Episodes in MuJoCo's viewer, in real time."""

import sys
import threading
import time
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from robopg.control.task import length
from robopg.errors import InputError
from robopg.simulate.evaluation import Score
from robopg.simulate.stage import Stage
from robopg.simulate.takes import SHOWN, taken

PAUSE = 0.8
"""At each episode's end, s."""


def view(policy: str | Path, *, shown: int | None = None, **settings: Any) -> Score:
    """Score a policy, and play its first episodes once, or until the window is closed. `settings` are `evaluate`'s."""
    _check_display()
    import mujoco.viewer

    takes = taken(policy, SHOWN if shown is None else shown, **settings)
    stage, before = Stage(takes), set(threading.enumerate())
    try:
        window = mujoco.viewer.launch_passive(stage.model, stage.data, show_left_ui=False, show_right_ui=False)
    except RuntimeError as error:  # on macOS, without mjpython
        raise InputError(f"{error}: mjpython -m robopg eval ... --view") from error
    its_own = set(threading.enumerate()) - before
    try:
        with window:
            _play(stage, window)
    finally:  # leaving Python while it still draws would crash
        for thread in its_own:
            thread.join()
    return takes.score


def _play(stage: Stage, window: Any) -> None:
    x, y, z = stage.axes[2]
    with window.lock():
        window.cam.lookat, window.cam.distance = stage.middle, length(stage.eye - stage.middle)
        window.cam.azimuth, window.cam.elevation = np.degrees([np.arctan2(y, x), np.arcsin(z)])
    for number, take in enumerate(stage.takes, 1):
        started, ticks = time.monotonic(), len(take.position)
        while window.is_running() and (now := time.monotonic() - started) < ticks * stage.tick + PAUSE:
            with window.lock():
                stage.pose(take, tick := min(int(now / stage.tick), ticks - 1))
            window.set_texts((None, None, f"Episode {number}, {stage.caption(take, tick)}", None))
            window.sync(state_only=True)
            time.sleep(1 / 60)


def _check_display() -> None:
    """With no display the viewer would wait for ever, and with no OpenGL end the process."""
    if sys.platform == "darwin":  # where only mjpython may open windows
        return
    with warnings.catch_warnings(), suppress(ImportError):  # GLFW's own library may not load
        warnings.simplefilter("ignore")
        import glfw

        if glfw.init():
            glfw.window_hint(glfw.VISIBLE, False)
            window = glfw.create_window(64, 64, "", None, None)
            glfw.terminate()
            if window:
                return
    raise InputError("--view needs a display with OpenGL, and no window opens here. --video FILE needs neither.")
