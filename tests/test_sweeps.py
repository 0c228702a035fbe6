"""What a sweep file's series are, which are compared, and where its outputs go."""

from pathlib import Path

import pytest
from conftest import run_srpl

from srpl.core.errors import UserError
from srpl.paper.request import Request
from srpl.pipeline.outputs import kept_apart

pytestmark = pytest.mark.usefixtures("in_empty_folder")
GRID = "envs: Hopper\nalgos: CPO\n"
NAMED = GRID + "series:\n  Placebo: {algo: SR-CPO, s2c.variant: placebo}\n  Plain: CRPO\n"
ANCHORS = "".join(f"- &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(10))


def request_for(text, path="s.yaml", **config):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(text)
    return Request([("sweep", path), *config.items()])


def compared(text):
    [target] = request_for(text).find_targets("sweep")
    return [f"{one.name} | {other.name}" for one, other in target.comparisons]


def test_a_named_series_has_its_own_settings_over_the_shared_ones():
    request = request_for(NAMED + "set: {s2c.variant: scalar, steps: 40k}\n")
    [target] = request.find_targets("sweep")
    runs = {series.name: request.run(series) for series in target.series}
    assert {name: (run.method, run.s2c and run.s2c.variant) for name, run in runs.items()} == {
        "CPO": ("CPO", None),
        "SR-CPO": ("SR-CPO", "scalar"),
        "Placebo": ("SR-CPO", "placebo"),
        "Plain": ("CRPO", None),
    }
    assert {run.steps for run in runs.values()} == {40_000}


@pytest.mark.parametrize(
    ("text", "pairs"),
    [
        (NAMED, []),
        (NAMED + "against: cpo", ["SR-CPO | CPO", "Placebo | CPO", "Plain | CPO"]),
        (
            NAMED + "compare: [SR-CPO vs placebo, CPO versus Plain]",
            ["SR-CPO | Placebo", "CPO | Plain"],
        ),
        (
            GRID + "vary: {cost_limit: [1, 2]}\ncompare: SR-CPO vs CPO",
            [f"SR-CPO, cost_limit={limit} | CPO, cost_limit={limit}" for limit in (1, 2)],
        ),
        (
            "envs: Hopper\nalgos: CPO, CRPO\nvary: {s2c.horizon: [8, 20]}\nagainst: s2c.horizon=8",
            [f"SR-{a}, s2c.horizon=20 | SR-{a}, s2c.horizon=8" for a in ("CPO", "CRPO")],
        ),
    ],
    ids=range(5),
)
def test_any_series_can_be_set_against_any_other(text, pairs):
    assert compared(text) == pairs


@pytest.mark.parametrize(
    ("text", "config", "message"),
    [
        (NAMED + "against: Plasebo", {}, "no series is named 'Plasebo'; choose from CPO; SR-CPO"),
        (NAMED + "compare: [CPO and Plain]", {}, "compare takes lines like"),
        (GRID + "vary: {s2c.horizon: [8, 20]}\nagainst: SR-CPO", {}, "could be any of"),
        (GRID + "series: {cpo: CRPO}", {}, "two series are named cpo"),
        (GRID + "series: {Mine: SR-CPO}", {}, "'SR-CPO' and 'Mine' are the same run"),
        (GRID + "vary: {steps: [40k, 41k]}", {}, "are the same run"),
        (GRID + "vary: {steps: [20k, 40k]}", {"steps": "60k"}, "varies steps, so --config cannot"),
        (GRID + "set: {gamma: 2}", {}, "s.yaml: gamma=2 is not valid"),
        ("envs: " + "[" * 2000 + "]" * 2000, {}, "nest at most 8 deep"),
        (GRID + "title:\n- &a0 x\n" + ANCHORS, {}, "more than 20,000 values"),
        (GRID + "#" * 100_000, {}, "the limit is 100,000 bytes"),
    ],
    ids=range(11),
)
def test_a_sweep_that_cannot_be_run_as_written_is_refused(text, config, message):
    with pytest.raises(UserError, match=message):
        request_for(text, **config)


def test_a_trial_promises_no_length_that_it_does_not_train():
    text = GRID + "vary: {steps: [200k, 400k], s2c.horizon: [8, 20]}\nagainst: CPO"
    [target] = request_for(text, budget="smoke").find_targets("sweep")
    names = ["SR-CPO, s2c.horizon=8", "SR-CPO, s2c.horizon=20"]
    assert [series.name for series in target.series] == ["CPO", *names]
    assert [(a.name, b.name) for a, b in target.comparisons] == [(name, "CPO") for name in names]


def test_two_sweeps_of_one_name_both_keep_their_outputs():
    for path, limit in (("v.yaml", "1"), ("x/v.yaml", "2"), ("v.yaml", "3")):
        request = request_for(f"{GRID}set: {{cost_limit: {limit}}}", path)
        with kept_apart(request):
            request.output_folder.mkdir(parents=True)
            (request.output_folder / "v.md").write_text(limit)
        assert Path("paper_figures/custom/v.md").read_text() == limit
    kept = Path("paper_figures/custom/by-request").glob("*/v.md")
    assert sorted(path.read_text() for path in kept) == ["1", "2", "3"]


def test_a_plugin_never_writes_into_the_papers_folder():
    Path("patch.py").write_text("")
    assert run_srpl("--plugin=patch.py", "report", "figure11").returncode == 0
    assert [folder.name for folder in Path("paper_figures").iterdir()] == ["custom"]
