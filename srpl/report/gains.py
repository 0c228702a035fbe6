"""Setting one cell's runs against another's."""

from collections.abc import Iterable

import numpy as np

from srpl.paper.published import SEEDS, published
from srpl.report import verdict_rules
from srpl.report.metrics import SIGNS
from srpl.report.results import Cell
from srpl.report.statistics import Difference, Sample, Term, weighted_sum
from srpl.report.verdict_rules import Effect, Verdict


def term(weight: float, cell: Cell, values: np.ndarray) -> Term:
    return Term(weight, dict(zip(cell.seeds, values, strict=True)), cell.lineage)


def difference(cell: Cell, reference: Cell, metric: str) -> Difference:
    """The first's final mean minus the second's: paired if they share sources, else Welch's."""
    return weighted_sum(
        [term(1, cell, cell.final(metric)), term(-1, reference, reference.final(metric))]
    )


def effect(cell: Cell, baseline: Cell, metric: str) -> Effect:
    """Our gain, beside Table 1's for the same task and algorithm."""
    ours = Sample.of(cell.final(metric)), Sample.of(baseline.final(metric))
    gain = difference(cell, baseline, metric).times(SIGNS[metric])
    printed = published_pair(cell.series.env, cell.series.algo, metric)
    return Effect.between(ours, printed, SIGNS[metric], gain)


def published_pair(env: str, algo: str, metric: str) -> tuple[Sample, Sample]:
    """With SRPL, then without."""
    srpl, plain = (published(1)[env, "", method, metric] for method in (f"SR-{algo}", algo))
    return Sample(srpl.mean, srpl.sd, SEEDS), Sample(plain.mean, plain.sd, SEEDS)


def shared_seeds(cells: Iterable[Cell]) -> int:
    """The fewest runs behind any part of a comparison, where paired runs need their partners."""
    lineages: dict[str, set[int]] = {}
    for cell in cells:
        lineages[cell.lineage] = lineages.get(cell.lineage, set(cell.seeds)) & set(cell.seeds)
    return min(map(len, lineages.values()))


def withheld(cells: list[Cell]) -> Verdict | None:
    """Why these cells can carry no verdict, if they cannot.

    The first five seeds must all be there, since the first to finish are no fair sample. Any
    further seed counts once it has finished.
    """
    needed = [(cell, run.seed) for cell in cells for run in cell.planned[:SEEDS]]
    if diverged := sum(seed in cell.diverged for cell, seed in needed):
        return Verdict("not comparable", f"{diverged} seed(s) diverged")
    fewest, changed = min(len(cell.runs) for cell in cells), any(cell.changed for cell in cells)
    verdict = verdict_rules.withheld(fewest, changed)
    if not verdict and any(seed not in cell.seeds for cell, seed in needed):
        return Verdict("not comparable", "some seeds are unfinished")
    return verdict
