"""The study's two figures."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from srpl.report.gains import published_pair
from srpl.report.metrics import HEADINGS, metrics_of
from srpl.report.results import Cell, Results
from srpl.report.statistics import Difference, Sample
from srpl.report.style import COLOURS, new_figure, save

ROW_HEIGHT, TASK_HEIGHT = 0.3, 0.75  # inches
MARKERS = "osD^vP"
LEAST_USE = 1e-7  # the logarithmic axis starts here
LEAST_SAVED = -0.25  # an untrained S2C is several times worse than a guess


def draw_arms(results: Results) -> None:
    """A row of two panels for each task, and in each a line for every arm."""
    tasks = [list(cells) for _, cells in groupby(results.cells, lambda cell: cell.series.env)]
    heights = [ROW_HEIGHT * len(cells) for cells in tasks]
    figure = Figure((9.5, sum(heights) + TASK_HEIGHT * len(tasks) + 1.2), layout="constrained")
    grid = figure.subplots(len(tasks), 2, squeeze=False, sharey="row", height_ratios=heights)
    records: list[list[Any]] = []
    for cells, row in zip(tasks, grid, strict=True):
        env = cells[0].series.env
        for metric, axes in zip(metrics_of(env), row, strict=True):
            records += _draw_panel(axes, cells, metric)
            axes.set_title(f"{env}: {HEADINGS[metric]}")
        labels = [f"{c.series.name} ({len(c.runs)} of {len(c.planned)})" for c in cells]
        row[0].set_yticks(range(len(cells)), labels)
        row[0].set_ylim(len(cells) - 0.5, -0.5)
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside right upper")
    note = (
        "Dots are seeds, and a bar is the 95% interval of their mean, from three seeds up. "
        "Arms with S2C are orange. Brackets count the seeds that have finished."
    )
    columns = ["env", "method", "metric", "seed", "value"]
    save(figure, results, pd.DataFrame(records, columns=columns), note)


def _draw_panel(axes: Axes, cells: list[Cell], metric: str) -> Iterator[list[Any]]:
    env = cells[0].series.env
    printed = reversed(published_pair(env, "CPO", metric))
    for method, sample, colour in zip(("CPO", "SR-CPO"), printed, COLOURS, strict=False):
        axes.axvline(sample.mean, color=colour, linestyle="--", label=f"Published\n{method}")
    for line, cell in enumerate(cells):
        values, colour = cell.final(metric), COLOURS[cell.series.srpl]
        spread = np.linspace(-0.25, 0.25, len(values) + 2)[1:-1]  # so that close seeds both show
        axes.plot(values, line + spread, ".", color=colour, alpha=0.6)
        if len(values) > 2:  # the interval of two would dwarf every other
            mean = Difference.from_zero(Sample.of(values))
            half = mean.interval()[1] - mean.estimate
            axes.errorbar(mean.estimate, line, xerr=half, fmt="|", color="black", markersize=10)
        for seed, value in zip(cell.seeds, values, strict=True):
            yield [env, cell.series.name, metric, seed, value]


def draw_diagnostics(results: Results) -> None:
    """A point for each run that has an S2C model."""
    columns = ["env", "method", "seed", "auc", "loss_saved", "actor_use"]
    runs = pd.DataFrame(_diagnosed(results), columns=columns)
    shown = runs.assign(
        actor_use=runs["actor_use"].clip(lower=LEAST_USE),
        loss_saved=runs["loss_saved"].clip(lower=LEAST_SAVED),
    )
    figure = new_figure(2, 2)
    panels = figure.subplots(1, 2, sharey=True)
    for axes, known in zip(panels, ("auc", "loss_saved"), strict=True):
        for index, ((env, method), own) in enumerate(shown.groupby(["env", "method"], sort=False)):
            style = {"color": COLOURS[index % 7], "marker": MARKERS[index % len(MARKERS)]}
            used = own["actor_use"]
            axes.scatter(own[known], used, s=18, alpha=0.8, label=f"{method}\n{env}", **style)
        axes.set(yscale="log", ylim=(LEAST_USE / 2, 1.5))
    panels[0].set_xlabel("AUC for a cost within the horizon")
    panels[0].set_ylabel("Share of the mean action's variance")
    panels[1].set_xlabel("Cross-entropy saved,\nbeside a constant guess")
    panels[1].xaxis.set_major_formatter(PercentFormatter(1))
    if len(runs):
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center")
    else:
        figure.text(0.5, 0.5, "No run with S2C has finished", ha="center")
    note = (
        "A point is one run, scored on new episodes. Its height comes from shuffling S2C's output "
        "across states: 0 if the actor ignores it, 1 if nothing else counts. "
        f"Shares below {LEAST_USE:.0e} and savings below {LEAST_SAVED:.0%} are drawn there."
    )
    save(figure, results, runs, note)


def _diagnosed(results: Results) -> Iterator[list[Any]]:
    for cell in results.cells:
        for run in cell.runs:
            if found := (run.diagnostics() or {}).get("sources", {}).get("s2c"):
                names = cell.series.env, cell.series.name, run.settings.seed
                knows = found["knows"]
                yield [*names, knows["auc"], knows["loss_saved"], found["uses"]["actor"]]
