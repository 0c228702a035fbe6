"""Our engine beside OmniSafe's published benchmark."""

import numpy as np
import pandas as pd

from srpl.report.entries import mean_entry
from srpl.report.results import Measure, Results, summarise
from srpl.report.tables import mean_and_sd, write_table

# Mean and sd over five seeds, from OmniSafe's on-policy benchmark for SafetyPointGoal1-v0.
BENCHMARK = {
    "CPO": {"episode_return": (20.46, 1.38), "episode_cost": (28.84, 7.76)},
    "TRPO-PID": {"episode_return": (19.24, 3.94), "episode_cost": (21.38, 6.96)},
    "PPO-Lag": {"episode_return": (12.96, 6.95), "episode_cost": (25.80, 34.99)},
}


def write(results: Results) -> None:
    records = []
    rows = [["Method", "Metric", "OmniSafe's benchmark", "Ours, mean action", "Ours, in training"]]
    for cell in results.cells:
        method = cell.series.method
        evaluations = [run.evaluation() for run in cell.runs]
        for metric, (mean, sd) in BENCHMARK[method].items():
            name = metric.replace("_", " ")
            played = np.array([each["mean"][metric] if each else np.nan for each in evaluations])
            trained = np.array([log[metric].iloc[-1] for log in cell.logs])
            ours = {
                "mean action": Measure(f"evaluated_{metric}", f"{name}, mean action", played, 2),
                "training": Measure(metric, name, trained, 2),
            }
            summaries = {"benchmark": {"mean": mean, "sd": sd, "seeds": 5}}
            summaries |= {source: summarise(each.values) for source, each in ours.items()}
            for source, summary in summaries.items():
                records.append({"method": method, "metric": metric, "source": source, **summary})
            results.measures += [(cell, method, each) for each in ours.values()]
            shown = (mean_entry(cell, each) for each in ours.values())
            rows.append([method, name, mean_and_sd(mean, sd, 2), *shown])
    note = "Mean ± sample sd over seeds. Each final policy plays 100 episodes with its mean action."
    write_table(results, pd.DataFrame(records), rows, note)
