"""Writing a run folder: its log, checkpoint and final record."""

import csv
import json
import shlex
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from srpl.config.schema import flatten
from srpl.config.settings import Settings
from srpl.core.arrays import Arrays, restore
from srpl.core.errors import DivergedError, UserError
from srpl.core.files import remove_leftovers, replacing, write_json, write_text
from srpl.runs.lock import holding
from srpl.runs.resolve import origins
from srpl.runs.store import first_difference
from srpl.runs.stored import (
    CHECKPOINT,
    DIAGNOSTICS,
    DIVERGED,
    EVALUATION,
    FORMAT_VERSION,
    LOCK,
    PROGRESS,
    RECORD,
    SETTINGS,
    WEIGHTS,
    DivergedRun,
    StoredRun,
    archive_of,
    read_record,
    sha256,
)

REPLACED = "replaced"  # a numbered folder in it keeps each result that a later one replaced
RESULTS = RECORD, DIVERGED, WEIGHTS, EVALUATION, DIAGNOSTICS, PROGRESS
RESTART = f"choose another folder, or add --restart, which moves that run to {REPLACED}/ in it"
# What is known of the training behind a checkpoint from before sittings were recorded.
UNRECORDED: dict[str, Any] = {
    "commit": None,
    "cpu": "unknown",
    "blas": [],
    "packages": {},
    "from_epoch": 0,
}


class RunFolder:
    """`source_sha256` stands for the weights that the run transfers from, if they can be found."""

    def __init__(self, path: Path, settings: Settings, source_sha256: str | None = None) -> None:
        self.path, self.settings, self._source = path, settings, source_sha256
        self._lines: list[str] = []
        self._sittings: list[dict[str, Any]] = []
        self._check_held: Callable[[], None] = lambda: None

    @contextmanager
    def claimed(self, wait: bool = False, restart: bool = False) -> Iterator[None]:
        """Hold the folder for this run. `restart` sets aside whatever run it holds."""
        if archive_of(self.path):
            raise UserError(f"{self.path} is in an archive; choose another folder")
        self._refuse_other_contents(restart)
        self.path.mkdir(parents=True, exist_ok=True)
        with holding(self.path, wait) as self._check_held:
            self._refuse_other_contents(restart)
            remove_leftovers(self.path)
            if restart or (self._has(RECORD) and not self.is_complete()):
                self._set_aside(keep_checkpoint=not restart)
            if not self._has(RECORD, DIVERGED):
                self._write_record(SETTINGS, {})
            yield

    def is_complete(self) -> bool:
        """Raises DivergedError if the run has ended that way, as it would again."""
        self._refuse_other_contents()
        if self._has(RECORD):
            return StoredRun.open(self.path).settings.steps == self.settings.steps
        if self._has(DIVERGED):
            reason = DivergedRun.open(self.path).reason
            raise DivergedError(f"{self.path}: {reason}; `srpl train --restart` tries again")
        return False

    @property
    def epochs_logged(self) -> int:
        return max(len(self._lines) - 1, 0)

    @property
    def steps_logged(self) -> int:
        """Island's epochs are episodes, so this can be fewer than the settings allow."""
        return int(float(next(csv.DictReader([self._lines[0], self._lines[-1]]))["steps"]))

    def log(self, row: Mapping[str, float]) -> None:
        self._check_held()
        lines = [] if self._lines else [",".join(row) + "\n"]
        lines.append(
            ",".join(f"{v}" if isinstance(v, int) else f"{v:.8g}" for v in row.values()) + "\n"
        )
        with (self.path / PROGRESS).open("a" if self._lines else "w", newline="") as file:
            file.writelines(lines)
        self._lines += lines

    def save_checkpoint(self, arrays: Arrays, seconds: float) -> None:
        """It holds the log too, so the two can never disagree, and says whose it is."""
        about = json.dumps({"run": self._owner(), "sittings": self._sittings})
        texts = {"log": "".join(self._lines), "about": about}
        own = {name: np.frombuffer(text.encode(), np.uint8) for name, text in texts.items()}
        self._write_arrays(CHECKPOINT, {**arrays, **own, "seconds": seconds})

    def resume(self, live: Callable[[], Arrays], made_with: Mapping[str, Any]) -> float:
        """Begin a sitting, from the checkpoint if there is one. Returns the seconds behind it."""
        seconds = self._load_checkpoint(live) if self._has(CHECKPOINT) else 0.0
        last = self._sittings[-1] if self._sittings else {}
        changed = any(last.get(key) != value for key, value in made_with.items())
        if changed and self.epochs_logged < self.settings.epochs:
            self._sittings.append({**made_with, "from_epoch": self.epochs_logged})
        if self._lines:
            write_text(self.path / PROGRESS, "".join(self._lines))
        return seconds

    def finish(
        self,
        weights: Arrays,
        details: Mapping[str, Any],
        diagnostics: Mapping[str, Any] | None = None,
        keep_checkpoint: bool = False,
    ) -> None:
        self._write_arrays(WEIGHTS, weights)
        write_text(self.path / PROGRESS, "".join(self._lines))
        for name in (EVALUATION, DIAGNOSTICS):  # of a run whose record was deleted
            (self.path / name).unlink(missing_ok=True)
        if diagnostics:
            write_json(self.path / DIAGNOSTICS, diagnostics)
        files = (name for name in (PROGRESS, WEIGHTS, DIAGNOSTICS) if self._has(name))
        checksums = {name: sha256(self.path / name) for name in files}
        self._write_record(RECORD, {**details, "sha256": checksums})
        if not keep_checkpoint:
            (self.path / CHECKPOINT).unlink(missing_ok=True)

    def note_divergence(self, message: str) -> None:
        """So that reports show this seed and do not take it for one that was never run."""
        self._write_record(SETTINGS, {})
        write_text(self.path / DIVERGED, message + "\n")

    def _has(self, *names: str) -> bool:
        return any((self.path / name).exists() for name in names)

    def _owner(self) -> list[str | None]:
        """The same at any length, since a shorter run is the beginning of a longer one."""
        return [self.settings.model_copy(update={"steps": 0}).name, self._source]

    def _load_checkpoint(self, live: Callable[[], Arrays]) -> float:
        path, remedy = self.path / CHECKPOINT, "delete it to train this run from its start"
        try:
            with path.open("rb") as file, np.load(file) as saved:
                self._lines = saved["log"].tobytes().decode().splitlines(keepends=True)
                about: dict[str, Any] = {"run": self._owner(), "sittings": [UNRECORDED]}
                about |= json.loads(saved["about"].tobytes()) if "about" in saved else {}
                if about["run"] != self._owner() or self.epochs_logged > self.settings.epochs:
                    raise UserError(f"{path} belongs to another run; {remedy}")
                restore(live, saved)
                self._sittings = list(about["sittings"])
                return float(saved["seconds"])
        except (BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
            raise UserError(f"{path} is damaged; {remedy}") from error

    def _set_aside(self, keep_checkpoint: bool) -> None:
        if self._has(*RESULTS):
            folders = (self.path / REPLACED / str(number) for number in count(1))
            aside = next(folder for folder in folders if not folder.exists())
            aside.mkdir(parents=True)
            for name in filter(self._has, (SETTINGS, *RESULTS)):
                shutil.copy2(self.path / name, aside)
        for name in (*[CHECKPOINT] * (not keep_checkpoint), *RESULTS):
            (self.path / name).unlink(missing_ok=True)

    def _write_arrays(self, name: str, arrays: Mapping[str, Any]) -> None:
        self._check_held()
        with replacing(self.path / name) as file:
            np.savez(file, allow_pickle=False, **arrays)

    def _write_record(self, name: str, details: Mapping[str, Any]) -> None:
        values = flatten(self.settings)
        *earlier, last = self._sittings or [{}]
        record = {
            "format_version": FORMAT_VERSION,
            **{key: values[key] for key in ("env", "algo", "srpl", "seed", "steps")},
            "settings": values,
            "origins": origins(self.settings),
            **({"source_sha256": self._source} if self._source else {}),
            **last,
            **({"earlier": earlier} if earlier else {}),
            **details,
        }
        write_json(self.path / name, record)

    def _refuse_other_contents(self, restart: bool = False) -> None:
        held = next(filter(self._has, (*RESULTS, CHECKPOINT)), None)
        described = next(filter(self._has, (RECORD, SETTINGS)), None)
        if held and not described:
            raise UserError(f"{self.path} already holds a {held}; choose another folder")
        if not described:
            return
        if restart and self._has(SETTINGS) and self._has(LOCK):  # ours, even if damaged
            return
        record, theirs = read_record(self.path / described)
        if restart or not held:  # training never began
            return
        if self._source and record.get("source_sha256", self._source) != self._source:
            source = self.settings.transfer.source
            if source == theirs.transfer.source:
                raise UserError(
                    f"{self.path} holds a run that took other weights than {source} has now; "
                    f"{RESTART}"
                )
        if theirs.steps < self.settings.steps and not self._has(DIVERGED):
            shorter, theirs = theirs, theirs.model_copy(update={"steps": self.settings.steps})
            if not first_difference(theirs, self.settings):
                self._check_extensible(shorter)
        if difference := first_difference(theirs, self.settings):
            raise UserError(f"{self.path} holds another run ({difference}); {RESTART}")

    def _check_extensible(self, shorter: Settings) -> None:
        if reason := fixed_length(shorter):
            raise UserError(
                f"{self.path} holds another run: it has {shorter.steps:,} steps, and cannot go "
                f"on, since {reason}; {RESTART}"
            )
        if self._has(RECORD) and not self._has(CHECKPOINT):
            raise UserError(
                f"{self.path} holds another run: it ended at {shorter.steps:,} steps, and was not "
                f"given --keep-checkpoint, so it cannot go on; {RESTART}"
            )
        if self.path.resolve().match(shorter.name):
            raise UserError(
                f"{self.path} is named after its {shorter.steps:,} steps, and targets rely on "
                f"that; train on in a copy: cp -r {shlex.quote(str(self.path))} FOLDER"
            )


def fixed_length(settings: Settings) -> str:
    """Why a run is not the beginning of a longer one, or cannot resume as one. Empty if it is."""
    if settings.engine == "reference":
        return "the reference engine has no checkpoint"
    if flatten(settings).get("ppo.anneal"):
        return "its learning rate falls over its whole length (ppo.anneal)"
    if settings.dqn:
        return "its values are probed at fixed shares of its length"
    if settings.has_camera and settings.s2c and settings.s2c.replay_size > settings.steps:
        return "its store of images is sized to its length"
    return ""


def add_diagnostics(run: StoredRun, diagnostics: Mapping[str, Any]) -> None:
    """To a complete run of the user's own that has none."""
    write_json(run.folder / DIAGNOSTICS, diagnostics)
    run.record["sha256"][DIAGNOSTICS] = sha256(run.folder / DIAGNOSTICS)
    write_json(run.folder / RECORD, run.record)
