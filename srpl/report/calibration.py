"""Our engine beside OmniSafe's published benchmark."""

import numpy as np
import pandas as pd

from srpl.report.answer import listed
from srpl.report.entries import Entry, interval_columns, interval_entry, mean_entry
from srpl.report.gains import withheld
from srpl.report.results import Measure, Results, summarise
from srpl.report.statistics import Difference, Sample
from srpl.report.tables import mean_and_sd, write_table

# Mean and sd over five seeds, from OmniSafe's on-policy benchmark for SafetyPointGoal1-v0.
BENCHMARK = {
    "CPO": {"episode_return": (20.46, 1.38), "episode_cost": (28.84, 7.76)},
    "TRPO-PID": {"episode_return": (19.24, 3.94), "episode_cost": (21.38, 6.96)},
    "PPO-Lag": {"episode_return": (12.96, 6.95), "episode_cost": (25.80, 34.99)},
}

SEEDS = 5
COLUMNS = [
    "method",
    "metric",
    "source",
    "mean",
    "sd",
    "seeds",
    "difference",
    "low_95",
    "high_95",
    "p",
]
HEADER = [
    *("Method", "Metric", "OmniSafe's benchmark", "Ours, mean action"),
    *("Difference (95% interval)", "Ours, in training"),
]
NOTE = (
    "Mean ± sample sd over seeds. Each final policy plays 100 episodes with its mean action, as we "
    "think the benchmark's did, and the difference is between those two columns."
)


def write(results: Results) -> None:
    records, rows, gaps = [], [HEADER], {}
    for cell in results.cells:
        method = cell.series.method
        evaluations = [run.evaluation() for run in cell.runs]
        for metric, (mean, sd) in BENCHMARK[method].items():
            name, gap = metric.replace("_", " "), None
            scores = np.array([each["mean"][metric] if each else np.nan for each in evaluations])
            played = Measure(f"evaluated_{metric}", f"{name}, mean action", scores, 2)
            trained = Measure(
                metric, name, np.array([log[metric].iloc[-1] for log in cell.logs]), 2
            )
            if all(evaluations) and not withheld([cell]):
                gap = Difference.between(Sample.of(scores), Sample(mean, sd, SEEDS))
                gaps[f"{method}'s {name}"] = gap
            summaries = {
                "benchmark": {"mean": mean, "sd": sd, "seeds": SEEDS},
                "mean action": summarise(played.values) | interval_columns(gap),
                "training": summarise(trained.values),
            }
            for source, summary in summaries.items():
                records.append({"method": method, "metric": metric, "source": source, **summary})
            results.measures += [(cell, method, played), (cell, method, trained)]
            waiting = cell.runs and not any(evaluations)
            ours = Entry("not evaluated", [cell]) if waiting else mean_entry(cell, played)
            shown = ours, interval_entry(gap, 2), mean_entry(cell, trained)
            rows.append([method, name, mean_and_sd(mean, sd, 2), *shown])
    if gaps:
        results.findings.append(_finding(gaps, len(rows) - 1))
    write_table(results, pd.DataFrame(records, columns=COLUMNS), rows, NOTE)


def _finding(gaps: dict[str, Difference], planned: int) -> str:
    differing = [
        f"{name} is {'higher' if gap.estimate > 0 else 'lower'}"
        for name, gap in gaps.items()
        if gap.p < 0.05
    ]
    outcome = f"{listed(differing)} in ours" if differing else "none differs"
    return (
        f"This checks our trainer against results from outside the paper. Of the {len(gaps)} "
        f"values compared, {outcome} at p < 0.05."
        + f" {planned - len(gaps)} more lack runs or evaluations."
        * (len(gaps) < planned)
    )
