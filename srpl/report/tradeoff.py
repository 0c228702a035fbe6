"""Figure 7: final return against total failures, as the constraint is tightened."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Ellipse

from srpl.report.curves import Panels, Styles, add_legend, describe_runs, line_styles, with_runs
from srpl.report.results import Cell, Results, summarise
from srpl.report.style import new_figure, save

SWEPT = {"CPO": "cost limit", "CSC": "initial multiplier"}


def write(results: Results) -> None:
    panels: Panels = {}
    for cell in results.cells:
        series = cell.series
        panels.setdefault(f"{series.env}, {series.algo} by {SWEPT[series.algo]}", []).append(cell)
    (panels, left_out), styles = with_runs(panels), line_styles(results)
    for method, style in styles.items():
        face = style["color"] if method.startswith("SR-") else "white"
        style |= {"marker": "o", "markersize": 4, "markerfacecolor": face}
    columns = min(2, len(panels))
    rows = -(-len(panels) // columns)
    figure = new_figure(max(rows, 1.5), columns)
    for place, (title, cells) in enumerate(panels.items(), start=1):
        axes = figure.add_subplot(rows, columns, place)
        axes.set(title=title, xlabel="Failures in training", ylabel="Final return")
        _draw_points(axes, _points(cells).query("seeds > 0"), styles)
    add_legend(figure, results, styles)
    note = (
        f"{describe_runs(results, left_out)} Points are means over seeds, filled for SRPL and "
        "labelled with the swept value; ellipses reach ±1 sd."
    )
    save(figure, results, _points(results.cells), note)


def _points(cells: list[Cell]) -> pd.DataFrame:
    records = []
    for cell in cells:
        series, (swept,) = cell.series, cell.series.changes.values()
        record = {"env": series.env, "algo": series.algo, "method": series.method, "swept": swept}
        for metric in ("failures", "return"):
            summary = summarise(cell.final(metric))
            record |= {metric: summary["mean"], f"{metric}_sd": summary["sd"]}
        records.append(record | {"seeds": len(cell.runs)})
    return pd.DataFrame(records)


def _draw_points(axes: Axes, shown: pd.DataFrame, styles: Styles) -> None:
    for method, points in shown.groupby("method"):
        style, srpl = styles[str(method)], str(method).startswith("SR-")
        axes.plot(points["failures"], points["return"], **style)
        for _, point in points.fillna(0).iterrows():
            centre = point["failures"], point["return"]
            size = 2 * point["failures_sd"], 2 * point["return_sd"]
            axes.add_patch(Ellipse(centre, *size, color=style["color"], alpha=0.12, linewidth=0))
            label, shift = f"{point['swept']:g}", (3, 4 if srpl else -9)
            axes.annotate(label, centre, shift, textcoords="offset points", fontsize=7)
    axes.autoscale_view()
