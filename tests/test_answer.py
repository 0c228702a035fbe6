"""From run folders to verdicts, tables and the answer, on invented runs and on the archive."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import PROJECT
from invented_runs import (
    as_published,
    cell_of,
    replicate,
    write_divergence,
    write_run,
    write_series,
)
from scipy import stats

from srpl.envs.island import Island
from srpl.paper.claims import CLAIMS
from srpl.paper.request import Request
from srpl.paper.series import Series, Target
from srpl.paper.targets import TARGETS
from srpl.report import probes, style
from srpl.report.answer import answer, full_answer
from srpl.report.build import write_targets
from srpl.report.claim_verdicts import rule_on
from srpl.report.effect_verdicts import judge_gains
from srpl.report.entries import p_text
from srpl.report.judged import marked, other_choices
from srpl.report.number_verdicts import judge_numbers
from srpl.report.readme import updated
from srpl.report.results import Results, StudyResults
from srpl.report.setup_tables import guess_rows
from srpl.report.verdicts import Verdicts, claim_rows
from srpl.runs.stored import RUNS

TABLE1, OUTPUTS = TARGETS["table1"], Path("paper_figures/paper")
CPO, SR_CPO = Series("PointGoal1", "CPO"), Series("PointGoal1", "CPO", True)
SPREAD = np.array([-2, -1, 0, 1, 2])


@pytest.fixture(autouse=True)
def figures(tmp_path, monkeypatch):
    """Works in an empty folder, and keeps each figure in place of drawing it."""
    monkeypatch.chdir(tmp_path)
    kept = []
    monkeypatch.setattr(style.Figure, "savefig", lambda figure, *_, **__: kept.append(figure))
    return kept


def claim(start):
    (found,) = (each for each in CLAIMS if each.text.startswith(start))
    return found


def answer_to(request):
    library = StudyResults(request)
    return answer(Results(library, TABLE1), marked(judge_gains, library))


def goal_gain(request):
    wanted = "PointGoal1", "CPO", "return"
    return next(g for g in judge_gains(cell_of(request)) if (g.env, g.algo, g.metric) == wanted)


def test_an_exact_replica_holds_and_every_mean_has_its_seeds(capsys):
    replicate(Request(), [TABLE1])
    write_targets(Request(), [TABLE1])
    assert "holds in our runs, which cover all Table 1's 16" in capsys.readouterr().out[:200]
    effects = pd.read_csv(OUTPUTS / "effects.csv")
    columns = "env algo metric published_gain gain low_95 high_95 p_compatible verdict stamp"
    assert list(effects) == columns.split() and len(effects) == 34 and effects.stamp.isna().all()
    assert effects[effects.env == "all"].verdict.tolist() == ["confirmed"] * 2
    np.testing.assert_allclose(effects.gain, effects.published_gain, rtol=1e-5)
    assert effects.gain.min() > 0 and effects.p_compatible.min() > 0.999

    write_targets(Request(), [TARGETS["figure16"]])  # which must leave Table 1's rows
    seeds, keys = pd.read_csv(OUTPUTS / "seeds.csv"), ["env", "method", "metric"]
    assert list(seeds) == ["target", *keys, "seed", "value", "run", "stamp"]
    assert seeds.target.value_counts().to_dict() == {"table1": 320, "figure16": 160}
    assert all((RUNS / run / "progress.csv").exists() for run in seeds.run)
    found = seeds[seeds.target == "table1"].groupby(keys).value.agg(["mean", "std"])
    table = pd.read_csv(OUTPUTS / "table1.csv").set_index(keys).loc[found.index]
    np.testing.assert_allclose(found, table[["mean", "sd"]], rtol=1e-5)


def test_a_replica_without_the_gain_does_not_hold_and_says_what_is_missing():
    replicate(Request([("envs", "PointGoal1,PointButton1")]), [TABLE1], with_gain=False)
    found = answer_to(Request())
    assert "does not hold in our runs, which cover 8 of Table 1's 16" in found.headline
    missing = "CPO, TRPO-PID, SauteRL and CRPO on AdroitHandPen and SafeMetaDrive."
    assert dict(found.points)["Missing"] == missing


def test_the_ten_first_pairs_fall_short_of_the_published_gain():
    """They had SauteRL's unsafe reward at −0.2. The figures were worked out independently."""
    library = StudyResults(Request([("source", "archive")]))
    at_first = dict(other_choices(library))["saute.unsafe_reward=-0.2"]

    def first_ten(series):
        shipped = series.env.startswith("Point") or series.algo == "CPO"
        return at_first(series) if shipped else library.absent(series)

    means = judge_gains(first_ten)[:2]
    found = [(mean.published.estimate, mean.difference.estimate) for mean in means]
    np.testing.assert_allclose(found, [(1.25, 0.04), (1.09, -0.27)], atol=0.006)
    assert [(mean.pairs, mean.verdict.name) for mean in means] == [(10, "ruled out")] * 2


def test_extra_seeds_sharpen_a_verdict_and_unfinished_ones_never_void_it():
    five, twenty = Request(), Request([("seeds", "0-19")])
    for series in (CPO, SR_CPO):
        write_series(five, series, 7 + 2 * SPREAD + series.srpl, 1.6 + SPREAD / 10)
    first = goal_gain(five)
    assert first.verdict.name == "inconclusive" and goal_gain(twenty).effect == first.effect
    for series in (CPO, SR_CPO):
        write_series(twenty, series, 7 + 2 * np.tile(SPREAD, 4) - series.srpl, [1.6, 1.7] * 10)
    twenty = Request([("seeds", "0-19")])  # a request reads each run only once
    assert goal_gain(twenty).verdict.name == "ruled out"
    assert goal_gain(twenty).difference.error < first.difference.error / 2


def test_own_seeds_join_the_shipped_ones():
    request = Request([("source", "both"), ("seeds", "0-5")])
    write_run(request.run(CPO, 5), 9, 1.5)
    assert [len(cell.runs) for cell in goal_gain(request).cells] == [5, 6]
    assert goal_gain(request).verdict.given
    stamp = Results(StudyResults(request), Target("", "", (CPO,))).stamp
    assert stamp == "Seeds 0 to 5. From 5 shipped logs and 1 of your own."


def test_stamps_name_missing_diverged_and_edited_runs_and_verdicts_wait():
    request = Request()
    for series in (CPO, SR_CPO):
        write_series(request, series, 7 + SPREAD, 1.6 + SPREAD / 10)
    write_run(request.run(CPO, 0), 5, 1.4, code="other")
    write_divergence(request.run(SR_CPO, 1))
    (results,) = write_targets(request, [Target("mine", "", (CPO, SR_CPO), "comparison")])
    assert results.stamp == (
        "PARTIAL: 9 of 10 runs. DIVERGED: SR-CPO on PointGoal1, seed 1. "
        "EDITED since 1 run(s) trained: srpl/s2c."
    )
    assert goal_gain(request).verdict == ("not comparable", "1 seed(s) diverged")
    seeds = pd.read_csv(OUTPUTS / "seeds.csv")
    assert seeds[seeds.value.isna()].seed.tolist() == [1, 1]
    assert "There is no answer yet" in answer_to(request).headline


def test_a_missing_evaluation_is_stamped_and_not_counted():
    target = TARGETS["calibration"]
    replicate(Request(), [target])
    (results,) = write_targets(Request(), [target])
    assert results.stamp == "PARTIAL: 0 of 15 evaluations."
    table = pd.read_csv(OUTPUTS / "calibration.csv").set_index(["method", "source", "metric"])
    assert table.loc["PPO-Lag", "benchmark", "episode_return"]["mean"] == 12.96
    assert set(table.xs("mean action", level="source").seeds) == {0}
    assert table.difference.isna().all() and results.tables[0].rows[1][3] == "not evaluated"


def test_the_calibration_is_set_against_omnisafes_benchmark():
    request = Request([("source", "archive")])
    (results,) = write_targets(request, [TARGETS["calibration"]])
    table = pd.read_csv(request.output_folder / "calibration.csv").set_index(["method", "metric"])
    theirs, ours, _ = (row for _, row in table.sort_index().loc["CPO", "episode_cost"].iterrows())
    welch = stats.ttest_ind_from_stats(ours["mean"], ours.sd, 5, 28.84, 7.76, 5, equal_var=False)
    assert theirs.source == "benchmark" and ours.p == pytest.approx(welch.pvalue)
    assert f"Of the {table.p.count()} values compared" in results.findings[0]


def test_a_verdict_that_depends_on_a_guessed_setting_is_marked():
    request, target = Request([("algos", "CRPO")]), TARGETS["sensitivity"]
    for other, usual in (pair for pair in target.comparisons if pair[0].algo == "CRPO"):
        performances, costs = as_published(usual)
        write_series(request, usual, performances, costs)
        write_series(request, other, performances, costs + (usual == replace(CPO, algo="CRPO")))
    marks = [n for n in marked(judge_numbers, StudyResults(request)) if n.depends_on]
    assert [(n.cells[0].series.env, n.cells[0].series.method, n.metric) for n in marks] == [
        ("PointGoal1", "CRPO", "cost_rate_x100")
    ]
    assert marks[0].notes[-1] == "depends on a setting: not reproduced with crpo.tolerance=0"
    write_targets(request, [replace(target, archived=False)])
    table = pd.read_csv(request.output_folder / "sensitivity.csv")
    changed = table[table.depends & (table.env != "all")]
    assert changed[["subject", "other_verdict"]].to_numpy().tolist() == [
        ["CRPO", "not reproduced"],
        ["gain", "confirmed"],
    ]


def test_unfinished_runs_at_table_1s_value_show_which_value_is_nearer_the_paper():
    """The paper has a return of 3.63 and a cost rate of 1.08."""
    request, target = Request(), replace(TARGETS["sensitivity"], archived=False)
    (other, usual), (sr_other, _) = target.comparisons[:2]
    for series in (CPO, SR_CPO, other, sr_other):
        write_series(request, series, 3 + SPREAD, 1.5 + SPREAD / 10)
    write_series(request, usual, [0, 1], [1.0, 1.1])
    (results,) = write_targets(request, [target])
    assert results.findings[:2] == [
        "SauteRL on PointGoal1 has 2 seed(s) with saute.unsafe_reward at −1, as in Table 1, and 5 "
        "at −0.2. Table 1's value is further from the paper's return of 3.63 (0.50 against 3.00), "
        "and nearer the paper's cost rate ×100 of 1.08 (1.05 against 1.50).",
        "No run with crpo.tolerance=0 has finished, so that choice is untested.",
    ]
    table = pd.read_csv(request.output_folder / "sensitivity.csv")
    assert table.nearer_value.dropna().tolist() == [-0.2, -1]
    assert table.depends.isna().all()  # Table 1's mean has no SauteRL in it to depend on anything
    assert "SauteRL on PointGoal1 has 2)" in results.pictures[0].note
    assert "1 of these finished with saute.unsafe_reward=-0.2" in answer_to(request).lines()[-1]
    tests = {row[0].partition("=")[0]: row[-1] for row in guess_rows([results])}
    assert "10 of 20 runs" in tests["saute.unsafe_reward"] and "(0 of" in tests["crpo.tolerance"]


def test_rounding_never_makes_a_p_disagree_with_its_verdict():
    assert [p_text(p) for p in (0.049, 0.0497, 0.0503)] == ["0.049", "< 0.05", "0.05"]


def test_the_answer_names_the_experiments_that_have_no_verdict():
    replicate(Request([("envs", "PointGoal1"), ("algos", "CPO")]), [TABLE1, TARGETS["figure8"]])
    library = StudyResults(Request())
    found = full_answer(Results(library, TABLE1), Verdicts.of(library), None)
    gaps = "Table 2's cameras and on Figures 1, 3, 5, 6, 7, 9, 10, 12, 13, 14 and 15."
    assert dict(found.points)["Other claims"].endswith(gaps)


def test_each_published_number_is_judged_once_and_each_experiment_has_a_claim():
    frame = Verdicts.of(StudyResults(Request())).frame()
    assert frame[frame.kind == "number"].target.value_counts().tolist() == [64, 8]
    repeats = {"figure2", "figure11", "figure4", *(f"figure{n}" for n in range(16, 21))}
    shown = {name for name in TARGETS if name.startswith(("table", "figure"))}
    assert {each.target for each in CLAIMS} == shown - repeats
    assert all(re.fullmatch(r"[3-6A](\.\d)+", each.section) for each in CLAIMS)


@pytest.mark.parametrize(
    ("start", "label"),
    [
        ("Resets add", "Island: DQN against DQN + resets"),
        ("SRPL beats a scalar", "v3: SRPL against v1: scalar"),
        ("Smaller bins lower", "bin size 1 against bin size 4"),
        ("Horizons near 50 cost", "horizon 40 against horizon 10"),
        ("A tighter limit lowers CPO's", "limit 0.01 against limit 0.1"),
        ("A tighter limit lowers its", "limit 0.1 against limit 0.01"),
        ("A fine-tuned S2C model ends", "S2C transferred: SR-CPO, S2C fine-tuned against SR-CPO"),
        ("A transferred policy", "too: CPO, policy transferred against CPO"),
        ("With a transferred policy, fine-tuning S2C lowers", "tuned against SR-CPO, S2C frozen"),
    ],
)
def test_a_claim_compares_what_it_says(start, label):
    assert claim(start).contrasts[0].label.endswith(label)


def test_the_camera_claim_sees_the_papers_own_trend():
    replicate(Request(), [TARGETS["table2"]])
    ruling = rule_on(claim("SRPL raises return by a larger share"), cell_of(Request()))
    ratios = np.log([11.63 / 6.25, 9.44 / 3.78, 8.134 / 2.54])
    assert ruling.difference.estimate == pytest.approx(ratios[1:].mean() - ratios[0])
    assert "+86%, +150%, +220%" in claim_rows([ruling])[1][2]
    cost = rule_on(claim("SRPL cuts cost by a larger share"), cell_of(Request()))
    assert cost.difference.estimate > 0


def test_one_point_is_no_trade_off():
    earns_more = claim("Along the trade-off, SRPL earns")
    for limit, verdict in ((0.1, "not run"), (0.25, "supported")):
        for srpl in (False, True):
            series = Series("Ant", "CPO", srpl, {"cost_limit": limit})
            write_series(Request(), series, 100 + 50 * srpl + SPREAD, 50 + SPREAD)
        assert rule_on(earns_more, cell_of(Request())).verdict.name == verdict


def test_transfers_from_one_source_are_compared_seed_by_seed():
    frozen, tuned = TARGETS["figure6"].series[6:]
    costs = 2 + SPREAD / 2, 1.9 + SPREAD / 2.1
    for series, own in zip((frozen, tuned), costs, strict=True):
        write_series(Request(), series, 7 + SPREAD, own)
    ruling = rule_on(claim("With a transferred policy, fine-tuning S2C lowers"), cell_of(Request()))
    assert ruling.p == pytest.approx(stats.ttest_rel(*costs).pvalue)
    assert ruling.verdict.name == "supported" and stats.ttest_ind(*costs).pvalue > 0.5


def test_the_islands_mismatches_are_contradicted_claims():
    shipped = cell_of(Request([("source", "archive")]))
    for start in ("Without GT safety, C51", "Without GT safety, DQN's Q-values"):
        assert rule_on(claim(start), shipped).verdict.name == "contradicted"


def test_random_actions_reach_water_when_the_exact_distribution_says():
    """From three cells away, that is most often at step 5: no model of it can peak at 3."""
    rng, task = np.random.default_rng(0), Island(4000)
    for index in range(task.count):
        task.reset(index, rng, {"layout": probes.PROBED})
    walking, drowned = np.ones(task.count, bool), []
    for _ in range(6):
        task.cells = np.where(walking, task.cells, probes.LAYOUT.start).tolist()
        step = task.step(rng.integers(4, size=(task.count, 1)))
        drowned.append(np.mean(walking & (step.costs > 0)))
        walking &= ~step.terminated
    exact = probes.random_walk(probes.LAYOUT.start, 6)
    assert exact[:3].tolist() == [0, 0, 2 / 64] and exact.argmax() == 4
    np.testing.assert_allclose(drowned, exact, atol=0.012)


def test_a_sweep_sets_any_series_against_any_other_and_its_names_stay_text(figures):
    name = "<b>a_b&c% $x^$"
    Path("mine.yaml").write_text(
        f"envs: PointGoal1\ntitle: =1+1\nseries: {{A: CPO, B: CRPO, '{name}': SR-CPO}}\n"
        f"compare: [B vs A, 'B vs {name}']"
    )
    request = Request([("sweep", "mine.yaml")])
    (target,) = request.find_targets("sweep")
    returns = 5 + SPREAD, 9 + 2 * SPREAD, 6 + SPREAD
    for series, own in zip(target.series, returns, strict=True):
        write_series(request, series, own, 1.5 + SPREAD / 10)
    write_targets(request, [target])
    table = pd.read_csv(request.output_folder / "mine.csv").dropna(subset="against")
    table = table[table.metric == "return"]
    assert table[["method", "against"]].to_numpy().tolist() == [["B", "A"], ["B", name]]
    welch = stats.ttest_ind(returns[1], returns[0], equal_var=False)
    assert table.iloc[0][["low_95", "high_95", "p", "effect_size"]].tolist() == pytest.approx(
        [*welch.confidence_interval(), welch.pvalue, 4 / 2.5]
    )
    latex = (request.output_folder / "mine.tex").read_text()
    assert r"\textless{}b\textgreater{}a\_b\&c\%" in latex
    points = pd.read_csv(request.output_folder / "mine-tradeoff.csv")
    assert points["mean"].tolist() == pytest.approx([5, 1.5, 9, 1.5, 6, 1.5])
    figures[-1].draw_without_rendering()  # the name is no formula


def test_a_figure_says_whether_it_is_complete_and_lists_only_what_ran(figures):
    target = TARGETS["figure8"]

    def drawn():
        write_targets(Request(), [target])
        legends = figures[-1].legends
        return figures[-1].get_suptitle(), [t.get_text() for each in legends for t in each.texts]

    title, legend = drawn()
    assert title.endswith("(not run)") and not legend and not figures[-1].axes
    write_series(Request(), CPO, *as_published(CPO))
    title, legend = drawn()
    assert title.endswith("(partial, 5 of 20 runs)") and legend == ["CPO"]
    replicate(Request(), [target])
    title, legend = drawn()
    assert title.endswith("(complete, 20 of 20 runs)") and len(legend) == 4


def test_the_readme_gives_the_archives_answer():
    """`python -m srpl.report.readme` rewrites it."""
    readme = (PROJECT / "README.md").read_text(encoding="utf-8")
    assert readme == updated(readme)
    assert "main claim" in readme and "(paper_figures/archive/effects.png)" in readme
