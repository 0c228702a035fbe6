"""Writing a target's outputs."""

from collections.abc import Callable
from functools import cache, partial

import matplotlib as mpl

from srpl.paper.request import Request
from srpl.report import (
    calibration,
    comparison,
    curves,
    diagram,
    island,
    study,
    table1,
    table2,
    tradeoff,
)
from srpl.report.overview import write_overview
from srpl.report.results import Results, StudyResults
from srpl.report.style import STYLE

# By a target's kind.
WRITERS: dict[str, Callable[[Results], None]] = {
    "curves": curves.write,
    "episodic cost": curves.write_episodic_cost,
    "comparison": comparison.write,
    "table1": table1.write,
    "table2": table2.write,
    "tradeoff": tradeoff.write,
    "diagram": diagram.write,
    "island learning": island.write_motivation,
    "island representation": island.write_representation,
    "island layouts": island.write_layouts,
    "calibration": calibration.write,
    "study": study.write,
}


@mpl.rc_context(STYLE)
def build(request: Request, name: str) -> None:
    targets, library_of = request.find_targets(name), cache(partial(StudyResults, request))
    request.check_size(targets)
    # Every log is checked before any output is replaced.
    loaded = [
        Results(library_of(request.store_for(target)), target)
        for target in targets
        if request.series(target) or not target.series
    ]
    for results in loaded:
        WRITERS[results.target.kind](results)
    if len(targets) > 1:
        print(write_overview(library_of(request.store), loaded))
    elif loaded:
        print(*(table.path.read_text(encoding="utf-8") for table in loaded[0].tables), sep="\n")
    print(
        f"Written to {request.output_folder}"
        if loaded
        else f"envs and algos select no run of {name}"
    )
