"""adopt."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from robopg.cli.output import Json, say, show


def adopt(
    model: Annotated[Path, Argument(metavar="MODEL", help="An ONNX file, or the folder of a run of train --env.")],
    contract: Annotated[Path, Option(metavar="FILE", help="What the model takes and gives, in TOML.")],
    out: Annotated[Path, Option(metavar="FILE", help="The policy file to write.")],
    env: Annotated[str | None, Option(metavar="MODULE:ID", help="The simulation that it was trained in.")] = None,
    unchecked: Annotated[bool, Option("--unchecked", help="Take the contract on trust, with no --env.")] = False,
    as_json: Json = False,
) -> None:
    """Make a policy file of a model that was trained elsewhere, and check its contract against its environment."""
    from robopg.adopting import MismatchError, adopt

    try:
        adoption = adopt(model, contract, out, env=env, unchecked=unchecked)
    except MismatchError as error:
        show({"ok": False, "problems": error.problems} if as_json else {"problem": error.problems}, as_json)
        say("The contract does not fit the environment, so nothing was written.")
        raise Exit(1) from error
    show(({"ok": True} if as_json else {}) | asdict(adoption), as_json)
