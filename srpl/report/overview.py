"""verdicts.csv, report.html and the terminal's summary."""

import base64
import math
from collections import Counter, defaultdict
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from srpl.config.schema import flatten
from srpl.config.settings import declarations
from srpl.config.values import show
from srpl.core.files import write_text
from srpl.paper.series import Target
from srpl.paper.targets import TARGETS
from srpl.report.audit import audit
from srpl.report.metrics import HEADINGS, metrics_of
from srpl.report.results import Results, StudyResults
from srpl.report.tables import banner, markdown_table, mean_and_sd, with_interval, write_csv
from srpl.report.verdicts import verdicts
from srpl.runs.resolve import origins

Rows = list[list[str]]


def write_overview(library: StudyResults, shown: list[Results]) -> str:
    """Writes both files and verdicts.md, and returns the summary."""
    every_series = tuple(series for target in TARGETS.values() for series in target.series)
    whole = Results(library, Target("verdicts", "Verdicts", every_series))
    frame = verdicts(library)
    write_csv(whole, frame)
    numbers, claims, comparisons = (
        frame[frame["kind"] == kind] for kind in ("number", "claim", "comparison")
    )
    tallies = {"Published numbers": _tally(numbers), "Claims": _tally(claims)}
    summary = [
        f"# Verdicts\n\n{banner(whole)}"
        + "\n".join(f"- {what}: {tally}." for what, tally in tallies.items())
    ]
    for rows in (
        _number_rows(numbers[numbers["p"].notna()]),
        _claim_rows(claims[claims["p"].notna()]),
    ):
        summary += [markdown_table(rows)] if rows[1:] else []
    text = "\n\n".join(summary) + "\n"
    write_text(whole.path(".md"), text)

    templates = Environment(
        loader=PackageLoader("srpl.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("report.html").render(
        stamp=whole.stamp,
        tallies=tallies,
        groups=_groups(numbers, claims),
        numbers={
            f"Table {n}": _number_rows(numbers[numbers["target"] == f"table{n}"]) for n in (1, 2)
        },
        claims=_claim_rows(claims),
        comparisons=_comparison_rows(comparisons),
        audit=audit(),
        outputs=[_output(results) for results in shown],
        settings=_setting_rows(whole),
        provenance=_provenance_rows(whole),
    )
    write_text(whole.path(".md").with_name("report.html"), page)
    return text


def _tally(frame: pd.DataFrame) -> str:
    return ", ".join(
        f"{count} {verdict}" for verdict, count in sorted(Counter(frame["verdict"]).items())
    )


def _groups(numbers: pd.DataFrame, claims: pd.DataFrame) -> dict[str, list[str]]:
    """By verdict: the claims, then the numbers, named if they are few."""
    groups: dict[str, list[str]] = {}
    for verdict in (
        "reproduced",
        "supported",
        "not reproduced",
        "contradicted",
        "inconclusive",
        "not comparable",
        "not run",
    ):
        items = (
            claims.loc[claims["verdict"] == verdict]
            .apply(lambda r: _with_detail(r["claim"], r["detail"]), axis=1, result_type="reduce")
            .tolist()
        )
        for (target, env), rows in numbers[numbers["verdict"] == verdict].groupby(
            ["target", "env"], sort=False
        ):
            names = (
                f"{r.method} {r.sensor} {str(r.metric).removesuffix('_x100')}".replace("_", " ")
                + " (uninformative)" * ("uninformative" in str(r.detail))
                for r in rows.itertuples()
            )
            items.append(
                f"Table {str(target)[-1]}, {env}: "
                + (
                    f"{len(rows)} numbers"
                    if verdict in ("not run", "not comparable")
                    else ", ".join(names)
                )
            )
        groups |= {verdict: items} if items else {}
    return groups


def _with_detail(text: Any, detail: Any) -> str:
    return f"{text} ({detail})" if detail else str(text)


def _optional(value: Any, style: str) -> str:
    return "" if math.isnan(value) else format(value, style)


def _gap(row: Any) -> str:
    if math.isnan(row.difference):
        return ""
    decimals = 0 if row.high_95 - row.low_95 > 20 else 2
    return with_interval(row.difference, row.low_95, row.high_95, decimals)


def _number_rows(numbers: pd.DataFrame) -> Rows:
    rows = [
        ["Task", "Method", "Metric", "Published", "Ours", "Seeds", "Difference (95%)", "Verdict"]
    ]
    row: Any
    for row in numbers.itertuples():
        ours = mean_and_sd(row.mean, row.sd, metrics_of(row.env)[row.metric])
        cells = _with_detail(row.env, row.sensor), row.method, HEADINGS[row.metric], row.published
        rows.append(
            [*cells, ours, f"{row.seeds:.0f}", _gap(row), _with_detail(row.verdict, row.detail)]
        )
    return rows


def _claim_rows(claims: pd.DataFrame) -> Rows:
    rows = [["Claim", "Target", "Evidence", "p", "Verdict"]]
    row: Any
    for row in claims.itertuples():
        chance = row.chance_of_improvement
        evidence = _gap(row) if math.isnan(chance) else f"holds in {chance:.0%} of pairs of runs"
        rows.append(
            [
                row.claim,
                row.target,
                evidence,
                _optional(row.p, ".2g"),
                _with_detail(row.verdict, row.detail),
            ]
        )
    return rows


def _comparison_rows(comparisons: pd.DataFrame) -> Rows:
    rows = [["Claim", "Comparison", "Gain (95%)", "Effect size", "Holm p", "Verdict"]]
    row: Any
    for row in comparisons.itertuples():
        sizes = _optional(row.effect_size, ".1f"), _optional(row.p_holm, ".2g")
        rows.append(
            [row.claim, row.subject, _gap(row), *sizes, _with_detail(row.verdict, row.detail)]
        )
    return rows


def _output(results: Results) -> dict[str, Any]:
    pictures = [results.path(suffix) for suffix in (".png", "-curves.png")]
    picture = next(
        (base64.b64encode(p.read_bytes()).decode() for p in pictures if p.exists()), None
    )
    ran = not results.cells or any(cell.runs for cell in results.cells)
    return {
        "title": results.target.title,
        "ran": ran,
        "picture": picture,
        "rows": results.tables[0].rows if results.tables else [],
        "stamp": results.stamp,
    }


def _setting_rows(whole: Results) -> Rows:
    """Each value that a setting takes, with its origin and where it is used."""
    users: dict[tuple[str, str, str], set[tuple[str, str]]] = defaultdict(set)
    for cell in whole.cells:
        settings = whole.request.run(cell.series)
        values = flatten(settings)
        for key, origin in origins(settings).items():
            swept = origin.value == "user" and key not in cell.changed
            if key in values and key != "transfer.source":
                users[key, show(values[key]), "the target" if swept else origin.value].add(
                    (settings.env, settings.algo)
                )
    rows, order = (
        [["Setting", "Value", "Origin", "Tasks", "Algorithms", "Meaning"]],
        list(declarations()),
    )
    for (key, value, source), cells in sorted(
        users.items(), key=lambda item: order.index(item[0][0])
    ):
        tasks, algorithms = (", ".join(sorted(set(names))) for names in zip(*cells, strict=True))
        rows.append([key, value, source, tasks, algorithms, declarations()[key].meaning])
    return rows


def _provenance_rows(whole: Results) -> Rows:
    seconds = defaultdict(list)
    for record in {run.folder: run.record for cell in whole.cells for run in cell.runs}.values():
        packages = ", ".join(f"{name} {version}" for name, version in record["packages"].items())
        hardware = ", ".join(filter(None, [record["cpu"], record.get("gpu")]))
        seconds[str(record["commit"]), hardware, ", ".join(record["blas"]), packages].append(
            record["seconds"]
        )
    rows = [["Runs", "Hours by the clock", "Commit", "Hardware", "BLAS", "Packages"]]
    return rows + [
        [str(len(times)), f"{sum(times) / 3600:.2f}", *made] for made, times in seconds.items()
    ]
