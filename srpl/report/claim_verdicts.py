"""A verdict on each of the paper's claims, and on each comparison behind one."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from srpl.paper.claims import CLAIMS, COST, Claim, Contrast
from srpl.report.gains import term, withheld
from srpl.report.judged import Judged, Lookup
from srpl.report.scores import measure
from srpl.report.statistics import (
    Term,
    holm,
    mean_of_related,
    pooled_improvement,
    spread,
    weighted_log_sum,
    weighted_sum,
)
from srpl.report.verdict_rules import Verdict, judge_claim, judge_likeness


@dataclass(kw_only=True)
class Comparison(Judged):
    """Its difference is positive where the claim holds."""

    contrast: Contrast
    terms: list[Term]
    effect_size: float = math.nan
    p_holm: float = math.nan


@dataclass(kw_only=True)
class Ruling(Judged):
    """Of several comparisons it has a `chance`, or else a difference in sds."""

    claim: Claim
    comparisons: list[Comparison]
    p: float = math.nan
    chance: float = math.nan  # that one run beats another, as the claim says

    @property
    def counted(self) -> list[Comparison]:
        return _counted(self.comparisons)


def judge_claims(cell_of: Lookup) -> list[Ruling]:
    rulings = [rule_on(claim, cell_of) for claim in CLAIMS]
    tested = [(c, c.difference.p) for r in rulings for c in r.comparisons if c.difference]
    for (comparison, _), adjusted in zip(tested, holm([p for _, p in tested]), strict=True):
        comparison.p_holm = adjusted
    return rulings


def rule_on(claim: Claim, cell_of: Lookup) -> Ruling:
    comparisons = [_compare(claim, contrast, cell_of) for contrast in claim.contrasts]
    counted, cells = _counted(comparisons), [cell for each in comparisons for cell in each.cells]
    ruling = Ruling(
        verdict=_absence(comparisons), cells=cells, claim=claim, comparisons=comparisons
    )
    if not counted:
        return ruling
    if len(counted) > 1 and _independent_pairs(counted):
        ruling.chance, ruling.p = pooled_improvement([_oriented(each.terms) for each in counted])
        ruling.verdict = judge_claim(ruling.chance - 0.5, ruling.p)
    else:
        alone = counted[0] if len(counted) == 1 else None
        gain = alone.difference if alone else mean_of_related([each.terms for each in counted])
        assert gain
        ruling.difference, ruling.p = gain, gain.p
        ruling.verdict = alone.verdict if alone else judge_claim(gain.estimate, gain.p)
    if len(comparisons) > 1:
        detail = f"from {len(counted)} of {len(comparisons)} comparisons"
        ruling.verdict = ruling.verdict._replace(detail=detail)
    return ruling


def _compare(claim: Claim, contrast: Contrast, cell_of: Lookup) -> Comparison:
    cells, sign = [cell_of(series) for _, series in contrast.terms], 1 - 2 * (claim.score == COST)
    if verdict := withheld(cells):
        return Comparison(verdict=verdict, cells=cells, contrast=contrast, terms=[])
    values = [measure(cell, claim.score).values for cell in cells]
    if claim.relative and min(each.mean() for each in values) <= 0:
        verdict = Verdict("not comparable", "a mean is not above zero, so it has no ratio")
        return Comparison(verdict=verdict, cells=cells, contrast=contrast, terms=[])
    terms = [
        term(sign * weight, cell, each)
        for (weight, _), cell, each in zip(contrast.terms, cells, values, strict=True)
    ]
    gain = weighted_log_sum(terms) if claim.relative else weighted_sum(terms)
    gain = gain._replace(estimate=gain.estimate + contrast.offset)
    sd = 0 if claim.relative else spread(terms)
    return Comparison(
        verdict=judge_likeness(gain, claim.margin)
        if claim.margin
        else judge_claim(gain.estimate, gain.p),
        cells=cells,
        difference=gain,
        contrast=contrast,
        terms=terms,
        effect_size=gain.estimate / sd if sd else math.nan,
    )


def _counted(comparisons: list[Comparison]) -> list[Comparison]:
    given = [each for each in comparisons if each.verdict.given]
    points = Counter(each.contrast.curve for each in given)
    return [each for each in given if not each.contrast.curve or points[each.contrast.curve] > 1]


def _absence(comparisons: list[Comparison]) -> Verdict:
    """Why a claim has no verdict, should none of its comparisons count."""
    if any(each.verdict.given for each in comparisons):
        return Verdict("not run", "no curve has more than one point")
    started = (each.verdict for each in comparisons if each.verdict.name != "not run")
    return next(started, Verdict("not run"))


def _independent_pairs(comparisons: list[Comparison]) -> bool:
    lineages = [each.lineage for comparison in comparisons for each in comparison.terms]
    return len(set(lineages)) == len(lineages) == 2 * len(comparisons)


def _oriented(terms: list[Term]) -> tuple[np.ndarray, np.ndarray]:
    """The series that should win, then the other, scored so that higher is better."""
    first, second = (terms[0].weight * np.array(list(each.by_seed.values())) for each in terms)
    return first, second
