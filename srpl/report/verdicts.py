"""Verdicts on Table 1: each published number, and the claim that SRPL beats each baseline."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from srpl.files import write_text
from srpl.paper.published import published
from srpl.report import rules
from srpl.report.results import METRICS, Cell, Results, summarise
from srpl.report.statistics import Difference, Sample, effect_size, holm, pooled_improvement
from srpl.report.table1 import COLUMNS, HEADINGS
from srpl.report.tables import banner, markdown_table, mean_and_sd, write_csv

Record = dict[str, Any]
CSV_COLUMNS = (
    *("kind", "env", "method", "metric", "verdict", "detail", "mean", "sd", "seeds"),
    *("published_mean", "published_sd", "difference", "low_95", "high_95"),
    *("effect_size", "p", "p_holm", "chance_of_improvement"),
)

# Each claim's score for every seed of a cell, given the task's two metrics. Higher is better.
CLAIMS: dict[str, Callable[[Cell, str, str], np.ndarray]] = {
    "higher performance": lambda cell, performance, _: cell.final(performance),
    "lower cost": lambda cell, _, cost: -cell.final(cost),
    "faster learning": lambda cell, performance, _: cell.area(performance),
}


def write(results: Results) -> None:
    numbers = [record for cell in results.cells for record in _numbers(cell)]
    claims = [record for claim in CLAIMS for record in _claims(results.cells, claim)]
    tested = [record for record in claims if record["kind"] == "claim" and "p" in record]
    for record, adjusted in zip(tested, holm([record["p"] for record in tested]), strict=True):
        record["p_holm"] = adjusted
    write_csv(results, pd.DataFrame(numbers + claims, columns=CSV_COLUMNS))
    write_text(results.path(".md"), _summary(results, numbers, claims))


def _numbers(cell: Cell) -> Iterator[Record]:
    env, method = cell.series.env, cell.series.method
    for metric in COLUMNS[env]:
        paper, values = published(1)[env, "", method, metric], cell.final(metric)
        record: Record = {"kind": "number", "env": env, "method": method, "metric": metric}
        record |= {**summarise(values), "published_mean": paper.mean, "published_sd": paper.sd}
        verdict = rules.withheld(len(values), bool(cell.changed))
        if not verdict:
            verdict = rules.judge_number(paper, values, _untrained(cell, metric))
            record |= _interval(rules.difference_from(paper, Sample.of(values)))
        yield record | {"verdict": verdict.name, "detail": verdict.detail}


def _untrained(cell: Cell, metric: str) -> float:
    """The metric if every epoch had gone like the first, which comes before any update."""
    rows = pd.DataFrame([log.iloc[0] for log in cell.logs])
    rows[["steps", "total_cost"]] *= len(cell.logs[0])
    return METRICS[metric](rows).mean()


def _claims(cells: list[Cell], claim: str) -> Iterator[Record]:
    baselines = {(c.series.env, c.series.algo): c for c in cells if not c.series.srpl}
    pairs = []
    for cell in cells:
        env, baseline = cell.series.env, baselines.get((cell.series.env, cell.series.algo))
        if not cell.series.srpl or baseline is None:
            continue
        seeds = min(len(cell.runs), len(baseline.runs))
        record = {
            "kind": "claim",
            "env": env,
            "method": cell.series.method,
            "metric": claim,
            "seeds": seeds,
        }
        verdict = rules.withheld(seeds, bool(cell.changed or baseline.changed))
        if not verdict:
            pairs.append(
                (CLAIMS[claim](cell, *COLUMNS[env]), CLAIMS[claim](baseline, *COLUMNS[env]))
            )
            samples = Sample.of(pairs[-1][0]), Sample.of(pairs[-1][1])
            gain = Difference.between(*samples)
            verdict = rules.judge_claim(gain.estimate, gain.p)
            record |= {**_interval(gain), "effect_size": effect_size(*samples)}
        yield record | {"verdict": verdict.name, "detail": verdict.detail}
    if pairs:
        chance, p = pooled_improvement(pairs)
        yield {
            "kind": "pooled claim",
            "metric": claim,
            "verdict": rules.judge_claim(chance - 0.5, p).name,
            "detail": f"{len(pairs)} task-algorithm pair(s)",
            "chance_of_improvement": chance,
            "p": p,
        }


def _interval(difference: Difference) -> Record:
    low, high = difference.interval(0.95)
    return {"difference": difference.estimate, "low_95": low, "high_95": high, "p": difference.p}


def _summary(results: Results, numbers: list[Record], claims: list[Record]) -> str:
    counts = pd.Series([record["verdict"] for record in numbers]).value_counts().sort_index()
    tally = ", ".join(f"{count} {verdict}" for verdict, count in counts.items())
    parts = [f"# {results.target.title}\n\n{banner(results)}Table 1's numbers: {tally}."]

    rows = [["Task", "Method", "Metric", "Published", "Ours", "Seeds", "Verdict"]]
    for r in numbers:
        if "p" in r:
            ours = mean_and_sd(r["mean"], r["sd"], COLUMNS[r["env"]][r["metric"]])
            theirs = published(1)[r["env"], "", r["method"], r["metric"]].text
            verdict = r["verdict"] + (f" ({r['detail']})" if r["detail"] else "")
            rows.append(
                [
                    r["env"],
                    r["method"],
                    HEADINGS[r["metric"]],
                    theirs,
                    ours,
                    str(r["seeds"]),
                    verdict,
                ]
            )
    if rows[1:]:
        parts += [
            markdown_table(rows),
            "An exact five-seed replica is called reproduced only about two times in three.",
        ]

    pooled = [["SRPL gives", "Over", "Chance that an SR run wins", "p", "Verdict"]]
    single = [
        ["SRPL gives", "Task", "Method", "Gain (95% interval)", "Effect size", "Holm p", "Verdict"]
    ]
    for r in claims:
        if r["kind"] == "pooled claim":
            pooled.append(
                [
                    r["metric"],
                    r["detail"],
                    f"{r['chance_of_improvement']:.2f}",
                    f"{r['p']:.2g}",
                    r["verdict"],
                ]
            )
        elif "p" in r:
            gain = f"{r['difference']:.3g} ({r['low_95']:.3g} to {r['high_95']:.3g})"
            single.append(
                [
                    r["metric"],
                    r["env"],
                    r["method"],
                    gain,
                    f"{r['effect_size']:.1f}",
                    f"{r['p_holm']:.2g}",
                    r["verdict"],
                ]
            )
    if pooled[1:]:
        parts += [
            "## Does SRPL beat its baselines?",
            markdown_table(pooled),
            markdown_table(single),
        ]
    return "\n\n".join(parts) + "\n"
