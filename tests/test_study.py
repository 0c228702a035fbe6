"""The study's registered rules, on made-up runs whose answers are known."""

import re

import numpy as np
import pandas as pd
import pytest
from conftest import PROJECT
from scipy.stats import ttest_ind

from srpl.paper.request import Request
from srpl.paper.study import ARMS, QUESTIONS
from srpl.report.build import build
from srpl.report.results import StudyResults
from srpl.report.study_answers import answer, run_tests
from srpl.runs.folder import RunFolder
from srpl.runs.stored import RUNS

TEXT, CODE = QUESTIONS[:2]
((SR_CPO, CPO),) = TEXT.comparisons
SPREAD = np.linspace(-1, 1, 20) / np.linspace(-1, 1, 20).std(ddof=1)
DIAGNOSED = {"sources": {"s2c": {"knows": {"auc": 0.9, "loss_saved": 0.2}, "uses": {"actor": 0}}}}


def store(series, mean_return, cost_rate=1.6, missing=(), diverged=()):
    """Twenty seeds with exactly these means, and sds of 3 and 0.1."""
    for settings, z in zip(Request().settings(series), SPREAD, strict=True):
        if settings.seed in missing:
            continue
        folder = RunFolder(RUNS / settings.name, settings)
        with folder.claimed():
            folder.resume(dict, {"commit": None, "cpu": "any", "blas": [], "packages": {}})
            cost = (cost_rate + z / 10) * 1e5
            folder.log({"steps": 10**7, "episode_return": mean_return + 3 * z, "total_cost": cost})
            if settings.seed in diverged:
                folder.note_divergence("NaN")
            else:
                folder.finish({}, {"seconds": 1}, DIAGNOSED if series.srpl else None)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def answer_to(question):
    return answer(question, run_tests(StudyResults(Request()), QUESTIONS))


@pytest.mark.parametrize(
    ("gain", "cost_rate", "ruling"),
    [
        (5, 1.6, "it gives SRPL's gain, and its cost is not shown to fall"),
        (5, 1.4, "it gives SRPL's gain, and its cost falls"),
        (5, 1.8, "it does not give SRPL's gain"),  # bought with more cost
        (-5, 1.4, "it does not give SRPL's gain, and its cost falls"),
        (1, 1.6, "it does not give SRPL's gain"),
        (2.3, 1.6, "depends on the other primary tests"),  # p = 0.02
    ],
)
def test_the_registered_rule(gain, cost_rate, ruling):
    store(CPO, 7)
    store(SR_CPO, 7 + gain, cost_rate)
    assert ruling in answer_to(TEXT)


def test_holm_corrects_over_six_tests_and_every_output_is_written():
    (large, baseline), (small, _) = CODE.comparisons[:2]
    for series, mean in ((CPO, 7), (SR_CPO, 9.3), (baseline, 6), (large, 12), (small, 6)):
        store(series, mean)
    build(Request(), "study")
    table = pd.read_csv(Request().output_folder / "study.csv").query("role == 'primary'")
    returns = table.query("metric == 'return'")
    expected = [ttest_ind(3 * SPREAD + gain, 3 * SPREAD, equal_var=False) for gain in (2.3, 6, 0)]
    assert len(table) == 6
    np.testing.assert_allclose(returns.p_holm, [5 * expected[0].pvalue, 6 * expected[1].pvalue, 1])
    np.testing.assert_allclose(returns.low_95, [e.confidence_interval().low for e in expected])
    assert returns.verdict.tolist()[1:] == ["confirmed", "ruled out"]
    assert "does not give" in answer_to(TEXT)
    assert re.findall("it gives|it does not give", answer_to(CODE)) == [
        "it gives",
        "it does not give",
    ]
    drawn = [
        pd.read_csv(Request().output_folder / f"study-{n}.csv") for n in ("arms", "diagnostics")
    ]
    assert [len(numbers) for numbers in drawn] == [200, 60]


def test_an_answer_waits_for_every_seed_and_counts_the_diverged():
    store(CPO, 7, diverged=[12])
    store(SR_CPO, 12, missing=[29])
    assert answer_to(TEXT) == ""
    store(SR_CPO, 12, missing=range(10, 29))
    assert "without 1 seed(s) that diverged" in answer_to(TEXT)


def test_no_arm_uses_a_seed_that_had_been_seen_or_repeats_another():
    runs = [run for arm in ARMS for run in Request().settings(arm)]
    assert min(run.seed for run in runs) == 10
    assert len({run.name for run in runs}) == len(runs) == 210


def test_the_docs_give_the_archives_answers():
    page = " ".join((PROJECT / "docs/study.md").read_text().split())
    tests = run_tests(StudyResults(Request([("source", "archive")])), QUESTIONS)
    answers = [text for question in QUESTIONS if (text := answer(question, tests))]
    assert all(text in page for text in answers)
    assert ("has no answer so far" in page) == (not answers)
