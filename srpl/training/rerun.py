"""A stored run's training, started again in another process and stopped at a given row."""

import json
import shutil
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from srpl.config.schema import flatten
from srpl.config.values import show
from srpl.core.errors import UserError
from srpl.runs.resolve import train_arguments
from srpl.runs.store import RunStore
from srpl.runs.stored import DIVERGED, PROGRESS, RUNS, SETTINGS, StoredRun


@dataclass(frozen=True)
class Rerun:
    """The run keeps its whole length, on which a schedule may depend."""

    run: StoredRun
    command: Sequence[str]  # as far as the options of `srpl train` that are not the run's
    environment: Mapping[str, str]
    at_own_commit: bool = False

    def log(self, seed: int, is_enough: Callable[[list[str]], bool]) -> list[str]:
        """The lines of its log, header first, once `is_enough` accepts them or training ends."""
        with TemporaryDirectory() as scratch, Path(scratch, "errors").open("w+") as errors:
            out = Path(scratch, "run")
            command = [*self.command, *self._arguments(), f"--seed={seed}", f"--out={out}"]
            process = subprocess.Popen(
                command,
                cwd=self._working_folder(Path(scratch)),
                env=self.environment,
                stdout=subprocess.DEVNULL,
                stderr=errors,
            )
            try:
                while process.poll() is None and not is_enough(_whole_lines(out / PROGRESS)):
                    time.sleep(0.2)
            finally:
                failed = process.poll()
                process.kill()
                process.wait()
            if failed and not (out / DIVERGED).exists():
                errors.seek(0)
                said = errors.read().strip().rpartition("\n")[2].removeprefix("error: ")
                raise UserError(f"retraining failed: {said or f'exit status {failed}'}")
            self._check_same_settings(json.loads((out / SETTINGS).read_bytes())["settings"])
            return _whole_lines(out / PROGRESS)

    def _arguments(self) -> list[str]:
        settings, record = self.run.settings, self.run.record
        if not self.at_own_commit:
            return train_arguments(settings)[:-2]
        # What was a default then may not be one now, so the record says what to set.
        changed = (key for key, origin in record["origins"].items() if origin == "user")
        return [
            *(f"--env={settings.env}", f"--algo={settings.method}"),
            *(f"--set={key}={show(record['settings'][key])}" for key in changed),
        ]

    def _working_folder(self, scratch: Path) -> Path:
        """An earlier commit finds a transfer's source by name only among the user's own runs."""
        typed, source = (
            self.run.settings.transfer.source,
            RunStore.of("both").source_of(self.run.settings),
        )
        if self.at_own_commit and source and typed == source.settings.name:
            shutil.copytree(source.folder, scratch / RUNS / source.settings.name)
            return scratch
        return Path.cwd()

    def _check_same_settings(self, used: Mapping[str, object]) -> None:
        now = json.loads(json.dumps(flatten(self.run.settings)))
        for key, value in (self.run.record["settings"] if self.at_own_commit else now).items():
            if key != "seed" and used.get(key) != value:
                raise UserError(
                    f"cannot retrain {self.run.folder}: its {key} is {value}, but the code and "
                    f"plugins that were started give {used.get(key)}"
                )


def _whole_lines(log: Path) -> list[str]:
    return log.read_bytes().decode().split("\n")[:-1] if log.exists() else []
