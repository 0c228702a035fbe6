"""`python -m srpl.report.readme` rewrites the README's results from the shipped logs."""

from srpl.core.files import write_text
from srpl.core.project import PROJECT
from srpl.paper.request import Request
from srpl.paper.targets import TARGETS
from srpl.report.answer import full_answer
from srpl.report.results import Results, StudyResults
from srpl.report.verdicts import Verdicts

START, END = "<!-- python -m srpl.report.readme writes this part. -->\n", "<!-- End. -->\n"


def updated(readme: str) -> str:
    library = StudyResults(Request([("source", "archive")]))
    table1, study = (Results(library, TARGETS[name]) for name in ("table1", "study"))
    found = full_answer(table1, Verdicts.of(library), study)
    before, rest = readme.split(START)
    return f"{before}{START}{found.markdown()}{END}{rest.split(END)[1]}"


if __name__ == "__main__":
    path = PROJECT / "README.md"
    write_text(path, updated(path.read_text(encoding="utf-8")))
