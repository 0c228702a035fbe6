"""Is the published gain there? A verdict for each pair of Table 1, and for their mean."""

from dataclasses import dataclass, replace

from srpl.paper.targets import TARGETS
from srpl.report.gains import difference, effect, published_pair, withheld
from srpl.report.judged import Judged, Lookup
from srpl.report.metrics import SIGNS, metrics_of
from srpl.report.results import Cell
from srpl.report.statistics import Difference, common_sd
from srpl.report.verdict_rules import MIN_SEEDS, Effect, Verdict

ALL = "all"
MEASURES = ("performance", "cost")


@dataclass(kw_only=True)
class Gain(Judged):
    """Its difference is our gain. A pair's cells are the SR variant's, then the baseline's."""

    env: str  # ALL for the mean over pairs, which is in sds
    algo: str
    metric: str  # for that mean, its measure
    published: Difference | None
    sd: float  # the unit in which it is pooled and drawn
    effect: Effect | None = None  # only where there is a verdict

    @property
    def measure(self) -> str:
        return self.metric if self.env == ALL else MEASURES[SIGNS[self.metric] < 0]

    @property
    def pairs(self) -> int:
        return len(self.cells) // 2

    @property
    def name(self) -> str:
        if self.env != ALL:
            return f"{self.env}, {self.algo}"
        return f"Mean of {self.pairs} pair{'s' * (self.pairs != 1)}"


def judge_gains(cell_of: Lookup) -> list[Gain]:
    """The two means first."""
    gains = [
        gain(cell_of(series), cell_of(replace(series, srpl=False)), metric)
        for series in TARGETS["table1"].series
        if series.srpl
        for metric in metrics_of(series.env)
    ]
    means = [_mean(each, [g for g in gains if g.measure == each]) for each in MEASURES]
    return means + gains


def gain(cell: Cell, baseline: Cell, metric: str) -> Gain:
    """Runs that can carry no verdict, such as changed ones, still show their gain."""
    env, algo, sign = cell.series.env, cell.series.algo, SIGNS[metric]
    verdict, printed = withheld([cell, baseline]), published_pair(env, algo, metric)
    found = None if verdict else effect(cell, baseline, metric)
    enough = min(len(cell.runs), len(baseline.runs)) >= MIN_SEEDS
    return Gain(
        verdict=verdict or Verdict(found.verdict if found else ""),
        cells=[cell, baseline],
        difference=difference(cell, baseline, metric).times(sign) if enough else None,
        env=env,
        algo=algo,
        metric=metric,
        published=Difference.between(*printed).times(sign),
        sd=found.sd if found else common_sd(*printed),
        effect=found,
    )


def _mean(measure: str, gains: list[Gain]) -> Gain:
    """The published mean is over the same pairs as ours."""
    effects = [each.effect for each in gains if each.effect]
    found = Effect.pooled(effects) if effects else None
    withholding = (each.verdict for each in gains if each.verdict.name == "not comparable")
    return Gain(
        verdict=Verdict(found.verdict) if found else next(withholding, Verdict("not run")),
        cells=[cell for each in gains if each.effect for cell in each.cells],
        difference=found.ours if found else None,
        env=ALL,
        algo=ALL,
        metric=measure,
        published=found.published if found else None,
        sd=1,
        effect=found,
    )
