"""SLURM, with stand-ins for its commands, and the limits of a container or a job."""

import os
import re
from pathlib import Path

import pytest
from conftest import PROJECT, run_srpl

from srpl.core.errors import UserError
from srpl.paper.request import Request
from srpl.paper.targets import TARGETS
from srpl.pipeline import machine

# The first job is cancelled. Any later one runs at once, as a node would run it.
SLURM = {
    "sbatch": """echo "$*" >>submitted
        job=$(grep -c -- --wrap submitted)
        for each; do case $each in --wrap=*) wrapped=${each#--wrap=};; esac; done
        if [ $job = 1 ] || [ -e cancel-all ]; then state='CANCELLED by 1000'
        elif SLURM_JOB_ID=$job sh -c "$wrapped" >>node.log 2>&1; then state=COMPLETED
        else state=FAILED; fi
        echo "$job|$state" >>states; echo $job""",
    "srun": 'while [ "${1#-}" != "$1" ]; do shift; done; exec "$@"',
    "sinfo": "echo 'main*'",
    "squeue": "sed 's/ by.*//' states",
    "sacct": 'case "$*" in *--name*) cat states;; esac',
}


def submit(folder, commands, *arguments):
    (folder / "bin").mkdir()
    for name in commands:
        (folder / "bin" / name).write_text(f"#!/bin/sh\n{SLURM[name]}\n")
        (folder / "bin" / name).chmod(0o755)
    quick = "--slurm-init-seconds-before-status-checks=1", "--seconds-between-status-checks=1"
    path = {"PATH": f"{folder / 'bin'}:{os.environ['PATH']}"}
    result = run_srpl(*arguments, "--slurm", *quick, cwd=folder, env=os.environ | path, timeout=900)
    return result, (folder / "submitted").read_text().splitlines()


def test_a_cancelled_job_is_retried_with_more_and_its_node_has_the_whole_request(tmp_path):
    (tmp_path / "patch.py").write_text("")
    (tmp_path / "my s.yaml").write_text(
        f"{{plugins: {PROJECT}/examples/ledge.py, envs: Ledge, algos: SR-CPO, seeds: 0}}"
    )
    command = (
        "--plugin=patch.py",
        "run",
        "sweep",
        "-C",
        "sweep=my s.yaml",
        "s2c.horizon=8",
        "steps=1k",
    )
    result, jobs = submit(tmp_path, SLURM, *command)
    assert result.returncode == 0, result.stderr + (tmp_path / "node.log").read_text()
    first, second = (int(re.search(r" --mem (\d+)", job)[1]) for job in jobs)
    assert second == 2 * first
    assert "s2c.horizon=8" in (tmp_path / "paper_figures/custom/my s.md").read_text()


def test_without_accounting_squeue_is_used_and_gpu_jobs_get_their_own_partition(tmp_path):
    (tmp_path / "cancel-all").touch()
    command = (
        "run table2 --retries=0 --config device=cuda algos=SR-CPO seeds=0"
        " --default-resources slurm_partition=cpu --set-resources train_on_gpu:slurm_partition=gpu"
    )
    result, jobs = submit(tmp_path, SLURM.keys() - {"sacct"}, *command.split())
    assert result.returncode == 1 and result.stderr.count("status is: 'CANCELLED'") >= 3
    asked = sorted((re.search(r" -p (\w+)", job)[1], "--gpus=1" in job) for job in jobs)
    assert asked == [("cpu", False), ("gpu", True), ("gpu", True)]


def test_cluster_jobs_ask_for_more_time_than_they_are_expected_to_need(dry_run):
    planned = dry_run("table1", "--slurm", "-C", "envs=AdroitHandPen", "algos=SR-CPO", "seeds=0")
    minutes = 60 * float(re.search(r"About ([\d.]+) core-hours", planned)[1])
    assert 2 * minutes < int(re.search(r"runtime=(\d+)", planned)[1]) < 2 * minutes + 12


V2 = "0::/job/step", ["/ . cgroup2 rw"]
V1 = "3:cpu,cpuacct:/job\n2:memory:/job", ["/ cpu cgroup rw,cpu,cpuacct", "/ mem cgroup rw,memory"]
DOCKER_V1 = "2:memory:/docker/abc", ["/docker/abc mem cgroup rw,memory"]


@pytest.mark.parametrize(
    ("layout", "files", "cores", "memory"),
    [
        (V2, {"cpu.max": "250000 100000\n", "memory.max": "500000000\n"}, 3, 500),
        (V2, {"job/step/cpu.max": "max 100000\n", "job/step/memory.max": "max\n"}, 8, None),
        (V2, {"job/step/memory.max": "1000000000", "job/step/cpu.max": "200000 100000"}, 2, 1000),
        (V2, {"job/step/memory.max": "9000000", "job/memory.max": "7000000"}, 8, 7),
        (V2, {"other/memory.max": "7000000", "job/cpu.max": "1600000 100000"}, 8, None),
        (V1, {"cpu/job/cpu.cfs_quota_us": "50000", "cpu/job/cpu.cfs_period_us": "100000"}, 1, None),
        (V1, {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8, None),
        (V1, {"mem/job/memory.limit_in_bytes": "7000000"}, 8, 7),
        (DOCKER_V1, {"mem/memory.limit_in_bytes": "7000000"}, 8, 7),
    ],
)
def test_the_limits_of_every_group_above_the_process_apply(
    tmp_path, monkeypatch, layout, files, cores, memory
):
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: range(8))
    groups, mounts = layout
    mountinfo = "".join(
        f"30 25 0:26 {root} {tmp_path / at} rw shared:4 - {kind} cgroup {options}\n"
        for root, at, kind, options in map(str.split, mounts)
    )
    for name, text in (files | {"cgroup": groups, "mountinfo": mountinfo}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    physical = int(Path("/proc/meminfo").read_text().split()[1]) * 1024 // 10**6
    assert machine.usable_cores(tmp_path) == cores
    assert machine.usable_memory_mb(tmp_path) == (memory or physical)


def test_a_node_finds_its_run_by_name_though_the_config_suits_no_other_target():
    request = Request({"steps": 40_000, "s2c.horizon": 6, "s2c.bin_size": 3, "seeds": "7"}.items())
    for run in request.runs(TARGETS["figure6"]):
        assert request.find_run(run.name) == run
    with pytest.raises(UserError, match="no target needs"):
        Request().find_run(run.name)
