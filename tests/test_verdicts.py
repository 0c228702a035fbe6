"""The verdict rules, on simulated experiments whose truth is known."""

import numpy as np
import pytest
from scipy import stats

from srpl.paper.published import Published, published
from srpl.report.statistics import Difference, Sample, holm, pooled_improvement
from srpl.report.verdict_rules import judge_number, withheld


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
