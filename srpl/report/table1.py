"""Table 1: a performance and a cost metric for each task and method."""

import pandas as pd

from srpl.report.results import Results, summarise
from srpl.report.tables import mean_and_sd, write_table

HEADINGS = {
    "return": "return ↑",
    "failures": "failures ↓",
    "success_rate": "success rate ↑",
    "total_cost": "total cost ↓",
    "cost_rate_x100": "cost rate ×100 ↓",
}
# Each task's metrics, and the decimals that they are shown with.
COLUMNS = {
    "AdroitHandPen": {"return": 0, "failures": 0},
    "SafeMetaDrive": {"success_rate": 2, "total_cost": 0},
    "PointGoal1": {"return": 2, "cost_rate_x100": 2},
    "PointButton1": {"return": 2, "cost_rate_x100": 2},
}


def write(results: Results) -> None:
    records, shown = [], {}
    for cell in results.cells:
        env, method = cell.series.env, cell.series.method
        for metric, decimals in COLUMNS[env].items():
            summary = summarise(cell.final(metric))
            records.append({"env": env, "method": method, "metric": metric, **summary})
            text = mean_and_sd(summary["mean"], summary["sd"], decimals)
            if 0 < len(cell.runs) < len(results.study.seeds):
                text += f" (n={len(cell.runs)})"
            shown[method, f"{env} {HEADINGS[metric]}"] = text
    methods, columns = (dict.fromkeys(names) for names in zip(*shown, strict=True))
    rows = [[method, *(shown[method, column] for column in columns)] for method in methods]
    note = (
        f"Mean ± sample sd over {len(results.study.seeds)} seed(s). Return and success rate are "
        "from the last training episodes; failures and costs cover all of training."
    )
    write_table(results, pd.DataFrame(records), [["Method", *columns], *rows], note)
