"""Whether a GPU trains camera runs rightly: as a CPU would, repeatably, and across a kill."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from srpl.agents.on_policy.agent import OnPolicyAgent
from srpl.config.settings import Settings
from srpl.core.errors import UserError
from srpl.parity.checks.finding import Finding, relative_gap
from srpl.plugins import srpl_command
from srpl.runs.resolve import resolve
from srpl.runs.stored import CHECKPOINT, PROGRESS, WEIGHTS
from srpl.training.device import on_gpu

TF32_GAP = 0.02  # its ten bits of mantissa flip a few ReLUs and pooled maxima
SHORT = {"sensor": "depth", "environments": 2, "steps_per_epoch": 2000, "steps": 12_000}


def agreement() -> Iterator[Finding]:
    """The policy's outputs and derivatives on real pictures, on the GPU and on the CPU."""
    for sensor in ("depth", "rgb"):
        settings = resolve("PointGoal1", "CPO", changes=SHORT | {"sensor": sensor})
        on_cpu, on_cuda = (_products(settings, gpu) for gpu in (False, True))
        for name, expected in on_cpu.items():
            gap = relative_gap(on_cuda[name], expected)
            yield Finding(f"{sensor}: {name}, against the CPU's", gap, TF32_GAP)


def _products(settings: Settings, gpu: bool) -> dict[str, np.ndarray]:
    with on_gpu(settings) if gpu else nullcontext(), closing(OnPolicyAgent(settings)) as agent:
        rng, rows = np.random.default_rng(0), []
        for _ in range(50):
            for env in range(agent.task.count):
                agent.task.reset(env, rng)
            rows.append(agent.encoder(agent.task.observation))
        network = agent.learner.policy.mean
        local = network.linearise(np.vstack(rows))
        direction, weights = rng.normal(size=len(network.parameters)), np.ones(2)
        return {
            "outputs": local.outputs,
            "gradient": local.gradient(np.ones_like(local.outputs)),
            "Fisher product": local.to_host(
                local.gauss_newton(local.to_device(direction), local.to_device(weights))
            ),
        }


def repeatability() -> Iterator[Finding]:
    """Three runs of SR-CPO with one seed, side by side. The last is killed and started again."""
    with TemporaryDirectory() as scratch:
        first, second, killed = folders = [Path(scratch, name) for name in "abc"]
        running = [_start(folder) for folder in folders]
        while running[2].poll() is None and not (killed / CHECKPOINT).exists():
            time.sleep(0.01)
        running[2].kill()
        running[2].communicate()
        interrupted = (killed / CHECKPOINT).exists()
        for process in (*running[:2], _start(killed)):
            if (said := process.communicate()[0]) and process.returncode:
                raise UserError(f"a camera run failed on the GPU:\n{said}")
        yield Finding("files that differ between two runs of one seed", _unequal(first, second), 0)
        resumed = _unequal(first, killed) if interrupted else np.nan
        yield Finding("files that differ after a kill and a resume", resumed, 0)


def _start(folder: Path) -> "subprocess.Popen[str]":
    command = [*srpl_command(), "train", "--env=PointGoal1", "--algo=SR-CPO", "--device=cuda"]
    command += [f"--out={folder}", "--checkpoint-seconds=0"]
    command += [f"--set={key}={value}" for key, value in SHORT.items()]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def _unequal(one: Path, other: Path) -> int:
    return sum((one / n).read_bytes() != (other / n).read_bytes() for n in (PROGRESS, WEIGHTS))
