# ruff: noqa: F811
"""Sweeps, plugins, planning and the report, as a researcher or reviewer meets them."""

import codecs
import json
import runpy
import shutil
import sys

import pandas as pd
import pytest
from conftest import PROJECT
from in_process import cli  # noqa: F401
from PIL import Image

from srpl.core.errors import UserError
from srpl.paper.request import Request
from srpl.runs.folder import RunFolder
from srpl.runs.resolve import resolve

SWEEP = """\
envs: [Hopper]
algos: [CPO]
seeds: [0, 1]
set:
  steps: 1000000
  normalise_costs: false
  s2c.learning_rate: 0.00001
vary:
  s2c.horizon: [20, 40]
"""
AS_TYPED = """\
Envs: hopper-v4
ALGOS:
  - cpo
seeds: 0,1  # two
set: {Steps: 1e6, normalise-costs: No, s2c: {learning_rate: 1e-5}}
vary:
  s2c.horizon: 20, 40
"""


def sweep_runs(path, contents):
    path.write_bytes(contents)
    request = Request([("sweep", str(path))])
    return request.runs(*request.find_targets("sweep"))


def test_a_sweep_as_typed_and_saved_means_what_the_clean_one_does(tmp_path):
    clean = sweep_runs(tmp_path / "a.yaml", SWEEP.encode())
    assert [(run.method, run.s2c and run.s2c.horizon) for run in clean[::2]] == [
        ("CPO", None),
        ("SR-CPO", 20),
        ("SR-CPO", 40),
    ]
    windows = AS_TYPED.replace("\n", "\r\n")
    for saved in (codecs.BOM_UTF8 + windows.encode(), windows.encode("utf-16")):
        assert sweep_runs(tmp_path / "b.yaml", saved) == clean


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("vary", "very", "did you mean vary"),
        ("steps", "stpes", "did you mean steps"),
        ("seeds", "envs", "envs is given twice"),
        ("s2c.horizon", "pid.kp", "applies to none"),
        ("[20, 40]", "[1,000]", "without them"),
        ("[20, 40]", "[20, 40", "line"),
        ("[20, 40]", str(list(range(4, 4004, 4))), "at most 1000"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_sweep_is_refused_by_name(tmp_path, old, new, message):
    with pytest.raises(UserError, match=message):
        sweep_runs(tmp_path / "a.yaml", SWEEP.replace(old, new).encode())


def test_a_plugins_task_and_algorithm_join_a_table_and_edits_retrain(snakemake, cli, monkeypatch):
    monkeypatch.chdir(folder := snakemake.folder)
    for name in ("ledge.py", "ledge.yaml"):
        shutil.copy(PROJECT / "examples" / name, folder)
    command = ["--cores=2", "sweep", "--config", "sweep=ledge.yaml", "algos=FixedPenalty"]
    result = snakemake(*command)
    assert result.returncode == 0 and "9 training job(s): 0 done" in result.stderr
    table = pd.read_csv(folder / "paper_figures/custom/ledge.csv")
    returns = table[table.metric == "return"]
    assert returns["mean"].min() > 20 and returns.low_95.notna().tolist() == [False, True, True]
    assert "9 done, 0 to go" in cli("status")

    run = next(folder.glob("results/runs/Ledge/SR-*/*")).relative_to(folder)
    with pytest.raises(UserError, match="--plugin"):
        cli(f"evaluate {run}")
    assert "cross-entropy" in cli(f"--plugin ledge.py evaluate {run} --episodes=2")
    with (folder / "ledge.py").open("a") as plugin:
        plugin.write("# edited\n")
    assert "0 done, 9 to go" in cli("status")


def test_status_shows_running_and_diverged_runs_and_the_report_stamps_the_diverged(tmp_path, cli):
    running, diverged = (resolve("PointGoal1", "CPO", seed=seed) for seed in (0, 1))
    folders = [RunFolder(tmp_path / "results/runs" / run.name, run) for run in (running, diverged)]
    with folders[1].claimed():
        folders[1].note_divergence("NaN")
    with folders[0].claimed():
        for epoch in range(250):
            folders[0].log({"steps": epoch})
        lines = cli("status table1 --cores=4").splitlines()
    assert lines[0].split() == ["running", "50%", running.name]
    assert lines[1].startswith("diverged") and lines[1].endswith(diverged.name)
    assert "159 to go" in lines[2] and "on 4 core(s)" in lines[3]
    assert "DIVERGED: CPO on PointGoal1, seed 1." in cli("report table1")


def test_audit_finds_what_a_careful_reader_would(cli):
    printed = cli("audit")
    for finding in (
        "32 of its 32",
        "10 significant",
        "0 after Holm",
        "6.25 ± 3.28",
        "80.31%",
        "7.45%",
        "0.12 ± 0.29",
        "point that way",
    ):
        assert finding in printed


def test_evaluate_scores_s2c_and_draws_an_episode_and_tensorboard_gets_the_log(tmp_path, cli):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    run = tmp_path / "run"
    cli("train --env=Island --algo=SR-DQN --steps=3k --tensorboard --out run")
    events = (
        EventAccumulator(str(run / "tensorboard"), {"tensors": 0})
        .Reload()
        .Tensors("episode_return")
    )
    assert [event.step for event in events] == pd.read_csv(run / "progress.csv").steps.tolist()
    for name in ("episode.png", "episode.gif"):
        cli(f"evaluate run --episodes=5 --picture {name} --out scores.json")
        assert Image.open(tmp_path / name).format == name[-3:].upper()
    scores = json.loads((tmp_path / "scores.json").read_text())
    assert sum(group["states"] for group in scores["s2c"]["bins"]) == pytest.approx(
        5 * scores["mean"]["episode_length"]
    )


def test_the_stable_baselines_example_learns(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["sb3_ppo.py", "8000"])
    runpy.run_path(PROJECT / "examples/sb3_ppo.py")
    assert float(capsys.readouterr().out.split()[-1]) > 100  # a random policy earns about 20
