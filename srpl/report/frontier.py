"""Final performance against cost, for any set of runs: a panel for each task."""

import math
from itertools import groupby
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from srpl.report.curves import add_legend, describe_runs, line_styles, with_runs
from srpl.report.metrics import HEADINGS, metrics_of
from srpl.report.results import Cell, Results
from srpl.report.statistics import Difference, Sample
from srpl.report.style import new_figure, save

COLUMNS = ["env", "method", "metric", "mean", "low_95", "high_95", "seeds"]
MARKERS = {"-": "o", ":": "o", "--": "s", "-.": "D"}  # by the series' line in its curves


def write(results: Results) -> None:
    by_task = groupby(results.cells, lambda cell: cell.series.env)
    tasks, left_out = with_runs({env: list(cells) for env, cells in by_task})
    figure, lines, records = new_figure(2, len(tasks)), line_styles(results), []
    styles = {name: _point_style(**line) for name, line in lines.items()}
    (panels,) = figure.subplots(1, len(tasks), squeeze=False)
    for axes, (env, cells) in zip(panels, tasks.items(), strict=True):
        performance, cost = metrics_of(env)
        axes.set(xlabel=HEADINGS[cost], ylabel=HEADINGS[performance])
        axes.set_title(env, parse_math=False)
        for cell in (cell for cell in cells if cell.runs):
            records += _draw_series(axes, cell, styles[cell.series.name])
    add_legend(figure, results, styles)
    note = (
        f"{describe_runs(results, left_out)} Up and to the left is better. Small dots are seeds, "
        "and large ones their means, with 95% intervals."
    )
    save(figure, results, pd.DataFrame(records, columns=COLUMNS), note)


def _point_style(color: str, linestyle: str) -> dict[str, Any]:
    """A baseline, dotted in the curves, is hollow here."""
    face = "white" if linestyle == ":" else color
    return {"color": color, "marker": MARKERS[linestyle], "markerfacecolor": face, "linestyle": ""}


def _draw_series(axes: Axes, cell: Cell, style: dict[str, Any]) -> list[list[Any]]:
    performance, cost = metrics = metrics_of(cell.series.env)
    means, bounds = {}, {}
    for metric in metrics:
        values = cell.final(metric)
        means[metric], bounds[metric] = values.mean(), (math.nan, math.nan)
        if len(values) > 1:
            bounds[metric] = Difference.from_zero(Sample.of(values)).interval()
    bar = {"color": style["color"], "linewidth": 1, "alpha": 0.7}
    axes.plot(bounds[cost], [means[performance]] * 2, **bar)
    axes.plot([means[cost]] * 2, bounds[performance], **bar)
    axes.plot(cell.final(cost), cell.final(performance), markersize=3, alpha=0.6, **style)
    axes.plot(means[cost], means[performance], markersize=8, zorder=3, **style)
    about = cell.series.env, cell.series.name
    return [[*about, metric, means[metric], *bounds[metric], len(cell.runs)] for metric in metrics]
