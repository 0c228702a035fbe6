"""What the Snakefile asks: the files that a target needs, and each job's arguments."""

import math
import sys
from collections.abc import Callable, Collection, Iterable
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from srpl.config.settings import Settings
from srpl.paper.request import TARGET_NAMES, Request
from srpl.pipeline.estimates import Speeds, memory_mb
from srpl.pipeline.gpus import local_cards
from srpl.pipeline.plan import Hardware, Plan
from srpl.pipeline.preflight import check_machine
from srpl.pipeline.progress import config_arguments, progress_of, remember, unfinished
from srpl.pipeline.reservation import reserve
from srpl.runs.folder import RunFolder
from srpl.runs.resolve import train_arguments
from srpl.runs.stored import EVALUATION, RUNS
from srpl.training.device import memory_needed_mb

# Snakemake deletes a job's declared outputs, so it is told only of these empty files.
DONE, DONE_ON_GPU, EVALUATED = "done", "done-on-gpu", "evaluated"
REPORT_CORES = 4  # that draw figures; more would wait for the one that makes them
DEFAULT_TARGET = "table1"
DAY_MINUTES = 24 * 60


def training_targets(request: Request, asked: Iterable[str]) -> list[str]:
    """The requested targets that train, once all are checked."""
    names = sorted(set(asked or [DEFAULT_TARGET]) & set(TARGET_NAMES))
    request.check(names)
    return [] if request.from_archive else [name for name in names if name != "report"]


def hardware_for(request: Request, cores: int, cluster: bool = False) -> Hardware:
    gpu = request.device == "cuda"
    return Hardware(cores, gpu, local_cards() if gpu and not cluster else (), cluster)


class Jobs:
    """`asked` gives what the user typed, once Snakemake knows it."""

    def __init__(self, request: Request, asked: Callable[[], Collection[str]]) -> None:
        self.request, self._asked = request, asked
        self._known: dict[str, Settings] = {}
        self._reservation: ExitStack | None = None

    @cached_property
    def training(self) -> list[str]:
        return training_targets(self.request, self._asked())

    def inputs(self, name: str) -> list[str]:
        """`all` and `report` write every output, so they wait for whatever else was asked for."""
        names = self.training if name in ("all", "report") else {name} & set(self.training)
        runs = self.request.needed(names)
        self._known |= runs
        targets = [target for each in names for target in self.request.find_targets(each)]
        played = {
            run.name for target in targets if target.evaluated for run in self.request.runs(target)
        }
        markers = (self._marker(run, run in played) for run in runs)
        return [str(marker) for marker in markers if marker]

    def trained(self, run: str) -> str:
        return str(RUNS / run / (DONE_ON_GPU if self.on_gpu(run) else DONE))

    def sources(self, run: str) -> list[str]:
        """A sweep may name a source that is no job of this workflow's."""
        source = self._settings(run).transfer.source
        marker = self._marker(source) if source and source in self._known else None
        return [str(marker)] if marker else []

    def train_arguments(self, run: str) -> list[str]:
        # A job can outlive a killed Snakemake, so the next one waits for it.
        arguments = [*train_arguments(self._settings(run)), "--out", str(RUNS / run), "--wait"]
        arguments += ["--name", run, "--allow-divergence"]
        if seconds := self.request.config.get("checkpoint_seconds"):
            arguments += ["--checkpoint-seconds", seconds]
        arguments += ["--tensorboard"] * self.request.tensorboard
        return arguments + ["--device", "cuda"] * self.on_gpu(run)

    def report_arguments(self, name: str) -> list[str]:
        return [name, *config_arguments(self.request), f"--expect={self.request.digest}"]

    def report_cores(self, name: str) -> int:
        return REPORT_CORES if name in ("report", "all") else 1

    def on_gpu(self, run: str) -> bool:
        return self.request.device == "cuda" and self._settings(run).has_camera

    def priority(self, run: str) -> int:
        """On a GPU the camera runs set the pace. On a CPU they would hold up all the others."""
        return 2 if self.on_gpu(run) else 0 if self._settings(run).has_camera else 1

    def memory_mb(self, run: str, attempt: int) -> int:
        return memory_mb(self._settings(run), self.on_gpu(run)) * attempt

    def gpu_memory_mb(self, run: str) -> int:
        return memory_needed_mb(self._settings(run))

    def minutes(self, run: str, attempt: int) -> int:
        """A cluster's time limit: twice the estimate, for slower nodes, and time to compile."""
        settings, speeds = self._settings(run), self._speeds
        timing = speeds.on_gpu(settings, "") if self.on_gpu(run) else speeds.on_cpu(settings)
        minutes = attempt * (10 + math.ceil(2 * timing.seconds / 60)) if timing else DAY_MINUTES
        # Many queues refuse more than a day, and our engine resumes in the next attempt.
        return minutes if settings.engine == "reference" else min(minutes, DAY_MINUTES)

    def start(self, cores: int, cluster: bool, forced: Collection[str]) -> None:
        """Check the machine, reserve the runs to train, and print what they will cost."""
        if not self.training:
            return
        runs, store = self.request.needed(self.training), self.request.store
        todo = {name: run for name, run in runs.items() if not store.locate(name)}
        todo |= {name: self._settings(name) for name in forced}
        check_machine(self.request, todo.values(), cluster)
        self._reservation = reserve(todo)
        for name in forced:
            with RunFolder(RUNS / name, todo[name]).claimed(wait=True, restart=True):
                pass  # its results are set aside, so the job trains it anew
        remember(self.training, self.request, cores)
        hardware = hardware_for(self.request, cores, cluster)
        print(Plan(progress_of(runs.values(), store), hardware), file=sys.stderr)

    def finish(self, failed: bool) -> None:
        if not self._reservation:
            return
        self._reservation.close()
        if failed:
            runs = progress_of(self.request.needed(self.training).values(), self.request.store)
            print(unfinished(runs, self.training, self.request), file=sys.stderr)

    def _marker(self, run: str, played: bool = False) -> Path | None:
        """The file to wait for, once it is true to the run's folder. None for an archived run."""
        entry = self.request.store.locate(run)
        if entry and entry.origin != "own":
            return None
        trained, evaluated = Path(self.trained(run)), RUNS / run / EVALUATED
        _set_marker(trained, bool(entry))
        if played:
            diverged = bool(entry and entry.state == "diverged")
            _set_marker(evaluated, diverged or bool(entry and (RUNS / run / EVALUATION).exists()))
        return evaluated if played else trained

    def _settings(self, run: str) -> Settings:
        """On a cluster's node, Snakemake asks for one run and names no target."""
        if run not in self._known:
            self._known[run] = self.request.find_run(run)
        return self._known[run]

    @cached_property
    def _speeds(self) -> Speeds:
        return Speeds()


def _set_marker(path: Path, present: bool) -> None:
    """A run may have been deleted, or trained by hand."""
    if present != path.exists():
        path.touch() if present else path.unlink(missing_ok=True)
