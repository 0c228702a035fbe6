"""What the Snakefile asks: the files that a target needs, and each job's arguments."""

import math
import sys
from collections.abc import Callable, Collection
from functools import cached_property
from typing import BinaryIO

from srpl.config.settings import Settings
from srpl.paper.request import TARGET_NAMES, Request
from srpl.pipeline.estimates import Speeds, memory_mb
from srpl.pipeline.plan import plan, progress_of, remember, unfinished
from srpl.pipeline.reservation import reserve
from srpl.runs.resolve import train_arguments
from srpl.runs.stored import EVALUATION, RECORD, RUNS

# Snakemake deletes a job's declared outputs, so it is told only of this empty file.
DONE = "done"
DAY_MINUTES = 24 * 60


class Jobs:
    """`asked` gives what the user typed, once Snakemake knows it."""

    def __init__(self, request: Request, asked: Callable[[], Collection[str]]) -> None:
        self.request, self._asked = request, asked
        self._known: dict[str, Settings] = {}
        self._reservation: BinaryIO | None = None

    @cached_property
    def training(self) -> list[str]:
        """The requested targets that train, checked together. With none typed, the first runs."""
        names = sorted(set(self._asked() or TARGET_NAMES[:1]) & set(TARGET_NAMES))
        if names:
            self.request.check(
                [target for name in names for target in self.request.find_targets(name)]
            )
        return [] if self.request.from_archive else [name for name in names if name != "report"]

    def inputs(self, name: str) -> list[str]:
        """`report` waits for whatever else was asked for."""
        files = []
        for each in self.training if name == "report" else {name} & set(self.training):
            for target in self.request.find_targets(each):
                runs = {run.name: run for run in self.request.runs(target)}
                self._known |= runs
                for run in runs:
                    if not (RUNS / run / RECORD).exists():  # it may have been deleted
                        for marker in (DONE, EVALUATION):
                            (RUNS / run / marker).unlink(missing_ok=True)
                files += [
                    str(RUNS / run / (EVALUATION if target.evaluated else DONE)) for run in runs
                ]
        return list(dict.fromkeys(files))

    def train_arguments(self, run: str) -> list[str]:
        # A job can outlive a killed Snakemake, so the next one waits for it.
        arguments = [*train_arguments(self._settings(run)), "--wait", "--out", str(RUNS / run)]
        if seconds := self.request.config.get("checkpoint_seconds"):
            arguments += ["--checkpoint-seconds", seconds]
        return arguments + ["--device", "cuda"] * self.gpus(run)

    def gpus(self, run: str) -> int:
        return int(self.request.gpu and self._settings(run).has_camera)

    def sources(self, run: str) -> list[str]:
        source = self._settings(run).transfer.source
        return [str(RUNS / source / DONE)] if source else []

    def memory_mb(self, run: str, attempt: int) -> int:
        return memory_mb(self._settings(run)) * attempt

    def minutes(self, run: str, attempt: int) -> int:
        """A cluster's time limit: twice the estimate, for slower nodes, and time to compile."""
        settings = self._settings(run)
        seconds = self._speeds.seconds(settings)
        minutes = attempt * (10 + math.ceil(2 * seconds / 60)) if seconds else DAY_MINUTES
        # Many queues refuse more than a day, and our engine resumes in the next attempt.
        return minutes if settings.engine == "reference" else min(minutes, DAY_MINUTES)

    def config_arguments(self) -> list[str]:
        return [f"--config={key}={value}" for key, value in self.request.config.items()]

    def start(self, cores: int) -> None:
        """Reserve the unfinished runs, and print what they will cost."""
        if self.training:
            runs = progress_of(self.request, self.training)
            self._reservation = reserve(run.settings.name for run in runs if run.state != "done")
            remember(self.training, self.request, cores)
            print(plan(runs, cores), file=sys.stderr)

    def explain_failure(self) -> None:
        if self._reservation:
            print(unfinished(progress_of(self.request, self.training)), file=sys.stderr)

    def _settings(self, run: str) -> Settings:
        """On a cluster's node, Snakemake asks for one run and names no target."""
        if run not in self._known:
            self._known[run] = self.request.find_run(run)
        return self._known[run]

    @cached_property
    def _speeds(self) -> Speeds:
        return Speeds()
