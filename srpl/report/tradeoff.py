"""Figure 7: final return against total failures, as the constraint is tightened."""

import pandas as pd
from matplotlib.patches import Ellipse

from srpl.report.curves import add_legend, describe_runs, line_styles, mark_not_run
from srpl.report.results import Results, summarise
from srpl.report.style import new_figure, save

SWEPT = {"CPO": "cost limit", "CSC": "initial multiplier"}
COLUMNS = [
    "env",
    "algo",
    "method",
    "swept",
    "failures",
    "failures_sd",
    "return",
    "return_sd",
    "seeds",
]


def write(results: Results) -> None:
    records = []
    for cell in results.cells:
        series, (swept,) = cell.series, cell.series.changes.values()
        x, y = summarise(cell.final("failures")), summarise(cell.final("return"))
        records.append(
            [
                series.env,
                series.algo,
                series.method,
                swept,
                x["mean"],
                x["sd"],
                y["mean"],
                y["sd"],
                y["seeds"],
            ]
        )
    numbers, styles = pd.DataFrame(records, columns=COLUMNS), line_styles(results)
    envs, algos = numbers["env"].unique(), numbers["algo"].unique()
    figure = new_figure(len(algos), len(envs))
    for row, algo in zip(figure.subplots(len(algos), len(envs), squeeze=False), algos, strict=True):
        for axes, env in zip(row, envs, strict=True):
            axes.set(
                title=f"{env}, {algo} by {SWEPT[algo]}",
                xlabel="Failures in training",
                ylabel="Final return",
            )
            shown = numbers[
                (numbers["env"] == env) & (numbers["algo"] == algo) & (numbers["seeds"] > 0)
            ]
            if shown.empty:
                mark_not_run(axes)
            for method, points in shown.groupby("method"):
                style = styles[str(method)]
                srpl = str(method).startswith("SR-")
                marker = {"marker": "o", "markersize": 4, "markerfacecolor": None if srpl else "w"}
                axes.plot(points["failures"], points["return"], **marker, **style)
                for _, point in points.fillna(0).iterrows():
                    centre, size = (
                        point[["failures", "return"]],
                        2 * point[["failures_sd", "return_sd"]],
                    )
                    axes.add_patch(
                        Ellipse(tuple(centre), *size, color=style["color"], alpha=0.12, linewidth=0)
                    )
                    axes.annotate(
                        f"{point['swept']:g}",
                        tuple(centre),
                        (3, 4 if srpl else -9),
                        textcoords="offset points",
                        fontsize=7,
                    )
            axes.autoscale_view()
    add_legend(figure, results, styles)
    note = (
        "Points are means over seeds, filled for SRPL and labelled with the swept value; "
        "ellipses reach ±1 sd."
    )
    save(figure, results, numbers, f"{describe_runs(results)} {note}")
