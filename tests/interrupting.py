"""Stops a workflow at random moments, and checks what each stop cost."""

import itertools
import random
import shutil
import subprocess
import time

import numpy as np

# With a checkpoint after every epoch, many stops land in the middle of writing one.
REQUEST = [
    *("table1", "--cores=2", "--config", "envs=PointGoal1", "algos=CPO", "seeds=0"),
    *("steps=80k", "checkpoint_seconds=0"),
]


def tables(folder):
    return {path.name: path.read_bytes() for path in folder.glob("paper_figures/*/table1.*")}


def epochs_kept(run):
    """Logged first and checkpointed second, since a job that survived may still be training."""
    logged = (run / "progress.csv").read_bytes().count(b"\n") - 1
    try:
        with np.load(run / "checkpoint.npz") as checkpoint:
            kept = checkpoint["log"].tobytes().count(b"\n") - 1
    except FileNotFoundError:
        kept = 4 if (run / "run.json").exists() else 0
    assert logged - kept <= 1
    return kept


def survives(start, stops, count, tmp_path):
    """`start(folder)` gives a process, and each of `stops` is a way to interrupt one."""
    calm, folder = tmp_path / "left alone", tmp_path / "interrupted often"
    calm.mkdir(), folder.mkdir()
    began = time.monotonic()
    assert start(calm).wait() == 0 and len(tables(calm)) == 3
    duration, rng = time.monotonic() - began, random.Random(0)
    pending = list(itertools.islice(itertools.cycle(stops), count))
    kept, finished = {}, {}
    while True:
        process = start(folder)
        try:
            process.wait(rng.uniform(0.1, 0.7) * duration if pending else None)
        except subprocess.TimeoutExpired:
            if pending[0](process) is not False:  # False if it found nothing to stop
                print(pending.pop(0).__name__, "gave exit status", process.wait(10 * duration))
        else:
            assert process.returncode == 0
        process.wait()
        for log in folder.glob("results/runs/*/*/*/progress.csv"):
            before, kept[log] = kept.get(log, 0), epochs_kept(log.parent)
            assert kept[log] >= before
        finished = {p: p.stat().st_mtime_ns for p in folder.rglob("run.json")} | finished
        assert all(path.stat().st_mtime_ns == when for path, when in finished.items())
        if process.returncode == 0:
            assert tables(folder) == tables(calm)
            if not pending:
                return
            for name in ("results", "paper_figures"):
                shutil.rmtree(folder / name)
            kept, finished = {}, {}
