"""The package outside its checkout, on a cluster and under a container's limits."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from conftest import PROJECT, run_srpl
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from srpl.core.errors import UserError
from srpl.core.project import commit
from srpl.paper.request import Request
from srpl.paper.targets import TARGETS
from srpl.pipeline import machine


def test_every_environment_comes_from_the_same_pins():
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]
    pins = dict(line.split("==") for line in (PROJECT / "requirements.lock").read_text().split())
    wanted = project["dependencies"] + project["optional-dependencies"]["dev"]
    for requirement in map(Requirement, wanted):
        assert pins[requirement.name] in requirement.specifier

    python, _, pip = yaml.safe_load((PROJECT / "environment.yml").read_text())["dependencies"]
    assert python.removeprefix("python=") in SpecifierSet(project["requires-python"])
    assert [line.split()[1] for line in pip["pip"]] == [
        "requirements.lock",
        "workflow/cuda.lock",
        ".",
    ]
    for lock in ("requirements.lock", "workflow/cuda.lock", "workflow/reference.lock"):
        assert lock in (PROJECT / "Dockerfile").read_text()
        assert re.fullmatch(r"([\w.-]+==[\w.]+\n)+", (PROJECT / lock).read_text())


def test_an_installed_wheel_carries_the_workflow_the_archive_and_its_commit(tmp_path):
    site, folder = tmp_path / "site packages", tmp_path / "my work"
    install = ["install", "--quiet", "--no-deps", "--no-build-isolation", "--target", site, PROJECT]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    (folder / "srpl").mkdir(parents=True)
    (folder / "srpl/__init__.py").write_text("raise SystemExit('not the installed package')")
    options = {"cwd": folder, "env": os.environ | {"PYTHONPATH": str(site)}, "text": True}

    command = [site / "bin/srpl", "run", "Calibration", "--config", "source=archive"]
    result = subprocess.run(command, capture_output=True, **options)
    assert result.returncode == 0 and f"{site}/srpl/bundle/Snakefile" in result.stderr
    ours, shipped = (root / "paper_figures/archive/calibration.md" for root in (folder, PROJECT))
    assert ours.read_text() == shipped.read_text()
    code = "from srpl.core.project import commit; print(commit())"
    assert subprocess.check_output([sys.executable, "-Pc", code], **options) == f"{commit()}\n"


@pytest.mark.parametrize(
    ("files", "cores", "memory"),
    [
        ({"cpu.max": "250000 100000\n", "memory.max": "500000000\n"}, 3, 500),
        ({"cpu.max": "max 100000\n", "memory.max": "max\n"}, 8, None),
        ({"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, 1, None),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8, None),
        ({"cpu.max": "1600000 100000", "memory/memory.limit_in_bytes": "7000000"}, 8, 7),
    ],
)
def test_a_containers_limits_are_read(tmp_path, monkeypatch, files, cores, memory):
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: range(8))
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    physical = int(Path("/proc/meminfo").read_text().split()[1]) * 1024 // 10**6
    assert machine.usable_cores(tmp_path) == cores
    assert machine.usable_memory_mb(tmp_path) == (memory or physical)


@pytest.mark.parametrize(("config", "on_gpus"), [([], 20), (["--config", "device=cpu"], 0)])
def test_gpus_that_are_found_go_to_the_camera_runs(tmp_path, config, on_gpus):
    code = "from srpl.pipeline import launch; launch.usable_gpus = lambda: 2; import srpl.__main__"
    command = [sys.executable, "-c", code, "run", "table2", "-n", *config]
    assert subprocess.check_output(command, cwd=tmp_path, text=True).count("gpu=1") == on_gpus


def test_cluster_jobs_ask_for_more_than_they_are_expected_to_need(snakemake):
    profile = f"--profile={PROJECT / 'workflow/profiles/slurm'}"
    config = ["envs=AdroitHandPen", "algos=SR-CPO", "seeds=0"]
    planned = snakemake(profile, "-n", "table1", "--config", *config).stdout
    estimate = run_srpl(
        "plan", "table1", *(f"--config={each}" for each in config), cwd=snakemake.folder
    )
    minutes = 60 * float(re.search(r"About ([\d.]+) core-hours", estimate.stdout)[1])
    assert 2 * minutes < int(re.search(r"runtime=(\d+)", planned)[1]) < 3 * minutes


def test_a_node_finds_its_run_by_name_though_the_config_suits_no_other_target():
    request = Request({"steps": 40_000, "s2c.horizon": 6, "s2c.bin_size": 3, "seeds": "7"}.items())
    for run in request.runs(TARGETS["figure6"]):
        assert request.find_run(run.name) == run
    with pytest.raises(UserError, match="no target needs"):
        Request().find_run(run.name)
