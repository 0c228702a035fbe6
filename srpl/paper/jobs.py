"""What the Snakefile asks: the files that a target needs, and each job's arguments."""

from collections.abc import Callable, Collection
from functools import cached_property

from srpl.errors import UserError
from srpl.paper.study import TARGET_NAMES, Study
from srpl.runs.resolve import train_arguments
from srpl.runs.settings import Settings
from srpl.runs.stored import EVALUATION, RUNS

# Snakemake deletes a job's declared outputs, so it is told only of this empty file.
DONE = "done"


def memory_mb(settings: Settings) -> int:
    if settings.has_camera or (settings.s2c and settings.s2c.variant == "forks"):
        return 5500
    return 2000 if settings.env == "SafeMetaDrive" or settings.engine == "reference" else 1200


class Jobs:
    """`asked` gives what the user typed, once Snakemake knows it."""

    def __init__(self, study: Study, asked: Callable[[], Collection[str]]) -> None:
        self.study, self._asked = study, asked
        self._known: dict[str, Settings] = {}

    @cached_property
    def training(self) -> list[str]:
        """The requested targets that train, checked together. With none typed, the first runs."""
        names = sorted(set(self._asked() or TARGET_NAMES[:1]) & set(TARGET_NAMES))
        if names:
            self.study.check([target for name in names for target in self.study.find_targets(name)])
        return [] if self.study.from_archive else [name for name in names if name != "report"]

    def inputs(self, name: str) -> list[str]:
        """`report` waits for whatever else was asked for."""
        files = []
        for each in self.training if name == "report" else {name} & set(self.training):
            for target in self.study.find_targets(each):
                runs = {run.name: run for run in self.study.runs(target)}
                self._known |= runs
                files += [
                    str(RUNS / run / (EVALUATION if target.evaluated else DONE)) for run in runs
                ]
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
        return memory_mb(self._settings(run))

    def config_arguments(self) -> list[str]:
        return [f"--config={key}={value}" for key, value in self.study.config.items()]

    def _settings(self, run: str) -> Settings:
        settings = self._known.get(run) or self._every_run.get(run)
        if settings is None:
            raise UserError(f"no target needs the run {run} under this --config")
        return settings

    @cached_property
    def _every_run(self) -> dict[str, Settings]:
        targets = self.study.find_targets("sweep" if "sweep" in self.study.config else "all")
        return {run.name: run for target in targets for run in self.study.runs(target)}
