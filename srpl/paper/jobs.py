"""What the Snakefile asks: the files that a target needs, and each job's arguments."""

from functools import cached_property

from srpl.errors import UserError
from srpl.paper.study import Study
from srpl.paper.targets import TARGETS, find_targets
from srpl.runs.resolve import train_arguments
from srpl.runs.settings import Settings
from srpl.runs.stored import EVALUATION, RUNS

# Snakemake deletes a job's declared outputs, so it is told only of this empty file.
DONE = "done"


class Jobs:
    def __init__(self, study: Study) -> None:
        self.study = study
        self._known: dict[str, Settings] = {}

    def inputs(self, name: str) -> list[str]:
        targets = find_targets(name)
        self.study.check(targets)
        if self.study.from_archive:
            return []
        files = []
        for target in targets:
            runs = {run.name: run for run in self.study.runs(target)}
            self._known |= runs
            files += [str(RUNS / run / (EVALUATION if target.evaluated else DONE)) for run in runs]
        return list(dict.fromkeys(files))

    def train_arguments(self, run: str) -> list[str]:
        device = ["--device", "cuda"] * self.gpus(run)
        return [*train_arguments(self._settings(run)), *device, "--out", str(RUNS / run)]

    def gpus(self, run: str) -> int:
        return int(self.study.gpu and self._settings(run).has_camera)

    def sources(self, run: str) -> list[str]:
        source = self._settings(run).transfer.source
        return [str(RUNS / source / DONE)] if source else []

    def memory_mb(self, run: str) -> int:
        settings = self._settings(run)
        remembers_all = settings.s2c and settings.s2c.variant == "forks"
        return 5500 if remembers_all or settings.has_camera else 2000

    def config_arguments(self) -> list[str]:
        return [f"--config={key}={value}" for key, value in self.study.config.items()]

    def _settings(self, run: str) -> Settings:
        settings = self._known.get(run) or self._every_run.get(run)
        if settings is None:
            raise UserError(f"no target needs the run {run} under this --config")
        return settings

    @cached_property
    def _every_run(self) -> dict[str, Settings]:
        return {run.name: run for target in TARGETS.values() for run in self.study.runs(target)}
