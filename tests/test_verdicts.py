"""The verdict rules, on simulated experiments whose truth is known."""

import numpy as np
import pytest
from scipy import stats

from srpl.paper.published import Published, published
from srpl.report.statistics import (
    Difference,
    Sample,
    Term,
    holm,
    mean_of_related,
    pooled_improvement,
    weighted_log_sum,
    weighted_sum,
)
from srpl.report.verdict_rules import Effect, judge_likeness, judge_number, withheld


def verdict_rates(shift, trials=400):
    rng, names = np.random.default_rng(0), []
    for paper, ours in rng.normal(size=(trials, 2, 5)):
        printed = Published(paper.mean(), paper.std(ddof=1), 0, 0, "", "")
        names.append(judge_number(printed, ours + shift, untrained=-100).name)
    return {name: names.count(name) / trials for name in ("reproduced", "not reproduced")}


def test_an_exact_replica_usually_passes_and_a_distant_one_fails():
    exact, distant = verdict_rates(0), verdict_rates(4)
    assert 0.58 < exact["reproduced"] < 0.72 and exact["not reproduced"] < 0.07
    assert distant["reproduced"] < 0.01 and distant["not reproduced"] > 0.98


def test_verdicts_say_why():
    paper, ours = Published(10, 1, 0.05, 0.05, "", ""), np.array([9, 9.5, 10, 10.5, 11])
    assert "uninformative" in judge_number(paper, ours, untrained=9).detail
    assert judge_number(paper, ours + 5, untrained=0) == ("not reproduced", "ours is higher")
    assert "seeds like these" in judge_number(paper, 4 * ours - 30, untrained=0).detail
    names = [withheld(*case).name for case in ((0, False), (2, False), (5, True))]
    assert names == ["not run", "not comparable", "not comparable"] and not withheld(3, False)


def test_welch_equals_scipys():
    a, b = np.random.default_rng(0).normal([[0], [1]], [[1], [3]], (2, 6))
    ours, theirs = (
        Difference.between(Sample.of(a[:4]), Sample.of(b)),
        stats.ttest_ind(a[:4], b, equal_var=False),
    )
    assert (ours.p, *ours.interval(0.9)) == pytest.approx(
        (theirs.pvalue, *theirs.confidence_interval(0.9))
    )


def test_the_published_table_has_ten_significant_differences_and_none_after_holm():
    table = {key: Sample(value.mean, value.sd, 5) for key, value in published(1).items()}
    p_values = [
        Difference.between(table[env, "", f"SR-{method}", metric], baseline).p
        for (env, _, method, metric), baseline in table.items()
        if not method.startswith("SR-")
    ]
    assert (
        len(p_values) == 32
        and sum(p < 0.05 for p in p_values) == 10
        and holm(p_values).min() > 0.05
    )
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


def test_the_pooled_test_keeps_its_error_rate_and_finds_a_real_gain():
    rng = np.random.default_rng(0)

    def rejections(gain):
        experiments = rng.normal(size=(300, 8, 2, 5)) + np.array([[gain], [0]])
        return np.mean([pooled_improvement(pairs, 400)[1] < 0.05 for pairs in experiments])

    assert rejections(0) < 0.08 and rejections(1) > 0.95
    assert pooled_improvement([(np.array([2, 4]), np.array([1, 2, 5]))])[0] == pytest.approx(
        3.5 / 6
    )


@pytest.mark.parametrize(
    ("gain", "sd", "verdict"),
    [
        *((10, 2, "confirmed"), (20, 2, "confirmed"), (4, 2, "smaller")),
        *((0, 2, "ruled out"), (-6, 2, "ruled out"), (4, 9, "inconclusive")),
    ],
)
@pytest.mark.parametrize("sign", [1, -1])
def test_each_effect_verdict_by_hand(gain, sd, verdict, sign):
    """The paper gains 10, with sds of 2. Ours of sd 2 has an error of √1.6 on 8 degrees."""
    paper = Sample(50 + sign * 10, 2, 5), Sample(50, 2, 5)
    effect = Effect.between((Sample(30 + sign * gain, sd, 5), Sample(30, sd, 5)), paper, sign)
    assert effect.verdict == verdict
    if sd == 2:
        half = 2.306 * 1.6**0.5
        assert effect.ours.interval() == pytest.approx((gain - half, gain + half), abs=1e-3)
        assert effect.p_compatible == pytest.approx(2 * stats.t.sf(abs(gain - 10) / 3.2**0.5, 16))


def test_a_wider_spread_of_ours_never_reads_as_a_smaller_gain():
    paper = Sample(12, 1, 5), Sample(10, 1, 5)
    pooled = Effect.pooled([Effect.between((Sample(2, 7, 5), Sample(0, 7, 5)), paper)] * 10)
    assert pooled.ours.estimate == pooled.published.estimate == pytest.approx(2 / 5)
    assert pooled.p_compatible == 1


def effect_rates(seeds, paired, sds, trials, pairs=8):
    """By the share of the published gain that is true: how often ours is shown, and short.

    `sds` are of our SR runs, our baseline's, and the paper's two. Tasks differ in scale.
    """
    rng, scales = np.random.default_rng(0), np.geomspace(0.01, 1000, pairs)
    noise = rng.normal(size=(trials, pairs, 4, seeds))
    if paired:
        noise[:, :, 0] = 0.9 * noise[:, :, 1] + 0.19**0.5 * noise[:, :, 0]
    noise *= np.outer(scales, sds)[..., None]
    ours, theirs = noise[:, :, :2], noise[:, :, 2:, :5]
    means = np.concatenate([ours.mean(3), theirs.mean(3)], axis=2).tolist()
    spreads = np.concatenate([ours.std(3, ddof=1), theirs.std(3, ddof=1)], axis=2).tolist()
    outcomes = {share: ([], []) for share in (0, 0.5, 1)}
    for trial in range(trials):
        effects = {share: [] for share in outcomes}
        for pair, true_gain in enumerate((1.25 * scales).tolist()):
            groups = zip(
                means[trial][pair], spreads[trial][pair], (seeds, seeds, 5, 5), strict=True
            )
            srpl, plain, their_srpl, their_plain = (Sample(*group) for group in groups)
            paper = their_srpl._replace(mean=their_srpl.mean + true_gain), their_plain
            gain = Difference.between(srpl, plain)
            if paired:
                runs = (dict(enumerate(values)) for values in ours[trial, pair].tolist())
                gain = weighted_sum([Term(1, next(runs), "source"), Term(-1, next(runs), "source")])
            for share, found in effects.items():
                moved = gain._replace(estimate=gain.estimate + share * true_gain)
                found.append(Effect.between((srpl, plain), paper, gain=moved))
        for share, (single, pooled) in outcomes.items():
            single += [(effect.shown, effect.short) for effect in effects[share][:4]]
            pooled += [(effect.shown, effect.short) for effect in [Effect.pooled(effects[share])]]
    return {
        share: np.array([np.mean(each, 0) for each in both]) for share, both in outcomes.items()
    }


@pytest.mark.parametrize("seeds", [5, 20])
@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("sds", [(1, 1, 1, 1), (3, 1, 0.5, 1.5)])
def test_effect_verdicts_keep_both_error_rates_per_pair_and_pooled(seeds, paired, sds):
    rates = effect_rates(seeds, paired, sds, trials=1000)
    (shown, short) = np.transpose([rates[share] for share in (0, 0.5, 1)])
    assert shown[:, 0].max() < 0.04 and short[:, 2].max() < 0.04
    assert (np.diff(shown) >= 0).all() and (np.diff(short) <= 0).all()
    assert shown[1, 2] > 0.5 and short[1, 0] > 0.35  # pooled, it finds a gain and its absence


def test_runs_that_share_a_source_are_paired_as_scipy_pairs_them():
    a, b = np.random.default_rng(0).normal(size=(2, 6))
    terms = [Term(1, dict(enumerate(a)), "source"), Term(-1, dict(enumerate(b[:5])), "source")]
    assert weighted_sum(terms).p == pytest.approx(stats.ttest_rel(a[:5], b[:5]).pvalue)


def test_comparisons_that_share_sources_keep_their_error_rate():
    """As in Figure 15: three limits, and on each side one source for each seed."""
    rng, related, naive = np.random.default_rng(0), [], []
    for _ in range(500):
        runs = 0.95 * rng.normal(size=(1, 2, 5)) + 0.3 * rng.normal(size=(3, 2, 5))
        sums = [[Term(1 - 2 * i, dict(enumerate(pair[i])), i) for i in (0, 1)] for pair in runs]
        related.append(mean_of_related(sums).p < 0.05)
        naive.append(pooled_improvement(runs, 200)[1] < 0.05)
    assert np.mean(related) < 0.065 and np.mean(naive) > 0.13


def test_a_trend_in_ratios_is_not_found_where_every_ratio_is_the_same():
    rng, means, weights = (
        np.random.default_rng(0),
        (6, 12, 4, 8, 3, 6),
        (1, -1, -0.5, 0.5, -0.5, 0.5),
    )
    found = [
        weighted_log_sum(
            [
                Term(weight, dict(enumerate(rng.gamma(4, mean / 4, 5))), index)
                for index, (weight, mean) in enumerate(zip(weights, means, strict=True))
            ]
        ).p
        for _ in range(600)
    ]
    assert np.mean(np.array(found) < 0.05) < 0.07


def test_likeness_needs_more_than_finding_no_difference():
    cases = Difference(0.2, 0.3, 8), Difference(0.2, 3, 8), Difference(4, 0.5, 8)
    names = [judge_likeness(case, margin=2).name for case in cases]
    assert names == ["supported", "inconclusive", "contradicted"]
