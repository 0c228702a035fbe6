"""A verdict on each published number and each claim, from whatever runs there are."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from srpl.paper.claims import CLAIMS, COST, SPEED, Claim, Contrast
from srpl.paper.published import published
from srpl.paper.targets import TARGETS
from srpl.report import verdict_rules
from srpl.report.gains import withheld
from srpl.report.metrics import METRICS, metrics_of
from srpl.report.results import Cell, StudyResults, summarise
from srpl.report.statistics import Difference, Sample, effect_size, holm, pooled_improvement

Record = dict[str, Any]
COLUMNS = (
    *(
        "kind",
        "target",
        "claim",
        "subject",
        "env",
        "sensor",
        "method",
        "metric",
        "verdict",
        "detail",
    ),
    *("mean", "sd", "seeds", "published", "published_mean", "published_sd"),
    *("difference", "low_95", "high_95", "effect_size", "p", "p_holm", "chance_of_improvement"),
)


def verdicts(library: StudyResults) -> pd.DataFrame:
    """A row for each `number`, each `claim`, and each `comparison` behind a claim."""
    records = [record for table in (1, 2) for record in _numbers(library, table)]
    records += [record for claim in CLAIMS for record in _claim(library, claim)]
    frame = pd.DataFrame(records, columns=COLUMNS).fillna({"sensor": "", "detail": ""})
    tested = (frame["kind"] == "comparison") & frame["p"].notna()
    frame.loc[tested, "p_holm"] = holm(frame.loc[tested, "p"].tolist())
    return frame


def _numbers(library: StudyResults, table: int) -> Iterator[Record]:
    for series in TARGETS[f"table{table}"].series:
        cell, sensor = library.cell(series), series.changes.get("sensor", "")
        for metric in metrics_of(series.env):
            paper, values = (
                published(table)[series.env, sensor, series.method, metric],
                cell.final(metric),
            )
            record: Record = {
                "kind": "number",
                "target": f"table{table}",
                "env": series.env,
                "sensor": sensor,
            }
            record |= {"method": series.method, "metric": metric, **summarise(values)}
            record |= {
                "published": paper.text,
                "published_mean": paper.mean,
                "published_sd": paper.sd,
            }
            verdict = withheld([cell])
            if not verdict:
                verdict = verdict_rules.judge_number(paper, values, _untrained(cell, metric))
                record |= _interval(verdict_rules.difference_from(paper, Sample.of(values)))
            yield record | {"verdict": verdict.name, "detail": verdict.detail}


def _untrained(cell: Cell, metric: str) -> float:
    """The metric if every epoch had gone like the first, which comes before any update."""
    rows = pd.DataFrame([log.iloc[0] for log in cell.logs])
    rows[["steps", "total_cost"]] *= len(cell.logs[0])
    return METRICS[metric](rows).mean()


def _scores(cell: Cell, score: str) -> np.ndarray:
    performance, cost = metrics_of(cell.series.env)
    if score == COST:
        return -cell.final(cost)
    return cell.area(performance) if score == SPEED else cell.final(performance)


def _compare(
    library: StudyResults, contrast: Contrast, score: str
) -> tuple[Record, list[np.ndarray]]:
    cells = [library.cell(series) for _, series in contrast.terms]
    record: Record = {"subject": contrast.label, "seeds": min(len(cell.runs) for cell in cells)}
    if verdict := withheld(cells):
        return record | {"verdict": verdict.name, "detail": verdict.detail}, []
    scores = [_scores(cell, score) for cell in cells]
    samples = [Sample.of(values) for values in scores]
    gain = Difference.total(
        Difference.from_zero(s).times(w) for (w, _), s in zip(contrast.terms, samples, strict=True)
    )
    record |= {**_interval(gain), "verdict": verdict_rules.judge_claim(gain.estimate, gain.p).name}
    return record | ({"effect_size": effect_size(*samples)} if len(samples) == 2 else {}), scores


def _claim(library: StudyResults, claim: Claim) -> Iterator[Record]:
    about = {"target": claim.target, "claim": claim.text, "metric": claim.score}
    compared = [_compare(library, contrast, claim.score) for contrast in claim.contrasts]
    usable = [(record, scores) for record, scores in compared if scores]
    if len(usable) > 1:
        chance, p = pooled_improvement([(scores[0], scores[1]) for _, scores in usable])
        overall = {
            "verdict": verdict_rules.judge_claim(chance - 0.5, p).name,
            "chance_of_improvement": chance,
            "p": p,
        }
    else:
        others = [record for record, _ in compared if record["verdict"] != "not run"]
        overall = dict(usable[0][0] if usable else (others or [compared[0][0]])[0], subject=None)
    if usable and len(compared) > 1:
        overall["detail"] = f"from {len(usable)} of {len(compared)} comparisons"
    yield {"kind": "claim", **about, **overall}
    for record, _ in compared:
        yield {"kind": "comparison", **about, **record}


def _interval(difference: Difference) -> Record:
    low, high = difference.interval(0.95)
    return {"difference": difference.estimate, "low_95": low, "high_95": high, "p": difference.p}
