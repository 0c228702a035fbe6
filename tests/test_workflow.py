"""The workflow from end to end, on runs that are really trained."""

import shutil
import subprocess
import sys

import pandas as pd
import pytest
from conftest import PROJECT, jobs_of, run_srpl
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.util.tensor_util import make_ndarray

LEDGE = (PROJECT / "examples/ledge.py").read_text()
SWEEP = "--cores=1", "sweep", "--config", "sweep=s.yaml"


def training_jobs(result):
    return jobs_of("train_run", result.stdout + result.stderr)


def write_sweep(folder, plugin):
    (folder / "ledge.py").write_text(plugin)
    (folder / "s.yaml").write_text(
        "{plugins: ledge.py, envs: Ledge, series: {Mine: CPO}, seeds: 0-1, set: {steps: 2k}}"
    )


def test_shared_runs_are_planned_once(dry_run):
    planned = dry_run("table1", "figure4", "figure19", "report", "--quiet=rules")
    assert jobs_of("train_run", planned) == 160


def test_with_no_target_table1_is_built(dry_run):
    planned = dry_run("--config", "envs=PointGoal1", "seeds=0")
    assert (jobs_of("train_run", planned), jobs_of("table1", planned)) == (8, 1)


def test_miniature_table_matches_its_logs_and_retrains_only_what_is_missing(
    snakemake, dry_run, monkeypatch
):
    command = ["--cores=2", "table1", "--config", "budget=smoke", "envs=pointgoal1", "algos=CRPO"]
    command += ["steps_per_epoch=2000", "environments=2"]
    first = snakemake(*command)
    assert first.returncode == 0 and training_jobs(first) == 4 and "| SR-CRPO " in first.stdout
    outputs, runs = snakemake.folder / "paper_figures/smoke", snakemake.folder / "results/runs"
    assert all("TRIAL" in (outputs / f"table1.{kind}").read_text() for kind in ("csv", "md", "tex"))
    table = pd.read_csv(outputs / "table1.csv").set_index(["method", "metric"])
    last = pd.concat(pd.read_csv(path).tail(1) for path in runs.glob("*/SR-CRPO/*/progress.csv"))
    for metric, values in (
        ("return", last.episode_return),
        ("cost_rate_x100", last.total_cost / 40),
    ):
        assert table.loc[("SR-CRPO", metric), ["mean", "sd", "seeds"]].tolist() == pytest.approx(
            [values.mean(), values.std(), 2]
        )

    monkeypatch.chdir(snakemake.folder)
    assert jobs_of("train_run", dry_run(*command)) == 0
    assert jobs_of("train_run", dry_run(*command, "cost_limit=5")) == 4
    written = (outputs / "table1.csv").read_bytes()
    for path in (next(runs.glob("*/CRPO/seed1-*")), outputs, snakemake.folder / ".snakemake"):
        shutil.rmtree(path)
    again = snakemake(*command)
    assert training_jobs(again) == 1 and again.stdout == first.stdout
    assert (outputs / "table1.csv").read_bytes() == written


def test_a_diverged_seed_blocks_no_table_and_forceall_trains_again(snakemake):
    """The first run to start diverges, once."""
    diverging = """
from pathlib import Path

if "train" in __import__("sys").argv and not Path("diverged once").exists():
    Path("diverged once").touch()
    Ledge.step = lambda self, action: (np.zeros(1), np.nan, False, False, {"cost": 0.0})
"""
    write_sweep(snakemake.folder, LEDGE + diverging)
    table = snakemake.folder / "paper_figures/custom/s.md"
    first = snakemake(*SWEEP)
    assert first.returncode == 0 and "DIVERGED: Mine on Ledge" in table.read_text(), first.stderr
    forced = snakemake(*SWEEP, "tensorboard=true", "--forceall")
    assert forced.returncode == 0 and "DIVERGED" not in table.read_text(), forced.stderr
    one, other = snakemake.folder.glob("results/runs/*/*/*")
    for run in (one, other):
        assert (run / "replaced/1/settings.json").exists()
        logged = (
            EventAccumulator(str(run / "tensorboard"), {"tensors": 0})
            .Reload()
            .Tensors("episode_return")
        )
        returns = pd.read_csv(run / "progress.csv").episode_return.tolist()
        assert [make_ndarray(event.tensor_proto) for event in logged] == pytest.approx(returns)


def test_a_plugin_that_is_edited_while_the_workflow_runs_fails_it(snakemake):
    editing = """
if "train" in __import__("sys").argv:
    __import__("atexit").register(lambda: open(__file__, "a").write("# edited\\n"))
"""
    write_sweep(snakemake.folder, LEDGE + editing)
    result = snakemake(*SWEEP)
    assert result.returncode == 1 and "was edited meanwhile" in result.stderr
    assert len(list(snakemake.folder.rglob("run.json"))) == 1
    late = run_srpl("report", *SWEEP[1:], "--expect=before", cwd=snakemake.folder)
    assert late.returncode == 1 and "edited while the workflow ran" in late.stderr
    assert not (snakemake.folder / "paper_figures").exists()


def test_planning_and_reporting_load_no_simulator():
    modules = "srpl.pipeline.jobs, srpl.report.build, srpl.report.island, srpl.cli.main"
    code = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"mujoco", "numba", "torch", "metadrive"} & set(loaded)


def test_a_home_that_is_no_folder_gets_one_line(tmp_path, monkeypatch):
    (tmp_path / "home").touch()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in ("SRPL_CACHE_DIR", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    result = run_srpl("run", "figure2", cwd=tmp_path)
    assert result.returncode == 1 and "Traceback" not in result.stderr
    assert result.stderr.endswith("set SRPL_CACHE_DIR to a writable folder\n")
