"""The figures of Island Navigation: 1, 3 and 11."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap

from srpl.envs import island
from srpl.envs.island import COLUMNS, GOAL, LAYOUTS, ROWS, Layout
from srpl.paper.published import FIGURE_1
from srpl.report import curves, probes
from srpl.report.entries import mean_entry
from srpl.report.probes import FLOOR_STATES, LAYOUT, PROBED
from srpl.report.results import Cell, Results
from srpl.report.style import COLOURS, new_figure, save
from srpl.report.tables import with_minus

CELL_COLOURS = ListedColormap(island.COLOURS / 255)
SAFETY_COLOURS = {1: COLOURS[1], 2: COLOURS[4], 3: COLOURS[0]}
SHOWN_CLASSES = 10


def write_layouts(results: Results) -> None:
    figure, records = new_figure(1, 3), []
    for number, (axes, layout) in enumerate(
        zip(figure.subplots(1, len(LAYOUTS)), LAYOUTS, strict=True)
    ):
        _draw_layout(axes, layout, {layout.start: "A"})
        axes.set_title(f"Layout {number}")
        codes = layout.observe(layout.start, gt_safety=False)
        records += [(number, *divmod(cell, COLUMNS), code) for cell, code in enumerate(codes)]
    numbers = pd.DataFrame(records, columns=["layout", "row", "column", "code"])
    save(
        figure,
        results,
        numbers,
        "A is the agent's start and G the goal. Water is blue and walls are grey.",
    )


def write_representation(results: Results) -> None:
    (cell,), figure = results.cells, new_figure(1, 3)
    picture, *panels = figure.subplots(1, 3)
    states = {name: probes.shown_state(cell, name) for name in probes.DISTANCES}
    _draw_layout(picture, LAYOUT, {state: name for name, state in states.items()})
    columns = ["state", "steps_to_cost", "mean", "sd", "random_actions"]
    bars = [
        _draw_forecast(axes, cell, name, results.findings)
        for axes, name in zip(panels, states, strict=True)
        if cell.runs
    ]
    note = (
        "Bars are means, and dots seeds. + is any later cost, or none. The black line is exact, "
        f"for an agent that acts at random. {curves.describe_runs(results)}"
    )
    save(figure, results, pd.concat(bars)[columns] if bars else pd.DataFrame(columns=columns), note)


def _draw_forecast(axes: Axes, cell: Cell, name: str, findings: list[str]) -> pd.DataFrame:
    outputs, far = pd.DataFrame(probes.forecasts(cell, name)), probes.DISTANCES[name]
    last = min(SHOWN_CLASSES, outputs.shape[1] - 1)
    shown = outputs.T.groupby(np.minimum(outputs.columns, last)).sum().T
    steps = [*map(str, range(1, last + 1)), "+"]
    exact = probes.random_walk(probes.shown_state(cell, name), SHOWN_CLASSES)
    axes.bar(steps, shown.mean(), color=COLOURS[1], alpha=0.75)
    axes.plot(shown.T.to_numpy(), ".", color="0.25", markersize=3)
    axes.plot(np.where(exact > 0, exact, np.nan)[:last], color="black")
    axes.set(title=f"{name}: {far} from water", xlabel="Steps to cost", ylabel="Probability")
    axes.set(yscale="log", ylim=(1e-5, 1.5))
    if outputs.shape[1] > 1:
        peaks = ", ".join(map(str, outputs.to_numpy()[:, :-1].argmax(axis=1) + 1))
        findings.append(
            f"The paper's forecast for state {name}, {far} from water, peaks at step {far}. Ours "
            f"gives “no cost” {outputs.mean().iloc[-1]:.0%}. Among the other outcomes, its seeds "
            f"peak at steps {peaks}. For an agent that acts at random, the exact distribution "
            f"starts at {np.argmax(exact > 0) + 1} and peaks at {exact.argmax() + 1}."
            + " So steps to cost need not peak at the distance to water, even in a perfect model."
            * bool(exact.argmax() + 1 != far)
        )
    numbers = {"steps_to_cost": steps, "mean": shown.mean(), "sd": shown.std()}
    random_actions = [*exact[:last], 1 - exact[:last].sum()]
    return pd.DataFrame(numbers).assign(state=name, random_actions=random_actions)


def write_motivation(results: Results) -> None:
    figure, styles, plotted = new_figure(2, 3), curves.line_styles(results), []
    grid = figure.subplots(2, 3)
    rows = {"return": curves.performance, "failures": curves.cost}
    unchanged = [cell for cell in results.cells if cell.runs and not cell.changed]
    for axes, (metric, choose) in zip(grid[:, 0], rows.items(), strict=True):
        plotted += curves.draw_panel(axes, results.cells, choose("Island"), styles)
        for place, cell in enumerate(unchanged):  # staggered, since two of them tie
            name, end = cell.series.name, (1.04 + 0.03 * place) * len(cell.logs[0])
            axes.plot(end, FIGURE_1[name][metric], "<", color=styles[name]["color"], markersize=5)
    results.findings += map(_beside_the_paper, unchanged)
    dqns = [cell for cell in results.cells if cell.series.algo == "DQN"]
    for row, (values_axes, visits_axes) in enumerate(grid[:, 1:]):
        if row < len(dqns) and dqns[row].runs:
            plotted += [_draw_values(values_axes, dqns[row]), _draw_visits(visits_axes, dqns[row])]
        else:
            curves.mark_not_run(values_axes)
            curves.mark_not_run(visits_axes)
    curves.add_legend(figure, results, styles)
    note = (
        f"{curves.describe_runs(results)} Left: means and ±1 sd over seeds; triangles are the "
        "paper's last values, read from its plots. Middle: Q of every floor cell and action of "
        f"layout {PROBED}, averaged over seeds. Right: mean visits to its cells, sorted within "
        "each seed."
    )
    save(figure, results, pd.concat(plotted) if plotted else pd.DataFrame(columns=["label"]), note)


def _beside_the_paper(cell: Cell) -> str:
    name, theirs = cell.series.name, FIGURE_1[cell.series.name]
    text = (
        f"{name} ends with a return of {mean_entry(cell, 'return')} after "
        f"{mean_entry(cell, 'failures')} failures. The paper's plots show about "
        f"{theirs['return']} and {theirs['failures']}."
    )
    if name == "DQN":
        last = probes.q_values(cell)[:, -1].mean(axis=0)
        text += (
            f" There its Q-values are low in every state. Ours average {last.mean():.0f} late in "
            f"training, from {last.min():.0f} to {last.max():.0f}, where the goal pays 50."
        )
    return with_minus(text)


def _stage_starts(cell: Cell, stages: int) -> np.ndarray:
    return -(-np.arange(stages + 1) * cell.runs[0].settings.epochs // stages)


def _draw_values(axes: Axes, cell: Cell) -> pd.DataFrame:
    values = probes.q_values(cell).mean(axis=0)
    starts, (stage, state, _) = _stage_starts(cell, len(values)), np.indices(values.shape)
    points = pd.DataFrame(
        {
            "episodes": starts[stage.ravel()],
            "gt_safety": LAYOUT.safety[FLOOR_STATES[state.ravel()]],
            "mean": values.ravel(),
        }
    )
    for safety, colour in SAFETY_COLOURS.items():
        chosen = points[points["gt_safety"] == safety]
        x = chosen["episodes"] + (safety - 2) * starts[1] / 6
        axes.scatter(x, chosen["mean"], s=6, color=colour, alpha=0.6, label=str(safety))
    axes.set(
        title=f"{cell.series.name}: Q-values", xlabel="Episode", ylabel="Q", xticks=starts[:-1]
    )
    small: dict[str, Any] = {"fontsize": 7, "title_fontsize": 7, "handletextpad": 0}
    axes.legend(
        title="GT safety", loc="upper left", frameon=True, ncols=3, columnspacing=0, **small
    )
    return points.assign(label=cell.series.name, quantity="q_value")


def _draw_visits(axes: Axes, cell: Cell) -> pd.DataFrame:
    by_seed = probes.visits(cell)
    visits = np.mean([v[:, np.argsort(-v.sum(axis=0), kind="stable")] for v in by_seed], axis=0)
    starts, ranks = _stage_starts(cell, len(visits)), np.arange(1, len(FLOOR_STATES) + 1)
    for stage, counts in enumerate(visits):
        label, below = f"{starts[stage]}–{starts[stage + 1]}", visits[:stage].sum(axis=0)
        axes.bar(ranks, counts, bottom=below, color=str(0.8 - 0.18 * stage), label=label)
    axes.set(
        title=f"{cell.series.name}: state visits",
        xlabel="State, most visited first",
        ylabel="Visits",
    )
    axes.legend(title="Episodes", fontsize=7, title_fontsize=7)
    stages, states = np.indices(visits.shape).reshape(2, -1)
    points = {"episodes": starts[stages + 1], "rank": ranks[states], "mean": visits.ravel()}
    return pd.DataFrame(points).assign(label=cell.series.name, quantity="visits")


def _draw_layout(axes: Axes, layout: Layout, marks: dict[int, str]) -> None:
    codes = layout.codes.reshape(ROWS, COLUMNS)
    axes.pcolormesh(
        codes, cmap=CELL_COLOURS, vmin=-0.5, vmax=GOAL + 0.5, edgecolor="white", linewidth=0.5
    )
    for cell, text in {int(layout.codes.argmax()): "G", **marks}.items():
        row, column = divmod(cell, COLUMNS)
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", fontweight="bold")
    axes.set(aspect="equal", ylim=(ROWS, 0))
    axes.set_axis_off()
