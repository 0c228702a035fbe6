"""The forest plot: each of our gains beside the published one."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from srpl.report.effect_verdicts import ALL, MEASURES, Gain
from srpl.report.results import Results
from srpl.report.style import COLOURS, save_pictures

ROW_HEIGHT = 0.205  # inches
STUDIES = {"Published": (COLOURS[4], -0.2), "Ours": (COLOURS[0], 0.2)}  # colour, and shift in a row
FAINT = "0.45"


def draw_forest(results: Results, gains: list[Gain]) -> None:
    save_pictures(forest(gains), results, caption(gains))


def caption(gains: list[Gain]) -> str:
    return (
        "Each row is a task and a safe-RL algorithm, and bars are 95% intervals. A pair's two "
        "gains are divided by one sd: that of its four groups of runs, or else the paper's."
        + " * The verdict depends on a guessed setting."
        * any(gain.depends_on for gain in gains)
    )


def forest(gains: list[Gain], narrow: bool = False) -> Figure:
    """A narrow one, for phones, has one panel above the other."""
    height = ROW_HEIGHT * len(gains) / len(MEASURES) + 0.7
    figure = Figure((4.6, 2 * height + 0.5) if narrow else (10, height + 0.9), layout="constrained")
    panels = figure.subplots(*(2, 1) if narrow else (1, 2), sharex=True, sharey=True)
    for axes, measure in zip(panels, MEASURES, strict=True):
        _draw_panel(axes, [gain for gain in gains if gain.measure == measure])
        axes.set_title(measure.capitalize(), loc="left")
        axes.tick_params(labelbottom=True)
    handles = [Line2D([], [], color=c, marker="o", label=name) for name, (c, _) in STUDIES.items()]
    panels[0 if narrow else -1].legend(
        handles=handles,
        ncols=2,
        loc="lower right",
        bbox_to_anchor=(1.3, 1 + 0.05 * narrow),  # clear of the title
        borderaxespad=0,
        borderpad=0.2,
        handlelength=1.2,
        columnspacing=0.8,
    )
    return figure


def _draw_panel(axes: Axes, gains: list[Gain]) -> None:
    for row, gain in enumerate(gains):
        given, pooled = gain.verdict.given, gain.env == ALL
        shown = gain.published, gain.difference if given else None
        for (colour, shift), found in zip(STUDIES.values(), shown, strict=True):
            if found:
                style: dict[str, Any] = {"color": colour, "alpha": 1 if given else 0.35}
                scaled = found.times(1 / gain.sd)
                axes.plot(scaled.interval(), [row + shift] * 2, linewidth=1.3 + pooled, **style)
                marker = "D" if pooled else "o"
                axes.plot(scaled.estimate, row + shift, marker, markersize=3.5 + pooled, **style)
        axes.text(
            1.02,
            row,
            gain.verdict.name + "*" * bool(gain.depends_on),
            transform=axes.get_yaxis_transform(),
            va="center",
            fontsize=8.5,
            color="black" if given else FAINT,
            fontweight="bold" if pooled else "normal",
        )
        if pooled:
            axes.axhspan(row - 0.5, row + 0.5, color="0.93", zorder=0)
        elif gain.env != gains[row - 1].env:
            axes.axhline(row - 0.5, color="0.8", linewidth=0.6)
    axes.set_yticks(range(len(gains)), [gain.name for gain in gains])
    for label, gain in zip(axes.get_yticklabels(), gains, strict=False):
        weight = "bold" if gain.env == ALL else "normal"
        label.set(color="black" if gain.verdict.given else FAINT, fontweight=weight)
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set(ylim=(len(gains) - 0.5, -0.5), xlabel="Gain from SRPL, in sds")
    axes.tick_params(left=False)
    axes.spines["left"].set_visible(False)
    axes.grid(False, axis="y")
