"""seeds.csv: every value behind a mean."""

import csv
import io
from collections.abc import Iterable, Iterator

import pandas as pd

from srpl.core.cache import cache_lock
from srpl.core.files import write_text
from srpl.report.metrics import metrics_of
from srpl.report.results import Cell, Measure, Results
from srpl.report.scores import final
from srpl.report.tables import csv_text

COLUMNS = ["target", "env", "method", "metric", "seed", "value", "run"]


def write_seeds(shown: Iterable[Results]) -> None:
    """Replaces these targets' rows. Like their files, other targets' rows stay as they were."""
    fresh = {results.target.name: results for results in shown if results.cells}
    if not fresh:
        return
    path = next(iter(fresh.values())).path(".csv").with_name("seeds.csv")
    header, rows = [*COLUMNS, "stamp"], []
    for results in fresh.values():
        rows += _parse(csv_text(results, pd.DataFrame(_records(results), columns=COLUMNS)))
    names = {*fresh, *(row[0] for row in rows)}
    with cache_lock("seeds"):  # a workflow writes several targets at once
        earlier = _parse(path.read_text("utf-8", "replace")) if path.exists() else []
        rows += [row for row in earlier if len(row) == len(header) and row[0] not in names]
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([header, *sorted(rows, key=lambda r: r[0])])
        write_text(path, text.getvalue())


def measures_of(results: Results) -> Iterator[tuple[Cell, str, Measure]]:
    """The verdicts' final values stand under the targets that they come from."""
    for cell in results.cells if results.target.kind != "verdicts" else ():
        for metric in metrics_of(cell.series.env):
            yield cell, results.label(cell.series), final(cell, metric)
    yield from results.measures


def _records(results: Results) -> Iterator[list[object]]:
    """A seed that diverged has a row with no value."""
    for cell, label, measure in measures_of(results):
        values = dict(zip(cell.seeds, measure.values, strict=True))
        for run in cell.planned:
            if run.seed in values or run.seed in cell.diverged:
                about = results.target.name, cell.series.env, label, measure.metric
                yield [*about, run.seed, values.get(run.seed), run.name]


def _parse(text: str) -> list[list[str]]:
    """The rows below the header."""
    return list(csv.reader(io.StringIO(text)))[1:]
