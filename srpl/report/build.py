"""Writing a target's outputs."""

from pkgutil import resolve_name

import matplotlib as mpl

from srpl.paper.request import Request
from srpl.report.results import Results, StudyResults
from srpl.report.style import STYLE


def build(request: Request, name: str) -> None:
    targets, library = request.find_targets(name), StudyResults(request)
    request.check_size(targets)
    # Every log is checked before any output is replaced.
    loaded = [
        Results(library, target)
        for target in targets
        if request.series(target) or not target.series
    ]
    for results in loaded:
        with mpl.rc_context(STYLE):
            resolve_name(f"srpl.report.{results.target.writer}")(results)
        if results.rows and (len(targets) == 1 or any(cell.runs for cell in results.cells)):
            print(results.path(".md").read_text(encoding="utf-8"))
    if len(targets) > 1:
        from srpl.report.overview import write_overview

        print(write_overview(library, loaded))
    print(
        f"Written to {request.output_folder}"
        if loaded
        else f"envs and algos select no run of {name}"
    )
