"""The one style of every figure, and saving a figure with its numbers."""

import textwrap
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from srpl.report.results import Picture, Results
from srpl.report.tables import write_csv

# Okabe and Ito's colour-blind-safe palette.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442")
STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.25,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "pdf.fonttype": 42,
}
PANEL_WIDTH, PANEL_HEIGHT = 3.3, 2.4
NO_BREAK = "\N{NO-BREAK SPACE}"


def new_figure(rows: float, columns: int) -> Figure:
    size = (
        max(5, PANEL_WIDTH * columns) + 1.6,
        PANEL_HEIGHT * rows + 0.8,
    )  # with legend and captions
    return Figure(figsize=size, layout="constrained")


def save(figure: Figure, results: Results, numbers: pd.DataFrame, note: str) -> None:
    """With no runs, a notice stands in for the empty axes."""
    if results.cells and not results.runs:
        figure, note = Figure(figsize=(8, 1.6), layout="constrained"), ""
        figure.text(
            0.5, 0.5, "None of its runs has finished.", ha="center", fontsize=11, color="0.3"
        )
    save_pictures(figure, results, note)
    write_csv(results, numbers)


def save_pictures(figure: Figure, results: Results, note: str) -> None:
    inches, changed = figure.get_figwidth(), any(cell.changed for cell in results.cells)
    state = f" ({results.state})".replace(" ", NO_BREAK).replace(NO_BREAK, " ", 1)
    title = textwrap.fill(results.target.title + state * bool(results.state), int(inches * 11))
    figure.suptitle(title.replace(NO_BREAK, " "), fontweight="bold", parse_math=False)
    footnote = textwrap.fill(f"{note} {results.stamp}".strip(), int(inches * 16))
    colour = "#B00020" if changed else "0.3"
    figure.supxlabel(footnote, fontsize=7.5, color=colour, parse_math=False)
    results.library.renderer.save(figure, results.path(".pdf"), results.path(".png"))
    results.pictures.append(Picture(results.target.title, results.path(".png"), note))
