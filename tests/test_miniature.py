"""Every task, algorithm and kind of output, from real training cut to one short epoch."""

import itertools
from pathlib import Path

import pandas as pd
from conftest import jobs_of

from srpl.cli.main import app
from srpl.envs.registry import build_task
from srpl.paper.config import gather
from srpl.paper.request import Request
from srpl.paper.targets import TARGETS
from srpl.runs.resolve import train_arguments
from srpl.runs.stored import RUNS
from srpl.training import diagnose


def with_brief_episodes(settings):
    """Diagnosing a run on whole episodes would take more steps than training it."""
    task, numbers = build_task(settings), itertools.count(1)
    whole_step = task.step

    def step(actions):
        result = whole_step(actions)
        return result._replace(truncated=result.truncated | (next(numbers) % 100 == 0))

    task.step = step
    return task


def test_a_miniature_of_everything(snakemake, monkeypatch):
    monkeypatch.setattr(diagnose, "build_task", with_brief_episodes)
    monkeypatch.chdir(snakemake.folder)
    Path("tiny.yaml").write_text(
        "{seeds: 10, steps: 2000, steps_per_epoch: 2000, environments: 1, critic: {passes: 1},"
        " trust_region: {cg_iterations: 2}, s2c: {batch_size: 32},"
        " replay: {updates_per_step: 1e-2, batch_size: 32}, csc: {samples: 8}}"
    )
    left_out = ("figure13", "figure14", "figure15", "calibration")  # more runs of the same kinds
    targets = [name for name in TARGETS if name not in left_out]
    runs = Request(gather([Path("tiny.yaml")], [])).needed(targets)
    # Most train here, which spares each a process's start. The workflow gets a transfer to order.
    transfer = next(run for run in runs.values() if run.transfer.source and not run.srpl)
    for name in sorted(runs, key=lambda name: bool(runs[name].transfer.source)):
        if name not in (transfer.name, transfer.transfer.source):
            command = ["train", *train_arguments(runs[name]), f"--out={RUNS / name}"]
            app([*command, f"--name={name}"], standalone_mode=False)
    result = snakemake("--cores=2", "figure6", "report", "--configfile=tiny.yaml")
    assert result.returncode == 0 and jobs_of("train_run", result.stderr) == 2, result.stderr
    outputs = Path("paper_figures/custom")
    for name in targets:
        numbers = pd.read_csv(outputs / f"{name}.csv")
        assert len(numbers) and (outputs / f"{name}.{'png' if 'figure' in name else 'md'}").exists()
        if TARGETS[name].series:
            assert numbers.stamp.str.startswith("CHANGED").all()
            assert "PARTIAL" not in numbers.stamp[0]
    assert set(pd.read_csv(outputs / "verdicts.csv").verdict) == {"not comparable", "not run"}
    assert {str(path.parent.relative_to(RUNS)) for path in RUNS.glob("*/*/*/run.json")} == set(runs)
