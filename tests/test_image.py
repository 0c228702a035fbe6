"""The built image. `make image-test` runs these; they need a container engine."""

import json
import os
import re
import shlex
import subprocess
import uuid

import pytest
from interrupting import REQUEST, survives

ENGINE = shlex.split(os.environ.get("SRPL_CONTAINER_ENGINE", ""))
UID = os.getuid() or 1234  # root picks one that has no account anywhere
LIMITS = "--ulimit=nofile=4096:4096", "--ulimit=nproc=4096:4096"
pytestmark = pytest.mark.skipif(not ENGINE, reason="run by `make image-test`")


def command(folder, *arguments, flags=()):
    if folder:
        folder.chmod(0o777)
        flags = [*flags, f"--volume={folder}:/data"]
    options = ["--rm", "--network=none", f"--user={UID}", *LIMITS, *flags]
    return [*ENGINE, "run", *options, "srpl-repro", *arguments]


def run(*arguments, **options):
    return subprocess.run(command(*arguments, **options), capture_output=True, text=True)


@pytest.mark.parametrize(
    ("arguments", "output"),
    [
        ("table1 --config budget=smoke", "smoke/table1.csv"),
        ("all --config source=archive", "archive/report.html"),
        ("table2 --config budget=smoke seeds=0 algos=SR-CPO", "smoke/table2.csv"),
        (
            "table1 --config engine=reference envs=PointGoal1,SafeMetaDrive algos=SR-CPO seeds=0"
            " steps=1500 steps_per_epoch=1500 environments=1",
            "custom/table1.csv",
        ),
    ],
)
def test_a_target_leaves_its_outputs_to_the_user(tmp_path, arguments, output):
    result = run(tmp_path, *arguments.split())
    assert result.returncode == 0 and "in a volume" not in result.stderr, result.stderr
    assert (tmp_path / "paper_figures" / output).exists()
    assert {path.lstat().st_uid for path in tmp_path.rglob("*")} == {UID}
    for path in tmp_path.glob("results/runs/*/*/*/run.json"):
        assert json.loads(path.read_text())["commit"]


def test_with_nothing_mounted_it_keeps_within_its_limits_and_its_results_outlive_it(tmp_path):
    name, request = f"srpl-test-{uuid.uuid4().hex}", "budget=smoke envs=PointGoal1 algos=SR-CPO"
    flags = [f"--name={name}", "--rm=false", "--cpus=1", "--memory=3000000000"]
    try:
        result = run(None, "table1", "--config", *request.split(), flags=flags)
        assert result.returncode == 0 and result.stdout.count("| SR-CPO ") == 2
        assert "Provided cores: 1" in result.stderr and re.search(r"mem_mb.*2999", result.stderr)
        ours = shlex.join([*ENGINE, "run", "--network=none", *LIMITS])
        copy, _, again = (
            line.replace("docker run", ours) for line in result.stderr.splitlines()[-3:]
        )
        subprocess.run(copy, shell=True, cwd=tmp_path, check=True)
        assert (tmp_path / "paper_figures/smoke/table1.csv").exists()
        again = again.replace(" -v ", " --rm -v ")
        assert "2 done, 0 to go" in subprocess.getoutput(again)
    finally:
        subprocess.run([*ENGINE, "rm", "--volumes", name])


def test_failures_reach_the_exit_status(tmp_path):
    assert run(None, "tabel1").returncode == 1
    locked = run(None, "table1", flags=[f"--volume={tmp_path}:/data:ro"])
    assert locked.returncode == 1 and "cannot write to the folder at /data" in locked.stderr


def test_the_same_command_carries_on_after_the_container_stops(tmp_path):
    names, cache = {}, tmp_path / "compiled"
    cache.mkdir()
    cache.chmod(0o777)

    def start(folder):
        name = f"srpl-test-{uuid.uuid4().hex}"
        flags = [f"--name={name}", f"--volume={cache}:/compiled", "--env=SRPL_CACHE_DIR=/compiled"]
        process = subprocess.Popen(command(folder, *REQUEST, flags=flags))
        names[process] = name
        return process

    def stop_container(process):
        if subprocess.run([*ENGINE, "stop", names[process]]).returncode:
            return False
        assert process.wait() != 137, "it had to be killed"

    assert start(cache).wait() == 0  # so that no compiling skews the moments
    survives(start, [stop_container], 5, tmp_path)
