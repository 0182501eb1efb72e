"""replay, fit and rank."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from robopg.cli.log_options import Logs, reads_logs
from robopg.cli.output import ArmName, Json, Seed, show
from robopg.cli.pages import Report, report_writer
from robopg.cli.progress import progress_bar
from robopg.cli.sweeping import Insecure
from robopg.errors import InputError, RobopgError

if TYPE_CHECKING:
    from robopg.logs import LogMapping

_MOST_TOLD = 20


@reads_logs
def replay(
    logs: Logs,
    mapping: "LogMapping",
    policy: Annotated[Path | None, Option(metavar="FILE", help="Without one, only simulate.")] = None,
    arm: Annotated[
        str | None, Option("--arm", metavar="ARM", help="The logged arm; by default a drive's, or the policy's.")
    ] = None,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Run a policy on logged states, and the logged commands on a simulator."""
    from robopg import offline

    write = report_writer(report)
    result: offline.Replay | offline.Resimulation
    with progress_bar("Replaying") as progress:
        if policy:
            result = offline.replay(logs, policy, arm=arm, mapping=mapping, progress=progress)
        elif arm:
            result = offline.resimulate(logs, arm, mapping, progress=progress)
        else:
            raise InputError("Give a --policy to run on the logged states, or an --arm to simulate, or both.")
    _show(result.model_dump(), as_json)
    write(result)


@reads_logs
def fit(
    logs: Logs,
    mapping: "LogMapping",
    arm: ArmName,
    out: Annotated[Path, Option(metavar="FILE", help="The new arm file.")],
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Fit an arm's delay, gains, friction and load to logs."""
    from robopg.offline import fit

    write = report_writer(report)
    with progress_bar("Fitting") as progress:
        result = fit(logs, arm, out, mapping=mapping, progress=progress)
    lines = [
        f"{it.name} = {it.value:.4g}{it.unit and ' '}{it.unit}, {it.interval[0]:.4g} to {it.interval[1]:.4g}"
        for it in result.parameters
    ]
    readable = {} if as_json else {"parameters": lines, "undetermined": ", ".join(result.undetermined) or None}
    _show(result.model_dump() | readable | {"out": out}, as_json)
    write(result)


@reads_logs
def rank(
    policies: Annotated[list[Path], Argument(metavar="POLICY...")],
    logs: Annotated[list[Path], Option(metavar="LOG", help="A log of any format, or a folder. May be repeated.")],
    mapping: "LogMapping",
    arm: ArmName,
    threshold: Annotated[float | None, Option(help="Exit 1 unless every policy surely succeeds this often.")] = None,
    episodes: Annotated[int, Option(help="The most starts and goals to use.")] = 128,
    seed: Seed = 0,
    cluster: Annotated[str | None, Option(metavar="ADDR", help="A Dask scheduler to run the policies on.")] = None,
    insecure: Insecure = False,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Predict what each policy would do on the logged arm."""
    from robopg.offline import rank

    write = report_writer(report)
    with progress_bar("Ranking") as progress:
        settings = {
            "threshold": threshold,
            "episodes": episodes,
            "seed": seed,
            "cluster": cluster,
            "insecure": insecure,
        }
        result = rank(policies, logs, arm, mapping=mapping, progress=progress, **settings)  # type: ignore[arg-type]
    lines = [
        f"{it.policy}: success {it.success_rate:.0%} ({it.success_interval[0]:.0%} to {it.success_interval[1]:.0%}), "
        f"return {it.mean_return:.1f} ({it.return_interval[0]:.1f} to {it.return_interval[1]:.1f}), "
        f"stopped by the driver {it.fault_rate:.0%}"
        for it in result.ranking
    ]
    _show(result.model_dump() | ({} if as_json else {"ranking": lines}), as_json)
    write(result)
    if failed := [it.policy for it in result.ranking if it.passes is False]:
        raise RobopgError(f"Not surely at {threshold:.0%} success or more: {', '.join(failed)}.")


def _show(result: dict[str, Any], as_json: bool) -> None:
    show(result if as_json else _in_words(result), as_json)


def _in_words(result: dict[str, Any]) -> dict[str, Any]:
    words: dict[str, Any] = {}
    for name, value in result.items():
        if name == "simulation" and value:
            own = [note for note in value["notes"] if note not in result["notes"]]
            words |= {f"simulation {key}": each for key, each in _in_words(value | {"notes": own}).items()}
        elif name in ("parted", "set_aside"):
            form = "{names} from {start:.2f} to {end:.2f} s in {log}, run {run}"
            words[name] = [form.format(names=", ".join(each["joints"]), **each) for each in value[:_MOST_TOLD]]
            words[name] += [f"and {len(value) - _MOST_TOLD} more"] * (len(value) > _MOST_TOLD)
        elif name == "rms_by_joint":
            words[name] = ", ".join(f"{joint} {error:.2g}" for joint, error in value.items())
        elif "interval" in name:
            words[name] = "{:.4g} to {:.4g}".format(*value)
        else:
            words[name] = list(value) if isinstance(value, tuple) else value
    return words
