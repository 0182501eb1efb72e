"""Episodes as a video, an animated picture, or a strip of frames."""

import io
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import av
import numpy as np
from matplotlib import get_data_path
from PIL import Image, ImageDraw, ImageFont

from robopg.errors import InputError
from robopg.meter import Meter
from robopg.report.drawing import INK
from robopg.report.rays import Tracer
from robopg.simulate.stage import Stage
from robopg.simulate.takes import Take
from robopg.simulate.viewer import PAUSE

_RATE = 25
_FRAME, _STILL, _STILLS, _GAP = (640, 480), (400, 400), 4, 8


def encoder_for(path: Path) -> Callable[[Stage, Meter], bytes]:
    encoders = {".mp4": _mp4, ".gif": partial(_animation, "gif"), ".webp": partial(_animation, "webp"), ".png": _strip}
    if path.suffix.lower() not in encoders:
        raise InputError(f"{path}: a video's name ends in .mp4, .gif or .webp, and that of a strip of frames in .png.")
    return encoders[path.suffix.lower()]  # type: ignore[return-value]


def _mp4(stage: Stage, meter: Meter) -> bytes:
    with av.open(file := io.BytesIO(), "w", "mp4") as container:
        stream = container.add_stream("h264", _RATE, width=_FRAME[0], height=_FRAME[1], pix_fmt="yuv420p")
        for frame in _frames(stage, meter):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(frame), "rgb24")))
        container.mux(stream.encode())
    return file.getvalue()


def _animation(kind: str, stage: Stage, meter: Meter) -> bytes:
    frames = _frames(stage, meter)
    next(frames).save(file := io.BytesIO(), kind, save_all=True, append_images=frames, duration=1000 // _RATE, loop=0)
    return file.getvalue()


def _strip(stage: Stage, meter: Meter) -> bytes:
    """A row for each episode, with equal stretches of motion from one frame to the next."""
    tracer, (across, down) = Tracer(stage, *_STILL), (side + _GAP for side in _STILL)
    sheet = Image.new("RGB", (_STILLS * across - _GAP, len(stage.takes) * down - _GAP), "white")
    for row, take in enumerate(stage.takes):
        moved = np.abs(np.diff(take.position, axis=0)).sum(axis=1).cumsum()
        ticks = [*np.searchsorted(moved, moved[-1] * np.arange(_STILLS - 1) / (_STILLS - 1)).tolist(), len(moved)]
        for column, tick in enumerate(ticks):
            sheet.paste(_shot(stage, tracer, take, tick), (column * across, row * down))
        meter((row + 1) / len(stage.takes))
    sheet.save(file := io.BytesIO(), "png", optimize=True)
    return file.getvalue()


def _frames(stage: Stage, meter: Meter) -> Iterator[Image.Image]:
    tracer = Tracer(stage, *_FRAME)
    for index, take in enumerate(stage.takes):
        last = len(take.position) - 1
        for tick in [*np.arange(0, last, 1 / (_RATE * stage.tick)).astype(int).tolist(), last]:
            frame = _shot(stage, tracer, take, tick, f"Episode {index + 1}, ")
            yield from [frame] * (round(PAUSE * _RATE) if tick == last else 1)
            meter((index + (tick + 1) / (last + 1)) / len(stage.takes))


def _shot(stage: Stage, tracer: Tracer, take: Take, tick: int, prefix: str = "") -> Image.Image:
    stage.pose(take, tick)
    image = Image.fromarray(tracer.picture())
    font = ImageFont.truetype(Path(get_data_path(), "fonts/ttf/DejaVuSans.ttf"), 16)
    text, pen = prefix + stage.caption(take, tick), ImageDraw.Draw(image, "RGBA")
    pen.rectangle((0, 0, image.width, 30), (255, 255, 255, 190))
    pen.text((10, 15), text, INK, font, "lm")
    return image
