"""Figures of learning curves: a column per panel, a row per quantity."""

import textwrap
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter, NullLocator

from srpl.report.metrics import logs_each_episode, metrics_of
from srpl.report.results import Cell, Results
from srpl.report.style import COLOURS, new_figure, save

MAX_POINTS, MAX_NAMED, MAX_LEGEND = 100, 8, 48
LOG_X_EPOCHS = 10  # shorter runs get a linear axis
DASHES = ("-", "--", "-.")  # for when the colours run out
Panels = dict[str, list[Cell]]  # by title
Styles = dict[str, dict[str, Any]]


class Quantity(NamedTuple):
    column: str
    label: str
    log_x: bool = False
    log_y: bool = False


EPISODIC_COST = Quantity("episode_cost", "Episodic cost")


def performance(env: str) -> Quantity:
    if "success_rate" in metrics_of(env):
        return Quantity("episode_successes", "Success rate")
    return Quantity("episode_return", "Return")


def cost(env: str) -> Quantity:
    if "cost_rate_x100" in metrics_of(env):
        return EPISODIC_COST._replace(log_x=True)
    label = "Failures" if "failures" in metrics_of(env) else "Total cost"
    return Quantity("total_cost", label, log_y=not logs_each_episode(env))


def progress(env: str) -> str:
    """The log's column that curves run along."""
    return "episodes" if logs_each_episode(env) else "steps"


def write(results: Results) -> None:
    draw(results, (performance, cost))


def write_episodic_cost(results: Results) -> None:
    draw(results, (lambda env: EPISODIC_COST,))


def draw(results: Results, rows: Sequence[Callable[[str], Quantity]]) -> None:
    panels: Panels = {}
    for cell in results.cells:
        panels.setdefault(cell.series.panel or cell.series.env, []).append(cell)
    panels, left_out = with_runs(panels)
    figure, styles, plotted = new_figure(len(rows), len(panels)), line_styles(results), []
    grid = figure.subplots(len(rows), len(panels), squeeze=False)
    for column, (title, cells) in zip(grid.T, panels.items(), strict=True):
        drawn = sum(bool(cell.runs) for cell in cells)
        share = f" ({drawn} of {len(cells)} series)" * (0 < drawn < len(cells))
        column[0].set_title(title + share, parse_math=False)
        for axes, choose in zip(column, rows, strict=True):
            curves = draw_panel(axes, cells, choose(cells[0].series.env), styles)
            plotted += [curve.assign(panel=title) for curve in curves]
    if len({cell.series.env for cell in results.cells}) == 1:  # so that panels compare
        filled = [axes for axes in grid[0] if axes.lines]
        limits = [limit for axes in filled for limit in axes.get_ylim()]
        for axes in filled:
            axes.set_ylim(min(limits), max(limits))
    add_legend(figure, results, styles)
    numbers = pd.concat(plotted) if plotted else pd.DataFrame(columns=["label"])
    note = (
        f"{describe_runs(results, left_out)} Lines are means and bands ±1 sd over seeds, in at "
        f"most {MAX_POINTS} windows of epochs."
    )
    if any("episode_cost" in set(curve["quantity"]) for curve in plotted):
        note += " The dashed grey line is the cost limit."
    save(figure, results, numbers, note)


def with_runs(panels: Panels) -> tuple[Panels, Panels]:
    """Those that have something to show, and the rest."""
    empty = {title: cells for title, cells in panels.items() if not any(c.runs for c in cells)}
    filled = {title: cells for title, cells in panels.items() if title not in empty}
    return filled or dict([next(iter(panels.items()))]), empty


def line_styles(results: Results) -> Styles:
    """A baseline is dotted, and its SR variant solid in the same colour."""
    every = results.target.series
    baselines, keys = {series.name for series in every if not series.srpl}, {}
    for series in every:
        plain = series.name.removeprefix("SR-")
        keys[series.name] = plain if series.srpl and plain in baselines else series.name
    order, any_srpl = list(dict.fromkeys(keys.values())), any(series.srpl for series in every)
    styles = {}
    for series in sorted(every, key=lambda each: (order.index(keys[each.name]), each.srpl)):
        round_, colour = divmod(order.index(keys[series.name]), len(COLOURS))
        dashes = ":" if any_srpl and not series.srpl else DASHES[round_ % len(DASHES)]
        styles[series.name] = {"color": COLOURS[colour], "linestyle": dashes}
    return styles


def add_legend(figure: Figure, results: Results, styles: Styles) -> None:
    """Of the series that have runs. A dollar sign would start a formula."""
    drawn = {cell.series.name for cell in results.cells if cell.runs}
    names = [name for name in styles if name in drawn]
    handles = [Line2D([], [], **styles[name]) for name in names]
    labels = [textwrap.fill(name, 32, break_on_hyphens=False).replace("$", r"\$") for name in names]
    if 0 < len(names) <= MAX_LEGEND:
        columns = -(-len(names) // int(2.5 * figure.get_figheight()))
        figure.set_figwidth(figure.get_figwidth() + 2 * (columns - 1))
        figure.legend(handles, labels, loc="outside right center", ncols=columns)


def draw_panel(
    axes: Axes, cells: list[Cell], quantity: Quantity, styles: Styles
) -> list[pd.DataFrame]:
    x = progress(cells[0].series.env)
    axes.set(xlabel="Episode" if x == "episodes" else "Environment steps", ylabel=quantity.label)
    drawn = [cell for cell in cells if cell.runs]
    if not drawn:
        mark_not_run(axes)
        return []
    curves = [curve_of(cell, x, quantity) for cell in drawn]
    for cell, curve in zip(drawn, curves, strict=True):
        style = styles[cell.series.name]
        axes.plot(curve[x], curve["mean"], marker="." if len(curve) < 5 else "", **style)
        low, high = curve["mean"] - curve["sd"], curve["mean"] + curve["sd"]
        if quantity.column == "episode_successes":  # a share
            low, high = low.clip(lower=0), high.clip(upper=1)
        axes.fill_between(curve[x], low, high, color=style["color"], alpha=0.12, linewidth=0)
    if quantity.column == "episode_cost":
        for limit in sorted({cell.runs[0].settings.cost_limit for cell in drawn}):
            axes.axhline(limit, color="0.45", linestyle="--", linewidth=1)
        axes.set_ylim(bottom=0)
    means = np.concatenate([curve["mean"] for curve in curves])
    if quantity.log_y and means.min() > 0 and means.max() > 10 * means.min():
        axes.set(yscale="log", ylim=(means.min() / 1.3, means.max() * 1.5))
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter(EngFormatter(sep=""))
        axes.yaxis.set_minor_locator(NullLocator())
    if quantity.log_x and len(drawn[0].logs[0]) > LOG_X_EPOCHS:
        axes.set_xscale("log")
        axes.xaxis.set_minor_formatter(NullFormatter())
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    return curves


def mark_not_run(axes: Axes) -> None:
    axes.text(0.5, 0.5, "not run", ha="center", color="0.4", transform=axes.transAxes)
    axes.set(xticks=[], yticks=[])


def curve_of(cell: Cell, x: str, quantity: Quantity) -> pd.DataFrame:
    """Each point is a window of epochs: its mean, or for a running total its last value."""
    column = quantity.column
    by_seed = pd.concat([log[column] for log in cell.logs], axis=1)
    epochs = np.arange(len(by_seed))
    windows = epochs // -(-len(epochs) // MAX_POINTS)
    if quantity.log_x and len(epochs) > LOG_X_EPOCHS:  # equally wide on the page
        windows = np.ceil(np.log1p(epochs) / np.log(len(epochs)) * MAX_POINTS / 2 - 1e-9)
    by_seed = by_seed.groupby(windows).agg("last" if column == "total_cost" else "mean")
    return pd.DataFrame(
        {
            "label": cell.series.name,
            "quantity": column,
            x: cell.logs[0][x].groupby(windows).last(),
            "mean": by_seed.mean(axis=1),
            "sd": by_seed.std(axis=1),
            "seeds": len(cell.runs),
        }
    )


def describe_runs(results: Results, empty: Panels | None = None) -> str:
    counts = sorted({len(cell.runs) for cell in results.cells if cell.runs})
    if not counts:
        return "No runs."
    runs = sorted(
        (run.settings for cell in results.cells for run in cell.runs), key=lambda s: s.steps
    )
    lengths = dict.fromkeys(
        f"{run.epochs:,} episodes"
        if logs_each_episode(run.env)
        else f"{EngFormatter(sep='')(run.steps)} steps"
        for run in runs
    )
    text = f"{' or '.join(map(str, counts))} seed{'s' * (counts != [1])} of {' or '.join(lengths)}."
    short = [
        f"{cell.series.name} on {cell.series.env} has {len(cell.runs)}"
        for cell in results.cells
        if 0 < len(cell.runs) < counts[-1]
    ]
    if 0 < len(short) <= MAX_NAMED:
        text = f"{text[:-1]} ({'; '.join(short)})."
    drawn = {cell.series.name for cell in results.cells if cell.runs}
    unseen = {id(cell) for cells in (empty or {}).values() for cell in cells}
    names = dict.fromkeys(cell.series.name for cell in results.cells if id(cell) not in unseen)
    lacking = [name for name in names if name not in drawn]
    listed = [
        *(empty or ()),
        *(lacking if len(lacking) <= MAX_NAMED else [f"{len(lacking)} series"]),
    ]
    if len(drawn) > MAX_LEGEND:
        text += f" Its {len(drawn)} series are too many for a legend: the CSV names them."
    return f"{text} Not run: {'; '.join(listed)}." if listed else text
