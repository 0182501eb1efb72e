"""Whether each column of the environment's observation is what the contract says, and if not, what it is."""

from collections.abc import Iterator

import numpy as np

from robopg.adopting.mapping import Column, labels_of
from robopg.adopting.network import evaluated
from robopg.adopting.trials import Trials
from robopg.arrays import Floats
from robopg.bringup.rigid import rms
from robopg.policy.building import Graph

_ROUNDING, _STUCK = 1e-4, 4
_BIAS, _NOISE = 0.02, 0.1
"""Shares of a column's standard deviation. Noise covers a position from before MuJoCo's last substep, too."""


def observation_problems(trials: Trials) -> Iterator[str]:
    mapping, graph = trials.mapping, Graph()
    suspects, theirs = np.array(trials.ours), np.array(trials.theirs)
    mapping.observed(graph)
    ours = evaluated(graph, suspects[:, : mapping.spec.observation_size], len(mapping.columns))
    labels = labels_of(trials.spec)
    for index, (column, own, its) in enumerate(zip(mapping.columns, ours.T, theirs.T, strict=True)):
        if not _agrees(own, its):
            name = "a constant" if column.source is None else labels[column.source]
            yield f"Observation {index}, {name}: {_cause(column, own, its, suspects, labels)}"


def _agrees(own: Floats, its: Floats) -> bool:
    if rms(own - its) <= _ROUNDING * (1 + np.abs(its).max()):
        return True
    if not (own.std() and its.std()):
        return False
    slope, scatter = _line(own, its)
    ends = [rows for it in (own, its) for end in (it.min(), it.max()) if (rows := it == end).sum() > _STUCK]
    clipped = any(abs((own - its)[rows].mean()) > _NOISE * its.std() for rows in ends)
    return max(abs(slope - 1), abs((own - its).mean()) / its.std()) <= _BIAS and scatter <= _NOISE and not clipped


def _line(cause: Floats, effect: Floats) -> tuple[float, float]:
    """The slope, and what the line leaves unexplained as a share of the effect's spread."""
    cause, effect = cause - cause.mean(), effect - effect.mean()
    slope = float(cause @ effect / (cause @ cause)) if rms(cause) > 1e-9 else 0.0
    return slope, rms(effect - slope * cause) / rms(effect)


def _cause(column: Column, own: Floats, its: Floats, suspects: Floats, labels: list[str]) -> str:
    if its.std() <= 1e-9:
        return f"the environment's is always {its[0]:.6g}, and ours about {own.mean():.6g}."
    if column.source is not None and _agrees(own.clip(its.min(), its.max()), its):
        return f"clip. The environment's stays within [{its.min():.6g}, {its.max():.6g}]."
    if (
        column.entry.clip
        and (inside := (own > own.min()) & (own < own.max())).any()
        and _agrees(own[inside], its[inside])
    ):
        return f"clip. The environment's goes from {its.min():.6g} to {its.max():.6g}."
    shapes = {None: suspects, "sin": np.sin(suspects), "cos": np.cos(suspects)}
    fits = {(name, it): _line(values[:, it], its) for name, values in shapes.items() for it in range(len(labels))}
    # Of those that fit about equally well, the one that is most like the contract's.
    unlike = {key: (key[0] != column.entry.function) + (key[1] != column.source) for key in fits}
    best = min(fits, key=lambda key: max(fits[key][1], _ROUNDING) * 2 ** unlike[key])
    (function, source), (scale, scatter) = best, fits[best]
    if scatter <= _NOISE and function:
        return f"the environment's is {scale:.3g} times the {function} of {labels[source]}."
    if scatter <= _NOISE:
        offset = round(suspects[:, source].mean() - its.mean() / scale, 4) + 0.0
        found = f"The environment's is {labels[source]} with offset = {offset:g} and scale = {scale:.4g}."
        return f"{_kind(column, source, scale, labels)}. {found}"
    if column.source is not None and labels[column.source].endswith("]"):
        stem = _term(labels[column.source])
        parts = np.column_stack([suspects[:, [_term(label) == stem for label in labels]], np.ones(len(its))])
        if rms(parts @ np.linalg.lstsq(parts, its)[0] - its) <= _NOISE * its.std():
            return f"frame. The environment's is a mix of {stem}'s values, as in a frame that is turned."
    return f"it differs by {rms(own - its):.3g}, and no term explains that. Switch off any noise in the environment."


def _kind(column: Column, source: int, scale: float, labels: list[str]) -> str:
    is_point = labels[source].endswith("]")
    if source != column.source:
        same_term = column.source is not None and _term(labels[column.source]) == _term(labels[source])
        return ("order, or frame" if is_point else "order") if same_term else "another term"
    if scale * column.scale < 0:
        return "sign"
    if abs(scale - column.scale) > _BIAS * abs(scale):
        return "scale"
    return "offset, or frame" if is_point else "offset"


def _term(label: str) -> str:
    return label.partition(" of ")[0].partition("[")[0]
