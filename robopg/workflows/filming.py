"""An evaluation and its video."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from robopg.files import check_writable, write_file
from robopg.meter import Meter, unmetered

if TYPE_CHECKING:
    from robopg.simulate import Score


def film(
    policy: str | Path, out: str | Path, *, shown: int | None = None, meter: Meter = unmetered, **settings: Any
) -> "Score":
    """Score a policy, and film its first episodes: .mp4, .gif, .webp, or .png for a strip of frames.

    `settings` are those of `evaluate`.
    """
    from robopg.report.video import encoder_for
    from robopg.simulate.stage import Stage
    from robopg.simulate.takes import SHOWN, taken

    encode = encoder_for(out := Path(out))
    check_writable(out)
    usual = 1 if out.suffix.lower() == ".png" else SHOWN
    takes = taken(policy, usual if shown is None else shown, **settings)
    write_file(out, encode(Stage(takes), meter))
    return takes.score
