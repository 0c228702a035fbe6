"""Writing a target's outputs."""

from collections.abc import Callable
from functools import cache, partial

import matplotlib as mpl

from srpl.paper.request import Request
from srpl.paper.series import Target
from srpl.report import (
    calibration,
    comparison,
    curves,
    diagram,
    island,
    sensitivity,
    study,
    table1,
    table2,
    tradeoff,
)
from srpl.report.overview import write_overview
from srpl.report.rendering import Renderer
from srpl.report.results import Results, StudyResults
from srpl.report.seeds import write_seeds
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
    "sensitivity": sensitivity.write,
    "study": study.write,
}


def build(request: Request, name: str, cores: int = 1) -> None:
    if write_targets(request, request.find_targets(name), cores):
        print(f"Written to {request.output_folder}")
    else:
        print(f"envs and algos select no run of {name}")


def write_targets(request: Request, targets: list[Target], cores: int = 1) -> list[Results]:
    """Several targets also get the verdicts and the report."""
    request.check_size(targets)
    with mpl.rc_context(STYLE), Renderer(min(cores, len(targets))) as renderer:
        library_of = cache(partial(StudyResults, request, renderer=renderer))
        # Every log is checked before any output is replaced.
        loaded = [
            Results(library_of(request.store_for(target)), target)
            for target in targets
            if request.series(target) or not target.series
        ]
        for results in loaded:
            WRITERS[results.target.kind](results)
        write_seeds(loaded)
        if len(targets) > 1:
            print(write_overview(library_of(request.store), loaded))
        elif loaded:
            print(*loaded[0].printed or [*loaded[0].findings, loaded[0].stamp], sep="\n")
    return loaded
