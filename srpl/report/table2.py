"""Table 2: CPO and SR-CPO on PointGoal1, by sensor."""

import math

import pandas as pd

from srpl.envs.registry import TASKS
from srpl.report.entries import mean_entry
from srpl.report.metrics import HEADINGS, metrics_of
from srpl.report.results import Results, summarise
from srpl.report.tables import write_table

ENV = "PointGoal1"


def write(results: Results) -> None:
    records, baselines = [], {}
    (performance, cost), changes = (
        metrics_of(ENV),
        ["change in return", "change in cost rate", "change in its excess"],
    )
    rows = [["Sensor", "Method", HEADINGS[performance], HEADINGS[cost], *changes]]
    for cell in results.cells:
        sensor, method = cell.series.changes["sensor"], cell.series.method
        summaries = {metric: summarise(cell.final(metric)) for metric in (performance, cost)}
        shown = [mean_entry(cell, metric) for metric in summaries]
        means = [summary["mean"] for summary in summaries.values()]
        limit = results.request.run(cell.series).cost_limit
        means.append(means[-1] - 100 * limit / TASKS[ENV].episode_steps)
        percents = [math.nan] * 3
        if not cell.series.srpl:
            baselines[sensor] = means
        elif sensor in baselines:
            pairs = zip(means, baselines[sensor], strict=True)
            percents = [100 * (new - old) / abs(old) if old else math.nan for new, old in pairs]
            names = (
                "return_change_percent",
                "cost_rate_change_percent",
                "cost_excess_change_percent",
            )
            summaries |= {
                name: {"mean": p, "seeds": len(cell.runs)}
                for name, p in zip(names, percents, strict=True)
            }
        for metric, summary in summaries.items():
            records.append(
                {"env": ENV, "sensor": sensor, "method": method, "metric": metric, **summary}
            )
        rows.append(
            [sensor, method, *shown, *("" if math.isnan(p) else f"{p:+.1f}%" for p in percents)]
        )
    note = (
        "Mean ± sample sd over seeds. Changes are SR-CPO's against CPO's. The excess is the cost "
        "rate above the limit's; the paper's cost-rate percentages are changes in that excess."
    )
    write_table(results, pd.DataFrame(records), rows, note)
