"""The page of `inspect`."""

from pathlib import Path

from matplotlib.figure import Figure

from robopg.offline.inspecting import Inspection, LogAudit
from robopg.report.drawing import INK, ORANGE, RED, new_figure, picture
from robopg.report.html import Section, write_sections

_MOST_DRAWN, _MOST_JOINTS = 6, 16


def write_inspection(path: str | Path, result: Inspection) -> None:
    figures = {
        "Rows": f"{result.rows:,}",
        "Episodes": f"{result.episodes:,}",
        "Rate": "not known" if result.rate_hz is None else f"{result.rate_hz:.4g} Hz",
        "Lag": "not known" if result.lag_s is None else f"{1000 * result.lag_s:.0f} ms",
    }
    drawn = sorted(result.logs, key=lambda log: -len(log.findings))[:_MOST_DRAWN]
    notes = [f"Only the {_MOST_DRAWN} logs with the most findings are drawn."] * (len(drawn) < len(result.logs))
    write_sections(
        path, "Inspection", figures, notes, [_section(log, any(log is it for it in drawn)) for log in result.logs]
    )


def _section(log: LogAudit, drawn: bool) -> Section:
    text = f"{log.format}: {log.rows:,} rows over {log.duration_s:.1f} s. Units: {log.units}. {' '.join(log.notes)}"
    rows = [{"Finding": each.kind.replace("_", " "), "What": each.text} for each in log.findings]
    return Section(
        str(log.path), text + " Nothing wrong was found." * (not rows), picture(_chart, log) if drawn else None, rows
    )


def _chart(log: LogAudit) -> Figure:
    joints, lines = log.joints[:_MOST_JOINTS], log.sketch.lines
    figure = new_figure(1.4 + 0.6 * len(joints))
    panels = figure.subplots(len(joints) + 1, sharex=True)
    for index, (axes, joint) in enumerate(zip(panels, (*joints, None), strict=True)):
        for name, colour in [("command", ORANGE), ("position", INK)] if joint else [("step", INK)]:
            if name in lines:
                time, ends = lines[name]
                ends = ends[..., index] if joint else 1000 * ends[..., 0]
                axes.plot(time.repeat(2), ends.T.ravel(), color=colour, lw=0.7, label=name)
        for each in log.findings:
            for span in each.times if joint in (each.joints or (None,)) else ():
                shift = log.sketch.shifts[span.run]
                axes.axvspan(span.start + shift, span.end + shift, color=RED, alpha=0.2, lw=1)
        axes.set_ylabel(joint or "time step, ms", rotation=0, ha="right", va="center")
        axes.margins(x=0)
    axes.set_ylim(min(0, axes.get_ylim()[0]), 1.1 * axes.get_ylim()[1])
    axes.set_xlabel("s, with the runs end to end. Findings are shaded")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return figure
