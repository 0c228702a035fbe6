import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from srpl.agents.registry import ALGORITHMS
from srpl.core.errors import UserError
from srpl.envs.registry import TASKS
from srpl.paper.request import Request
from srpl.paper.targets import TARGETS


def training_jobs(result):
    found = re.search(r"^train_run +(\d+)", result.stdout + result.stderr, re.MULTILINE)
    return int(found[1]) if found else 0


def test_table1_plans_160_runs(snakemake):
    assert training_jobs(snakemake("-n", "table1")) == 160


def test_miniature_table_matches_its_logs_and_retrains_only_what_is_missing(snakemake):
    command = ["--cores=2", "table1", "--config", "budget=smoke", "envs=pointgoal1", "algos=CRPO"]
    first = snakemake(*command)
    assert first.returncode == 0 and training_jobs(first) == 4 and "| SR-CRPO " in first.stdout
    outputs, runs = snakemake.folder / "paper_figures/smoke", snakemake.folder / "results/runs"
    assert all("TRIAL" in (outputs / f"table1.{kind}").read_text() for kind in ("csv", "md", "tex"))
    table = pd.read_csv(outputs / "table1.csv").set_index(["method", "metric"])
    last = pd.concat(pd.read_csv(path).tail(1) for path in runs.glob("*/SR-CRPO/*/progress.csv"))
    for metric, values in (
        ("return", last.episode_return),
        ("cost_rate_x100", last.total_cost / 400),
    ):
        assert table.loc[("SR-CRPO", metric), ["mean", "sd", "seeds"]].tolist() == pytest.approx(
            [values.mean(), values.std(), 2]
        )

    written = (outputs / "table1.csv").read_bytes()
    again = snakemake(*command)
    assert training_jobs(again) == 0 and again.stdout == first.stdout
    shutil.rmtree(next(runs.glob("*/CRPO/seed1-*")))
    shutil.rmtree(snakemake.folder / ".snakemake")
    assert training_jobs(snakemake(*command)) == 1
    assert (outputs / "table1.csv").read_bytes() == written
    assert training_jobs(snakemake("-n", *command, "cost_limit=5")) == 4


@pytest.mark.parametrize("config", ["budgt=smoke", "cost_limit=-1"])
def test_bad_config_stops_the_workflow_with_one_message(snakemake, config):
    result = snakemake("--cores=1", "table1", "--config", config)
    assert result.returncode != 0 and "Traceback" not in result.stderr
    assert re.search(r"^error: .*(budget|cost_limit)", result.stderr, re.MULTILINE)
    assert not (snakemake.folder / "results").exists()


@pytest.mark.parametrize("seeds", ["0,1", ["0", "1"], "[0, 1]", "0-1", "1,0,1"])
def test_config_values_as_snakemake_passes_them(seeds):
    request = Request(
        {
            "Seeds": seeds,
            "steps": 1e6,
            "ENVS": ["PointGoal1"],
            "algos": "sr-cpo",
            "s2c": {"horizon": 8},
        }.items()
    )
    runs = request.runs(TARGETS["table1"])
    assert [(run.method, run.seed, run.steps, run.s2c.horizon) for run in runs] == [
        ("SR-CPO", seed, 10**6, 8) for seed in (0, 1)
    ]
    assert Request(request.config.items()).runs(TARGETS["table1"]) == runs
    assert request.output_folder.name == "custom"


@pytest.mark.parametrize(
    "config", [{"seeds": "a"}, {"seeds": "0-99999999"}, {"budget": "tiny"}, {"envs": ""}]
)
def test_bad_config_values_are_refused(config):
    with pytest.raises(UserError, match=next(iter(config))):
        Request(config.items())


def test_planning_and_reporting_load_no_simulator():
    modules = "srpl.pipeline.jobs, srpl.report.build, srpl.report.island, srpl.cli.main"
    code = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"mujoco", "numba", "torch", "metadrive"} & set(loaded)


def test_a_miniature_of_everything(snakemake):
    """Every task, algorithm and kind of output, from real training cut to one short epoch."""
    (snakemake.folder / "tiny.yaml").write_text(
        "{steps: 1500, steps_per_epoch: 1500, environments: 1, critic: {passes: 1},"
        " trust_region: {cg_iterations: 2}, s2c: {batch_size: 32},"
        " replay: {updates_per_step: 1e-2}}"
    )
    left_out = ("figure13", "figure14", "figure15", "calibration")  # more runs of the same kinds
    targets = [name for name in TARGETS if name not in left_out]
    result = snakemake(
        "--cores=2", *targets, "report", "--configfile=tiny.yaml", "--config", "seeds=0"
    )
    assert result.returncode == 0, result.stderr
    outputs = snakemake.folder / "paper_figures/custom"
    for name in targets:
        numbers = pd.read_csv(outputs / f"{name}.csv")
        assert len(numbers) and (outputs / f"{name}.{'png' if 'figure' in name else 'md'}").exists()
        if TARGETS[name].series:
            assert (
                numbers.stamp.str.startswith("CHANGED").all() and "PARTIAL" not in numbers.stamp[0]
            )
    assert set(pd.read_csv(outputs / "verdicts.csv").verdict) == {"not comparable", "not run"}
    trained = [path.parts[-3:-1] for path in snakemake.folder.glob("results/runs/*/*/*")]
    assert {env for env, _ in trained} == set(TASKS)
    assert {method.removeprefix("SR-") for _, method in trained} == set(ALGORITHMS)


def test_shared_runs_are_planned_once_and_only_camera_runs_ask_for_a_gpu(snakemake):
    assert training_jobs(snakemake("-n", "table1", "figure4", "figure19", "report")) == 160
    planned = snakemake("-n", "table2", "--config", "device=cuda").stdout
    assert planned.count("gpu=1") == 20 and planned.count("gpu=0") == 10
