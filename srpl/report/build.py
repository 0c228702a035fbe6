"""Writing a target's outputs."""

from pkgutil import resolve_name

import matplotlib as mpl

from srpl.paper.study import Study
from srpl.paper.targets import find_targets
from srpl.report.results import Results
from srpl.report.style import STYLE


def build(study: Study, name: str) -> None:
    targets = find_targets(name)
    study.check(targets)
    # Every log is checked before any output is replaced.
    loaded = [
        Results(study, target) for target in targets if study.series(target) or not target.series
    ]
    for results in loaded:
        with mpl.rc_context(STYLE):
            resolve_name(f"srpl.report.{results.target.writer}")(results)
        if results.path(".md").exists():
            print(results.path(".md").read_text(encoding="utf-8"))
    print(f"Written to {study.output_folder}")
