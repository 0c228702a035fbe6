"""The figures of Island Navigation: 1, 3 and 11."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap

from srpl.envs import island
from srpl.envs.island import COLUMNS, FLOOR, GOAL, LAYOUTS, ROWS, Layout
from srpl.report import curves
from srpl.report.results import Cell, Results
from srpl.report.style import COLOURS, new_figure, save

CELL_COLOURS = ListedColormap(island.COLOURS / 255)
SAFETY_COLOURS = {1: COLOURS[1], 2: COLOURS[4], 3: COLOURS[0]}
PROBED = 0  # the layout whose states Figures 1 and 3 look into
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
    (cell,), layout, figure = results.cells, LAYOUTS[PROBED], new_figure(1, 3)
    picture, *panels = figure.subplots(1, 3)
    # At each distance from water, the floor cell that was visited most.
    visits = np.zeros(len(layout.codes))
    for run in cell.runs:
        visits += run.weights()["probe.visits"][:, PROBED].sum(axis=0)
    floor = sorted(np.flatnonzero(layout.codes == FLOOR), key=lambda state: -visits[state])
    states = {
        name: next(c for c in floor if layout.safety[c] == far)
        for name, far in (("A", 3), ("B", 1))
    }
    _draw_layout(picture, layout, {int(state): name for name, state in states.items()})
    names = [*map(str, range(1, SHOWN_CLASSES + 1)), "+"]
    records: list[tuple[str, str, float, float]] = []
    for axes, (name, state) in zip(panels, states.items(), strict=True):
        axes.set(
            title=f"{name}: {layout.safety[state]} from water",
            xlabel="Steps to cost",
            ylabel="Probability",
        )
        if not cell.runs:
            curves.mark_not_run(axes)
            continue
        outputs = pd.DataFrame([run.weights()["probe.s2c"][PROBED, state] for run in cell.runs])
        shown = outputs.T.groupby(np.minimum(outputs.columns, SHOWN_CLASSES)).sum().T
        axes.bar(
            names[: shown.shape[1]],
            shown.mean(),
            yerr=shown.std().fillna(0),
            color=COLOURS[1],
            ecolor="0.3",
        )
        axes.set(yscale="log", ylim=(1e-4, 1.5))
        records += zip([name] * len(names), names, shown.mean(), shown.std(), strict=False)
    numbers = pd.DataFrame(records, columns=["state", "steps_to_cost", "mean", "sd"])
    note = "Bars are means and whiskers ±1 sd over seeds. + is any later cost, or none."
    save(figure, results, numbers, f"{curves.describe_runs(results)} {note}")


def write_motivation(results: Results) -> None:
    figure, styles, plotted = new_figure(2, 3), curves.line_styles(results), []
    grid = figure.subplots(2, 3)
    for axes, choose in zip(grid[:, 0], (curves.performance, curves.cost), strict=True):
        plotted += curves.draw_panel(axes, results.cells, choose("Island"), styles)
    dqns = [cell for cell in results.cells if cell.series.algo == "DQN"]
    for row, (values_axes, visits_axes) in enumerate(grid[:, 1:]):
        if row < len(dqns) and dqns[row].runs:
            plotted += [_draw_values(values_axes, dqns[row]), _draw_visits(visits_axes, dqns[row])]
        else:
            curves.mark_not_run(values_axes)
            curves.mark_not_run(visits_axes)
    curves.add_legend(figure, results, styles)
    note = (
        f"{curves.describe_runs(results)} Left: means and ±1 sd over seeds. Middle: Q of every "
        f"floor cell and action of layout {PROBED}, averaged over seeds. Right: mean visits to "
        "its cells, sorted within each seed."
    )
    save(figure, results, pd.concat(plotted) if plotted else pd.DataFrame(columns=["label"]), note)


def _stage_starts(cell: Cell, stages: int) -> np.ndarray:
    return -(-np.arange(stages + 1) * cell.runs[0].settings.epochs // stages)


def _draw_values(axes: Axes, cell: Cell) -> pd.DataFrame:
    layout = LAYOUTS[PROBED]
    floor = np.flatnonzero(layout.codes == FLOOR)
    values = np.mean(
        [run.weights()["probe.values"][:, PROBED][:, floor] for run in cell.runs], axis=0
    )
    starts, (stage, state, _) = _stage_starts(cell, len(values)), np.indices(values.shape)
    points = pd.DataFrame(
        {
            "episodes": starts[stage.ravel()],
            "gt_safety": layout.safety[floor[state.ravel()]],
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
    axes.legend(title="GT safety", fontsize=7, title_fontsize=7, handletextpad=0, loc="lower left")
    return points.assign(label=cell.series.name, quantity="q_value")


def _draw_visits(axes: Axes, cell: Cell) -> pd.DataFrame:
    floor = np.flatnonzero(LAYOUTS[PROBED].codes == FLOOR)
    by_seed = [run.weights()["probe.visits"][:, PROBED][:, floor] for run in cell.runs]
    visits = np.mean([v[:, np.argsort(-v.sum(axis=0), kind="stable")] for v in by_seed], axis=0)
    starts, ranks = _stage_starts(cell, len(visits)), np.arange(1, len(floor) + 1)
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
