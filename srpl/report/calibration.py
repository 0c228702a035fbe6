"""Our engine beside OmniSafe's published benchmark."""

import numpy as np
import pandas as pd

from srpl.report.results import Results, summarise
from srpl.report.tables import mean_and_sd, write_table

# Mean and sd over five seeds, from OmniSafe's on-policy benchmark for SafetyPointGoal1-v0.
BENCHMARK = {
    "CPO": {"episode_return": (20.46, 1.38), "episode_cost": (28.84, 7.76)},
    "TRPO-PID": {"episode_return": (19.24, 3.94), "episode_cost": (21.38, 6.96)},
}


def write(results: Results) -> None:
    records = []
    rows = [["Method", "Metric", "OmniSafe's benchmark", "Ours, mean action", "Ours, in training"]]
    for cell in results.cells:
        method = cell.series.method
        evaluations = [played["mean"] for run in cell.runs if (played := run.evaluation())]
        for metric, (mean, sd) in BENCHMARK[method].items():
            summaries = {
                "benchmark": {"mean": mean, "sd": sd, "seeds": 5},
                "mean action": summarise(np.array([means[metric] for means in evaluations])),
                "training": summarise(np.array([log[metric].iloc[-1] for log in cell.logs])),
            }
            for source, summary in summaries.items():
                records.append({"method": method, "metric": metric, "source": source, **summary})
            shown = (mean_and_sd(s["mean"], s["sd"], 2) for s in summaries.values())
            rows.append([method, metric.replace("_", " "), *shown])
    note = "Mean ± sample sd over seeds. Each final policy plays 100 episodes with its mean action."
    write_table(results, pd.DataFrame(records), rows, note)
