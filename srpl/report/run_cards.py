"""For the report: each series' seeds, with their values, curves and commands."""

import math
import shlex
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

import numpy as np
from matplotlib.ticker import EngFormatter

from srpl.config.settings import Settings
from srpl.config.values import show
from srpl.report import curves
from srpl.report.results import Cell, Measure, Results
from srpl.report.seeds import measures_of
from srpl.report.style import COLOURS
from srpl.runs.resolve import changes_from_paper, train_arguments
from srpl.runs.stored import ARCHIVE, RUNS

WIDTH, HEIGHT, POINTS = 500, 200, 50  # of a chart, in its own units


class Chart(NamedTuple):
    label: str
    low: str
    high: str
    end: str
    lines: list[tuple[int, str, str]]  # each seed, with its colour and points


class Seed(NamedTuple):
    number: int
    colour: str  # empty if it has no curve
    values: list[str]
    command: str


class Card(NamedTuple):
    anchor: str
    title: str
    started: bool  # whether any of its runs has ended
    metrics: list[str]
    seeds: list[Seed]
    charts: list[Chart]


def anchor_of(cell: Cell) -> str:
    """Shared by series that show the same runs."""
    origins = "".join(sorted({run.origin[0] for run in cell.runs}))
    return f"runs-{cell.key.rpartition('-')[2]}{origins}"


def cards_by_task(shown: Iterable[Results]) -> dict[str, list[Card]]:
    cells: dict[str, Cell] = {}
    measures: dict[str, dict[str, Measure]] = {}
    for results in shown:
        for cell, _, measure in measures_of(results):
            cells.setdefault(anchor_of(cell), cell)
            measures.setdefault(anchor_of(cell), {}).setdefault(measure.metric, measure)
    ordered = sorted(cells.values(), key=lambda cell: (cell.series.env, cell.series.algo))
    return {
        env: [_card(cell, list(measures[anchor_of(cell)].values())) for cell in own]
        for env, own in groupby(ordered, lambda cell: cell.series.env)
    }


def _card(cell: Cell, measures: list[Measure]) -> Card:
    first, seeds = cell.planned[0], []
    changes = changes_from_paper(first).items()
    named = [f"{key}={show(value)}" for key, value in changes if key != "transfer.source"]
    for settings in cell.planned:
        if settings.seed in cell.seeds:
            index = cell.seeds.index(settings.seed)
            folder = (RUNS if cell.runs[index].origin == "own" else ARCHIVE) / settings.name
            values = [_text(each.values[index], each.decimals) for each in measures]
            seeds.append(Seed(settings.seed, _colour(index), values, f"srpl retrain {folder}"))
        elif cell.runs or cell.diverged or settings is first:
            state = "diverged" if settings.seed in cell.diverged else "not run"
            seeds.append(Seed(settings.seed, "", [state] * len(measures), _training(settings)))
    quantities = curves.performance(first.env), curves.cost(first.env)
    return Card(
        anchor_of(cell),
        f"{', '.join([cell.series.method, *named])} on {first.env}: "
        f"{len(cell.runs)} of {len(cell.planned)} seeds"
        + f", from seed {first.seed}"
        * bool(first.seed),
        bool(cell.runs or cell.diverged),
        [each.name for each in measures],
        seeds,
        [_chart(cell, quantity) for quantity in quantities if cell.runs],
    )


def _training(settings: Settings) -> str:
    folder = str(RUNS / settings.name)
    return shlex.join(["srpl", "train", *train_arguments(settings), "--out", folder])


def _text(value: float, decimals: int) -> str:
    return "" if math.isnan(value) else f"{value:z.{decimals + bool(decimals)}f}"


def _colour(index: int) -> str:
    return COLOURS[index % (len(COLOURS) - 1)]  # the last is too pale for a thin line


def _chart(cell: Cell, quantity: curves.Quantity) -> Chart:
    logs = np.array([log[quantity.column] for log in cell.logs], float)
    windows = np.array_split(logs, min(POINTS, logs.shape[1]), axis=1)
    total = quantity.column == "total_cost"
    values = np.transpose([part[:, -1] if total else part.mean(axis=1) for part in windows])
    low, high = min(0, np.nanmin(values, initial=0)), np.nanmax(values, initial=0)
    heights = (high - values) / (high - low or 1) * HEIGHT
    places = np.cumsum([part.shape[1] for part in windows]) / logs.shape[1] * WIDTH
    lines = [
        (
            seed,
            _colour(index),
            " ".join(f"{x:.0f},{y:.0f}" for x, y in zip(places, line, strict=True) if y >= 0),
        )
        for index, (seed, line) in enumerate(zip(cell.seeds, heights, strict=True))
    ]
    along, short = curves.progress(cell.series.env), EngFormatter(sep="")
    ends = (f"{value:,.0f}" if abs(value) >= 100 else f"{value:z.3g}" for value in (low, high))
    return Chart(
        quantity.label,
        next(ends),
        next(ends),
        f"{short(cell.logs[0][along].iloc[-1])} {along}",
        lines,
    )
