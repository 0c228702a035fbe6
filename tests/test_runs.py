# ruff: noqa: F811
"""Run folders, through the command that users call."""

import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from conftest import run_srpl, set_arguments
from in_process import cli  # noqa: F401

from srpl.core.errors import UserError
from srpl.runs.folder import RunFolder
from srpl.runs.resolve import resolve
from srpl.runs.stored import StoredRun
from srpl.training.train import train

TINY = {"steps": 3000, "steps_per_epoch": 1000, "environments": 1}
FOUR_EPOCHS = TINY | {"steps": 4000}
SMALL_CAMERA = {
    "steps": 2000,
    "sensor": "depth",
    "critic.passes": 1,
    "trust_region.cg_iterations": 1,
    "s2c.batch_size": 8,
}
CELL = ["train", "--env=PointGoal1", "--algo=CPO"]
# Killed with a row in its log that its checkpoint lacks.
VICTIM = """
import signal
from srpl.cli.main import main
from srpl.runs.folder import RunFolder
log = RunFolder.log
def log_and_die(folder, row):
    log(folder, row)
    if folder.epochs_logged == min(3, folder.settings.epochs):
        signal.raise_signal(signal.SIGKILL)
RunFolder.log = log_and_die
main()
"""


def tiny_settings(**changes):
    return resolve("PointGoal1", "CPO", True, changes=TINY | changes)


@pytest.mark.parametrize(
    ("env", "algo", "changes"),
    [
        (
            "PointGoal1",
            "SR-CPO",
            {"steps": "80k", "s2c.replay_size": 30_000, "s2c.batch_size": 256},
        ),
        (
            "PointButton1",
            "SR-TRPO-PID",
            {"steps": "8k", "steps_per_epoch": 2000, "environments": 2},
        ),
        ("AdroitHandPen", "SR-SauteRL", FOUR_EPOCHS | {"environments": 5}),
        ("SafeMetaDrive", "SR-CRPO", {"steps": 4500, "steps_per_epoch": 1500}),
        ("Ant", "SR-CPO", FOUR_EPOCHS | {"s2c.variant": "forks"}),
        ("Walker2d", "SR-CSC", FOUR_EPOCHS | {"s2c.update_every": 1500}),
        (
            "PointGoal1",
            "SR-CVPO",
            TINY | {"s2c.update_every": 1000, "replay.updates_per_step": 0.03},
        ),
        ("Island", "SR-DQN", {"steps": "2k", "dqn.reset_every": 1, "dqn.batch_size": 4}),
        ("Island", "C51", {"steps": "2k", "dqn.batch_size": 4}),
        ("Island", "BootstrapDQN", {"steps": "2k", "dqn.batch_size": 4}),
        ("PointGoal1", "SR-CPO", TINY | SMALL_CAMERA),
        ("Hopper", "SR-CPO", FOUR_EPOCHS | {"transfer.s2c": "fine-tuned"}),
    ],
)
def test_a_killed_run_ends_as_if_left_alone(cli, env, algo, changes):
    """Only the victim has a process of its own, which also shows that two processes agree."""
    if "transfer.s2c" in changes:
        train(resolve(env, "CPO", True, changes=TINY | {"steps": 1000}), Path("source"))
        changes = changes | {"transfer.source": "source"}
    command = " ".join([f"train --env={env} --algo={algo}", *set_arguments(changes)])
    arguments = f"{command} --out=killed --checkpoint-seconds=0".split()
    assert subprocess.call([sys.executable, "-c", VICTIM, *arguments]) == -signal.SIGKILL
    with Path("killed/progress.csv").open("a") as file:
        file.write("999,half a ro")

    assert "resuming from epoch" in cli(f"{command} --out=killed")
    with patch("srpl.training.train.diagnostics_from", return_value=None):
        cli(f"{command} --out=alone")
    for name in ("progress.csv", "weights.npz"):
        assert Path("killed", name).read_bytes() == Path("alone", name).read_bytes()
    assert sum(kept.stat().st_size for kept in Path("killed").glob("checkpoint.npz")) < 6e6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--env=PointGaol1"], "unknown task 'PointGaol1'; did you mean PointGoal1?"),
        (["--algo=PPO2"], "unknown algorithm 'PPO2'"),
        (["--set=gama=0.9"], "unknown setting 'gama'; did you mean gamma?"),
        (["--set=gamma"], "expected KEY=VALUE"),
        (["--set=cost_limit=-1"], "cost_limit=-1 is not valid"),
        (["--srpl", "--set=s2c.bin_size=7"], "does not divide s2c.horizon=80"),
        (["--algo=SauteRL", "--set=cost_limit=0"], "SauteRL needs cost_limit above 0"),
        (["--steps=500"], "steps=500 is too few"),
        (["--steps=1M", "--set=steps=2M"], "given twice"),
        (["--seed=-1"], "seed=-1 is not valid"),
    ],
)
def test_bad_input_is_named_and_makes_no_folder(cli, arguments, message):
    with pytest.raises(UserError, match=re.escape(message)) as refusal:
        cli(" ".join([*CELL, *arguments, "--out=run"]))
    assert "\n" not in str(refusal.value) and not Path("run").exists()


def test_a_missing_reference_environment_gets_one_line_and_no_folder(tmp_path):
    environment = os.environ | {"SRPL_REFERENCE_PYTHON": str(tmp_path / "missing")}
    result = run_srpl(*CELL, "--engine=reference", "--out", tmp_path / "run", env=environment)
    assert result.returncode != 0 and result.stderr.count("\n") == 1
    assert "make reference" in result.stderr and not (tmp_path / "run").exists()


def test_a_diverged_run_fails_loudly_and_keeps_its_log(tmp_path):
    result = run_srpl(
        *CELL, *set_arguments(TINY | {"critic.learning_rate": 1e30}), "--out", tmp_path
    )
    assert result.returncode != 0 and "diverged in epoch 1" in result.stderr
    assert "nan" in (tmp_path / "progress.csv").read_text()
    assert not (tmp_path / "run.json").exists()


def test_a_complete_run_is_recorded_left_alone_and_can_be_evaluated(cli, tmp_path):
    assert train(tiny_settings(), tmp_path)
    record = json.loads((tmp_path / "run.json").read_text())
    assert [record[key] for key in ("env", "algo", "srpl", "seed", "steps")] == [
        "PointGoal1",
        "CPO",
        True,
        0,
        3000,
    ]
    assert record["settings"]["s2c.horizon"] == 80 and record["origins"]["steps"] == "user"
    assert record["packages"]["mujoco"] and record["blas"] and record["cpu"]
    header, *rows = (tmp_path / "progress.csv").read_text().splitlines()
    assert header.startswith("steps,episode_return,episode_cost,total_cost,") and len(rows) == 3

    written = (tmp_path / "run.json").stat().st_mtime_ns
    assert not train(tiny_settings(), tmp_path)
    with pytest.raises(UserError, match=r"holds another run \(gamma is 0.99, not 0.9\)"):
        train(tiny_settings(gamma=0.9), tmp_path)
    assert (tmp_path / "run.json").stat().st_mtime_ns == written

    assert "episode_cost" in cli("evaluate . --episodes=2 --out=played.json")
    assert json.loads((tmp_path / "played.json").read_text())["mean"]["episode_length"] == 1000

    (tmp_path / "progress.csv").write_text("\n".join([header, *rows[:2]]))
    with pytest.raises(UserError, match="damaged"):
        StoredRun.open(tmp_path)


def test_a_shorter_run_is_the_beginning_of_a_longer_one(tmp_path):
    for steps in (2000, 3000):
        train(tiny_settings(steps=steps), tmp_path / str(steps))
    short, long = ((tmp_path / name / "progress.csv").read_text() for name in ("2000", "3000"))
    assert long.startswith(short) and long != short


def test_a_folder_in_use_or_with_someone_elses_log_is_refused(tmp_path):
    settings = resolve("PointGoal1", "CPO", changes=TINY)
    with RunFolder(tmp_path / "busy", settings).claimed():
        assert (
            "another process"
            in run_srpl(*CELL, *set_arguments(TINY), "--out", tmp_path / "busy").stderr
        )
    (tmp_path / "progress.csv").write_text("precious")
    with pytest.raises(UserError, match="already holds"):
        train(settings, tmp_path)
    assert (tmp_path / "progress.csv").read_text() == "precious"


@pytest.mark.parametrize("contents", ["truncated", "pickled"])
def test_a_bad_checkpoint_is_reported_and_never_executed(tmp_path, contents):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "executed"),)

    with RunFolder(tmp_path, tiny_settings()).claimed():
        checkpoint = tmp_path / "checkpoint.npz"
        np.savez(checkpoint, **{"policy.log_std": np.array([Payload()])})
        if contents == "truncated":
            checkpoint.write_bytes(checkpoint.read_bytes()[:100])
    with pytest.raises(UserError, match=r"checkpoint\.npz is damaged"):
        train(tiny_settings(), tmp_path)
    assert not (tmp_path / "executed").exists()
