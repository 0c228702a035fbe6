"""No lost work and no wrong table, whatever happens to a workflow."""

import os
import resource
import signal
import subprocess
import time
from contextlib import suppress

import psutil
import pytest
from conftest import SRPL, run_srpl
from interrupting import REQUEST, survives

from srpl.paper.request import Request
from srpl.paper.targets import TARGETS
from srpl.pipeline.reservation import reserve
from srpl.runs.folder import RunFolder
from srpl.runs.resolve import resolve, train_arguments

CONFIG = {"envs": "Hopper", "algos": "SR-CPO", "seeds": "0-1", "steps": 1000}
CONFIG |= {"steps_per_epoch": 1000, "environments": 1}
GRID = ["--cores=1", "figure12", "--config", *(f"{key}={value}" for key, value in CONFIG.items())]
FIRST, SECOND = (run.name for run in Request(CONFIG.items()).runs(TARGETS["figure12"]))


def ctrl_c(process):
    os.killpg(process.pid, signal.SIGINT)


def kill_snakemake(process):
    process.kill()


def kill_a_job(process):
    with suppress(psutil.Error):
        for child in psutil.Process(process.pid).children(recursive=True):
            if "train" in child.cmdline():
                return child.kill()
    return False


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_the_same_command_carries_on_after_any_stop(tmp_path):
    def start(folder):
        return subprocess.Popen(
            [*SRPL, "run", *REQUEST],
            cwd=folder,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    stops = int(os.environ.get("SRPL_STOPS", 3))
    survives(start, [kill_snakemake, ctrl_c, kill_a_job], stops, tmp_path)


def test_a_run_that_ends_after_its_workflow_is_trained_again_only_on_request(snakemake):
    runs = snakemake.folder / "results/runs"
    workflow = psutil.Popen([*SRPL, "run", *GRID], cwd=snakemake.folder)
    while not (begun := list(runs.glob("*/*/*/settings.json"))):
        assert workflow.poll() is None
        time.sleep(0.01)
    jobs = workflow.children(recursive=True)
    workflow.kill()
    orphan = begun[0].parent
    while any(map(is_running, jobs)):
        time.sleep(0.01)
    workflow.wait()
    ended = (orphan / "run.json").stat().st_mtime_ns

    [other] = {runs / FIRST, runs / SECOND} - {orphan}
    assert snakemake(*GRID).returncode == 0
    assert (orphan / "run.json").stat().st_mtime_ns == ended and not list(runs.rglob("replaced"))
    marker = f"./{other.relative_to(snakemake.folder)}/done"
    assert snakemake(*GRID, "--forcerun", marker).returncode == 0
    assert snakemake("--force", GRID[0], marker, *GRID[1:]).returncode == 0
    assert sorted(runs.rglob("replaced/*")) == [other / "replaced/1", other / "replaced/2"]


def test_damage_to_one_run_is_named_and_spares_the_others(snakemake):
    runs, numbers = snakemake.folder / "results/runs", "paper_figures/custom/figure12.csv"
    with RunFolder(runs / FIRST, Request(CONFIG.items()).find_run(FIRST)).claimed():
        (runs / FIRST / "checkpoint.npz").write_bytes(b"PK\3\4 cut short")
    failed = snakemake(*GRID)
    assert failed.returncode != 0 and "checkpoint.npz is damaged" in failed.stderr
    assert f"{FIRST}  see results/logs/" in failed.stderr and "1 of 2 runs" in failed.stderr
    assert (runs / SECOND / "run.json").exists() and not (snakemake.folder / numbers).exists()

    (runs / FIRST / "checkpoint.npz").unlink()
    log = runs / SECOND / "progress.csv"
    whole = log.read_bytes()
    log.write_bytes(whole[:-20])
    refused = snakemake(*GRID)
    assert refused.returncode != 0 and f"{SECOND}/progress.csv is missing or dam" in refused.stdout
    assert not (snakemake.folder / numbers).exists()

    (runs / SECOND / "run.json").unlink()  # Snakemake's own marker is still there
    assert snakemake(*GRID).returncode == 0 and log.read_bytes() == whole
    assert (snakemake.folder / numbers).read_text().count("PARTIAL: 2 of 24 runs") == 2


def test_a_second_workflow_may_train_only_other_runs(snakemake, monkeypatch):
    monkeypatch.chdir(snakemake.folder)
    with reserve([SECOND, *(f"other{number}" for number in range(5000))]):
        refused = snakemake(*GRID)
        assert refused.returncode != 0 and f"already training {SECOND}" in refused.stderr
        assert not list(snakemake.folder.glob("results/runs/*/*"))
        assert snakemake(*(word.replace("0-1", "0") for word in GRID)).returncode == 0


def test_a_job_waits_for_one_that_outlived_its_workflow(tmp_path):
    settings = Request(CONFIG.items()).find_run(FIRST)
    with RunFolder(tmp_path, settings).claimed():
        job = subprocess.Popen(
            [*SRPL, "train", *train_arguments(settings), "--wait", "--out", tmp_path]
        )
        with pytest.raises(subprocess.TimeoutExpired):
            job.wait(4)
        (tmp_path / ".checkpoint.npz.0a1b2c3d.partial").write_text("half written")
    assert job.wait() == 0 and (tmp_path / "run.json").exists()
    assert not list(tmp_path.glob(".*.partial"))


def test_a_write_that_finds_no_room_keeps_the_last_checkpoint(tmp_path):
    changes = {"steps": 24_000, "steps_per_epoch": 4000, "environments": 1}
    command = ["train", *train_arguments(resolve("PointGoal1", "CPO", True, changes=changes))]
    assert run_srpl(*command, "--out", tmp_path / "roomy").returncode == 0
    command += ["--checkpoint-seconds=0", "--out", tmp_path / "tight"]
    full = run_srpl(  # the replay outgrows the limit midway
        *command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**7, 10**7))
    )
    assert full.returncode != 0 and "checkpoint.npz: File too large" in full.stderr
    assert "resuming from" in run_srpl(*command).stderr
    roomy, tight = ((tmp_path / name / "weights.npz").read_bytes() for name in ("roomy", "tight"))
    assert roomy == tight
