"""verdicts.csv, verdicts.md, report.html and the terminal's summary."""

from srpl.core.files import write_text
from srpl.paper.claims import COST, PERFORMANCE
from srpl.paper.series import Target
from srpl.paper.targets import TARGETS
from srpl.report import effects
from srpl.report.answer import full_answer
from srpl.report.page import write_page
from srpl.report.results import Cell, Measure, Results, StudyResults
from srpl.report.scores import measure
from srpl.report.seeds import write_seeds
from srpl.report.tables import markdown_table, write_csv
from srpl.report.verdicts import Verdicts, claim_rows, number_rows


def write_overview(library: StudyResults, shown: list[Results]) -> str:
    """Returns the summary."""
    series = tuple(s for target in TARGETS.values() if not target.archived for s in target.series)
    whole = Results(library, Target("verdicts", "Verdicts", series, "verdicts"))
    verdicts = Verdicts.of(library)
    write_csv(whole, verdicts.frame())
    _note_scores(whole, verdicts)
    write_seeds([whole])

    study = next((results for results in shown if results.target.name == "study"), None)
    found = full_answer(Results(library, TARGETS["table1"]), verdicts, study)
    tallies = "".join(f"- {what}: {tally}.\n" for what, tally in verdicts.tallies().items())
    summary = f"{effects.summary(whole, found, verdicts.gains)}\n{tallies}"
    tables = {
        "Claims": claim_rows(each for each in verdicts.rulings if each.verdict.given),
        "Published numbers": number_rows(each for each in verdicts.numbers if each.verdict.given),
    }
    rest = (f"\n## {name}\n\n{markdown_table(rows)}\n" for name, rows in tables.items() if rows[1:])
    write_text(whole.path(".md"), summary + "".join(rest))
    page = whole.path(".md").with_name("report.html")
    write_page(page, whole, found, verdicts, shown)
    return f"{summary}\n{page.name} has every verdict, with the seeds and runs behind it."


def _note_scores(whole: Results, verdicts: Verdicts) -> None:
    """What claims measure beyond the final metrics, once for each series."""
    scored: dict[tuple[str, str], tuple[Cell, str, Measure]] = {}
    for ruling in verdicts.rulings:
        claim = ruling.claim
        if claim.score not in (PERFORMANCE, COST):
            results = Results(whole.library, TARGETS[claim.target])
            for cell in ruling.cells:
                label = f"{claim.target}: {results.label(cell.series)}"
                scored.setdefault(
                    (cell.key, claim.score), (cell, label, measure(cell, claim.score))
                )
    whole.measures += scored.values()
