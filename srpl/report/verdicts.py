"""Every verdict on a request's runs, as verdicts.csv and as tables for people."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import batched
from typing import Any, NamedTuple

import pandas as pd

from srpl.paper.claims import Claim
from srpl.paper.published import published
from srpl.report.claim_verdicts import Comparison, Ruling, judge_claims
from srpl.report.effect_verdicts import ALL, Gain, judge_gains
from srpl.report.entries import (
    Entry,
    interval_columns,
    interval_entry,
    mean_entry,
    p_text,
    size_text,
    verdict_entry,
)
from srpl.report.gains import shared_seeds
from srpl.report.judged import Judged, marked
from srpl.report.metrics import HEADINGS, metrics_of
from srpl.report.number_verdicts import Number, judge_numbers
from srpl.report.results import Rows, StudyResults, summarise
from srpl.report.scores import measure

Record = dict[str, Any]
COLUMNS = (
    *("kind", "target", "claim", "subject", "env", "sensor", "method", "metric"),
    *("verdict", "detail", "mean", "sd", "seeds", "published", "published_mean", "published_sd"),
    *("difference", "low_95", "high_95", "effect_size", "p", "p_holm", "chance_of_improvement"),
    *("section", "depends_on"),
)


class Verdicts(NamedTuple):
    gains: list[Gain]
    rulings: list[Ruling]
    numbers: list[Number]

    @classmethod
    def of(cls, library: StudyResults) -> Verdicts:
        return cls(
            marked(judge_gains, library),
            marked(judge_claims, library),
            marked(judge_numbers, library),
        )

    def frame(self) -> pd.DataFrame:
        """A row for each `number`, each `claim`, and each `comparison` behind a claim."""
        records = [*map(_number_record, self.numbers)]
        records += [record for ruling in self.rulings for record in _claim_records(ruling)]
        return pd.DataFrame(records, columns=COLUMNS)

    def tallies(self) -> dict[str, str]:
        pairs = [gain for gain in self.gains if gain.env != ALL]
        return {
            "Gains": tally(pairs),
            "Claims": tally(self.rulings),
            "Published numbers": tally(self.numbers),
        }


def tally(judged: Iterable[Judged]) -> str:
    counts = Counter(each.verdict for each in judged)
    labels: Counter[str] = Counter()
    for verdict in sorted(counts, key=lambda verdict: (not verdict.given, verdict.label)):
        labels[verdict.label] += counts[verdict]
    return ", ".join(f"{count} {label}" for label, count in labels.items())


def _columns(found: Judged) -> Record:
    return interval_columns(found.difference) | {
        "verdict": found.verdict.name,
        "detail": found.verdict.detail,
        "depends_on": "; ".join(found.depends_on),
    }


def _number_record(number: Number) -> Record:
    (cell,), paper = number.cells, number.paper
    return {
        "kind": "number",
        "target": f"table{number.table}",
        "env": cell.series.env,
        "sensor": number.sensor,
        "method": cell.series.method,
        "metric": number.metric,
        **summarise(cell.final(number.metric)),
        "published": paper.text,
        "published_mean": paper.mean,
        "published_sd": paper.sd,
        **_columns(number),
    }


def _claim_records(ruling: Ruling) -> Iterator[Record]:
    claim = ruling.claim
    about = {
        "target": claim.target,
        "claim": claim.text,
        "metric": claim.score,
        "section": claim.section,
    }
    overall = {"p": ruling.p, "chance_of_improvement": ruling.chance}
    yield {"kind": "claim", **about, **_columns(ruling), **overall}
    for each in ruling.comparisons:
        own = {"subject": each.contrast.label, "seeds": shared_seeds(each.cells)}
        sizes = {"effect_size": each.effect_size, "p_holm": each.p_holm}
        yield {"kind": "comparison", **about, **own, **_columns(each), **sizes}


def number_rows(numbers: Iterable[Number]) -> Rows:
    rows = [["Task", "Method", "Metric", "Published", "Ours", "Difference (95%)", "Verdict"]]
    for number in numbers:
        (cell,), metric = number.cells, number.metric
        env, method, notes = cell.series.env, cell.series.method, [number.paper.note]
        again = published(2).get((env, "lidar", method, metric))
        if again and number.table == 1 and again.text != number.paper.text:
            notes.append(f"Table 2 prints {again.text}")
        rows.append(
            [
                f"{env}, {number.sensor}" if number.sensor else env,
                method,
                HEADINGS[metric],
                Entry(number.paper.text, notes=list(filter(None, notes))),
                mean_entry(cell, metric),
                interval_entry(number.difference, metrics_of(env)[metric]),
                verdict_entry(number),
            ]
        )
    return rows


def claim_rows(rulings: Iterable[Ruling]) -> Rows:
    rows = [["Claim", "In the paper", "Evidence", "p", "Verdict"]]
    for ruling in rulings:
        claim = ruling.claim
        header = ["Comparison", "Ours, mean ± sd", "Difference (95%)", "Effect size", "Holm's p"]
        parts = [[*header, "Verdict"], *(_comparison_row(claim, c) for c in ruling.comparisons)]
        shown_in = claim.target.capitalize().replace("Table", "Table ").replace("gure", "gure ")
        rows.append(
            [
                Entry(claim.text, parts=parts),
                f"§{claim.section}, {shown_in}",
                _evidence(ruling),
                p_text(ruling.p),
                verdict_entry(ruling),
            ]
        )
    return rows


def _evidence(ruling: Ruling) -> str:
    if not math.isnan(ruling.chance):
        return f"holds in {ruling.chance:.0%} of matchups"
    if len(counted := ruling.counted) > 1:
        return Entry(interval_entry(ruling.difference, 2), notes=["sds, paired by source"])
    return _difference(ruling.claim, counted[0]) if counted else ""


def _difference(claim: Claim, comparison: Comparison) -> str:
    if not comparison.difference:
        return ""
    measures = [measure(cell, claim.score) for cell in comparison.cells]
    if not claim.relative:
        shown = interval_entry(comparison.difference, measures[0].decimals)
        offset, name = comparison.contrast.offset, measures[0].name
        return Entry(shown, notes=[f"{offset:g} less our {name}" if offset else name])
    means = [each.values.mean() for each in measures]
    changes = ", ".join(f"{new / old - 1:+.0%}" for old, new in batched(means, 2, strict=True))
    notes = [f"log ratio; SRPL changes {measures[0].name} by {changes} with lidar, depth and RGB"]
    return Entry(interval_entry(comparison.difference, 2), notes=notes)


def _comparison_row(claim: Claim, comparison: Comparison) -> list[str]:
    cells = comparison.cells
    means = [mean_entry(cell, measure(cell, claim.score)) for cell in cells]
    return [
        comparison.contrast.label,
        Entry("; ".join(means), items=means),
        _difference(claim, comparison),
        size_text(comparison.effect_size),
        p_text(comparison.p_holm),
        verdict_entry(comparison),
    ]
