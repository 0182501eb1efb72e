"""What `rank` predicts from one drive's log, against what every candidate then does through the emulator."""

import shutil
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from scipy.stats import spearmanr

from benchmarks.offline.candidates import candidates
from benchmarks.offline.hidden import ARM, Hidden
from benchmarks.offline.keeping import KEPT, kept
from robopg.arrays import Floats
from robopg.control.goals import Goals
from robopg.offline import rank, replay
from robopg.offline.attempts import episodes_of
from robopg.offline.evidence import of_arm
from robopg.offline.trials import Trials, outcomes
from robopg.report.drawing import BLUE, MUTED, ORANGE, new_figure, write_picture
from robopg.simulate.traits import declared_traits

HIDDEN = {
    "late": Hidden(delay=0.09, gains=1.1, lost=0.01, cables=0.002),
    "stiff and later": Hidden(delay=0.115, gains=1.5, damping=0.2, lost=0.005, cables=0.003),
    "soft": Hidden(delay=0.06, gains=0.4, damping=0.1, noise=1.5, off_centre=(0.004, -0.004, 0)),
    "sticky": Hidden(delay=0.04, friction=12, creep=3e-4, damping=0.5, noise=2, off_centre=(0.01, 0.01, -0.01)),
    "loaded": Hidden(delay=0.075, payload=0.22, gains=0.8, damping=0.3, lost=0.005, cables=0.003),
}
"""Far from the arm file, since on nearer ones every candidate does about equally well."""
GOALS = Goals(ARM, ARM.goal_box).sample(64, np.random.default_rng(2027))[0]


def mmrv(predicted: Floats, true: Floats) -> float:
    """SIMPLER's mean maximum rank violation: for each policy, the largest true gap to one misordered with it."""
    wrong = (predicted[:, None] < predicted) != (true[:, None] < true)
    return float((wrong * abs(true[:, None] - true)).max(axis=1).mean())


def truth(arm: str, name: str) -> float:
    def work() -> Any:
        with TemporaryDirectory() as scratch:
            return HIDDEN[arm].driven(KEPT / name / "policy.onnx", GOALS, Path(scratch), seed=1000)

    return float(np.mean(kept(f"true-{arm}-{name}", work)["reached"]))


def logged(arm: str) -> Path:
    """A drive of the first candidate, apart from the one that gives its true result. There is no excitation."""
    logs = KEPT / f"logs-{arm}"

    def work() -> Any:
        shutil.rmtree(logs, ignore_errors=True)
        return HIDDEN[arm].driven(KEPT / "sac/policy.onnx", GOALS, logs, seed=0)

    kept(f"logged-{arm}", work)
    return logs


def predictions(arm: str, policies: list[Path]) -> dict[str, Any]:
    logs = logged(arm)
    ranking = rank(policies, logs, "openarm")
    by_policy = {each.policy: each for each in ranking.ranking}
    starts, goals, _ = episodes_of(of_arm(logs, None, ARM), ARM, len(GOALS), seed=0)
    declared = Trials(
        ARM, declared_traits(ARM)._make(np.repeat(part, 4, axis=0) for part in declared_traits(ARM)), starts, goals, 0
    )
    return {
        "success": [by_policy[str(policy)].success_rate for policy in policies],
        "interval": [by_policy[str(policy)].success_interval for policy in policies],
        "nominal": [outcomes(policy.read_bytes(), declared).success.mean() for policy in policies],
        "action_error": [replay(logs, policy).rms_action_error for policy in policies],
        "heldout_rms": [ranking.heldout_rms_before, ranking.heldout_rms_after],
        "fit_too_poor": ranking.fit_too_poor,
    }


def judged(found: dict[str, Any], true: Floats) -> dict[str, Any]:
    low, high = np.transpose(found["interval"])
    orders = {
        "fitted": found["success"],
        "nominal": found["nominal"],
        "action_error": np.negative(found["action_error"]),
    }
    return {
        "spearman": {name: spearmanr(values, true).statistic for name, values in orders.items()},
        "mmrv": {name: mmrv(np.array(values), true) for name, values in orders.items()},
        "covered": np.mean((low <= true) & (true <= high)),
        "width": np.mean(high - low),
        "true": true.tolist(),
        **found,
    }


def ranking() -> dict[str, Any]:
    policies = candidates()
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        true = np.reshape(list(pool.map(truth, *zip(*product(HIDDEN, policies), strict=True))), (len(HIDDEN), -1))
    files = [path for path, _ in policies.values()]
    arms = {
        arm: judged(kept(f"predicted-{arm}", partial(predictions, arm, files)), own)
        for arm, own in zip(HIDDEN, true, strict=True)
    }
    write_picture(KEPT / "ranking.png", _chart, arms)
    return {"on_the_declared_arm": {name: success for name, (_, success) in policies.items()}, "arms": arms}


def _chart(arms: dict[str, Any]) -> Figure:
    figure = new_figure(2.7)
    for axes, (name, arm) in zip(figure.subplots(1, len(arms), sharey=True), arms.items(), strict=True):
        axes.plot([0, 1], [0, 1], color=MUTED, lw=0.8)
        axes.plot(
            arm["true"], arm["nominal"], "x", color=ORANGE, ms=4, label="the declared arm's simulator", clip_on=False
        )
        reach = abs(np.transpose(arm["interval"]) - arm["success"])
        axes.errorbar(
            arm["true"],
            arm["success"],
            reach,
            fmt="o",
            color=BLUE,
            ms=3.5,
            lw=1,
            label="rank, with its 90% interval",
            clip_on=False,
        )
        axes.set(title=name, xlim=(0, 1), ylim=(0, 1), xticks=[0, 0.5, 1])
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    figure.axes[0].set_ylabel("predicted")
    figure.axes[len(arms) // 2].set_xlabel("success through the emulator")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure
