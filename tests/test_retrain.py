# ruff: noqa: F811
"""`srpl retrain`: by bytes where this machine can, and otherwise by distribution."""

import json
import os
import platform
import subprocess
import sys
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from conftest import PROJECT, run_srpl
from in_process import cli, edit  # noqa: F401

from srpl.core.errors import UserError
from srpl.runs.resolve import resolve
from srpl.runs.stored import sha256
from srpl.training import arithmetic
from srpl.training.agreement import predicted_ranges
from srpl.training.rebuild import Rebuild

TRAIN = "train --env Island --algo DQN --steps 2k --set dqn.batch_size=4 --out a"
# Today's code, so that its kernels are compiled, but with other rounding.
EARLIER_CODE = f"""
import sys
del sys.modules["srpl"]
sys.path.insert(0, {str(PROJECT)!r})
from srpl.cli.main import main
from srpl.runs.folder import RunFolder
log = RunFolder.log
RunFolder.log = lambda folder, row: log(folder, row | dict(epsilon=round(row["epsilon"], 3)))
main()
"""
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="it names x86 instructions")


def change_record(**changes):
    record = json.loads(Path("a/run.json").read_text())
    record["sha256"]["progress.csv"] = sha256(Path("a/progress.csv"))
    Path("a/run.json").write_text(json.dumps(record | changes))
    return record


def test_a_run_is_confirmed_and_an_edited_one_is_exposed(cli):
    cli(TRAIN)
    assert "Identical: all 5 rows of the first 500 steps" in cli("retrain a --steps 500")
    with pytest.raises(UserError, match="from 100 to 2,000 steps"):
        cli("retrain a --steps 3k")
    edit("a/progress.csv", Path("a/progress.csv").read_text().splitlines()[9], "1,2,3")
    change_record()
    said = cli("retrain a", status=1)
    assert "part at row 9" in said and "Different, although" in said


@on_x86
def test_another_cpus_arithmetic_is_adopted(cli):
    older = {"OPENBLAS_CORETYPE": "Nehalem", "NPY_DISABLE_CPU_FEATURES": "X86_V3 X86_V4"}
    wide = f"{TRAIN} --set hidden_sizes=200,200"
    assert run_srpl(*wide.split(), env=os.environ | older).returncode == 0
    cli(wide.replace("--out a", "--out here"))
    assert Path("a/progress.csv").read_text() != Path("here/progress.csv").read_text()
    assert "Identical: all 20 rows" in cli("retrain a")


@on_x86
def test_a_record_that_names_only_its_cpu_is_enough(monkeypatch):
    zen5 = dict.fromkeys([*arithmetic.ROUNDING_FEATURES - {"sve"}, "gfni", "avxvnni", "bmi"], True)
    monkeypatch.setattr(arithmetic, "get_host_cpu_features", lambda: zen5)
    monkeypatch.setattr(arithmetic, "get_host_cpu_name", lambda: "znver5")
    chosen, lacking = arithmetic.adopt({"cpu": "x86_64 znver3", "blas": ["openblas 0.3.3 Haswell"]})
    enabled = {name for name in chosen["NUMBA_CPU_FEATURES"].split(",") if name[0] == "+"}
    assert not lacking and enabled == {"+avx", "+avx2", "+fma", "+bmi"}
    assert (chosen["NUMBA_CPU_NAME"], chosen["OPENBLAS_CORETYPE"]) == ("znver3", "Haswell")
    assert "X86_V4" in chosen["NPY_DISABLE_CPU_FEATURES"]
    zen5["avx512f"] = False
    assert arithmetic.adopt({"cpu": "x86_64 znver4", "blas": []}).lacking == ["avx512f"]


def test_on_an_unlike_cpu_the_comparison_is_by_distribution(cli):
    cli(TRAIN)
    edit("a/progress.csv", "q_loss", "q_loss ")
    change_record(cpu="sparc niagara")
    said = cli("retrain a --seeds 3", status=3)
    assert "lacks the sparc instruction set" in said and "by distribution, with 3 new" in said


def test_the_ranges_hold_a_further_seed_and_not_an_invented_log():
    rng = np.random.default_rng(0)

    def log(shift=0):
        return ["episode_return,total_cost", f"{rng.normal(shift)},{rng.lognormal(6, 0.5)}"]

    def share_held(shift):
        trials = (predicted_ranges(log(shift), [log() for _ in range(8)]) for _ in range(600))
        return np.mean([all(each.holds for each in ranges) for ranges in trials])

    assert 0.96 < share_held(0) < 0.995 and share_held(8) < 0.01


@pytest.fixture
def history(cli):
    """A repository with one commit, whose lock this environment meets."""

    def git(*arguments):
        identity = "-c", "user.name=Test", "-c", "user.email=test@example.org"
        return subprocess.check_output(["git", *identity, *arguments], cwd="clone", text=True)

    Path("clone/srpl").mkdir(parents=True)
    Path("clone/srpl/__init__.py").touch()
    Path("clone/srpl/__main__.py").write_text(EARLIER_CODE)
    Path("clone/requirements.lock").write_text(f"numpy=={np.__version__}\ntorch==0.1\n")
    git("init", "-q"), git("add", "."), git("commit", "-qm", "Then")
    with patch("srpl.training.retrain.Rebuild", partial(Rebuild, repository=Path("clone"))):
        yield git


def test_a_run_retrains_at_its_own_commit(cli, history, tmp_path):
    command = [sys.executable, "-m", "srpl", *TRAIN.split()[:-1], tmp_path / "a"]
    subprocess.run(command, cwd="clone", check=True, env=os.environ | {"PYTHONPATH": ""})
    commit = history("rev-parse", "HEAD").strip()
    change_record(commit=commit)
    with patch("srpl.training.rebuild.cache_root", lambda: tmp_path / "cache"):
        said = cli("retrain a")
    assert "With the code here, the logs part" in said
    assert f"Identical: all 20 rows of the first 2,000 steps, with commit {commit[:7]}" in said


def test_only_a_commit_in_this_clones_history_is_ever_built(history):
    def rebuild(commit):
        sitting = {"commit": commit.strip(), "python": "3.11.7"}
        return Rebuild(sitting, resolve("Island", "DQN"), Path("clone"))

    assert rebuild(history("rev-parse", "HEAD")).downloads
    assert not rebuild(history("rev-parse", "HEAD")).obstacle
    foreign = history("commit-tree", "HEAD^{tree}", "-m", "Fetched, and never merged")
    for commit in (foreign, "HEAD", "--output=x", "a" * 40, "a" * 40 + "-dirty"):
        assert rebuild(commit).obstacle
