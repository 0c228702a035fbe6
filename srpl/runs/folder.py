"""Writing a run folder: its lock, log, checkpoint and final record."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from filelock import FileLock, Timeout

from srpl.config.schema import flatten
from srpl.config.settings import Settings
from srpl.core.arrays import Arrays, restore
from srpl.core.errors import UserError
from srpl.core.files import remove_leftovers, replacing, write_text
from srpl.runs.resolve import origins
from srpl.runs.stored import (
    CHECKPOINT,
    DIVERGED,
    FORMAT_VERSION,
    LOCK,
    PROGRESS,
    RECORD,
    SETTINGS,
    WEIGHTS,
    StoredRun,
    read_record,
    sha256,
)


class RunFolder:
    def __init__(self, path: Path, settings: Settings) -> None:
        self.path, self.settings = path, settings
        self._lines: list[str] = []

    @contextmanager
    def claimed(self, wait: bool = False) -> Iterator[None]:
        """Hold the folder for this run. The system frees the lock if the process is killed."""
        self._refuse_other_contents()
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            # Never less than a second, since `srpl status` holds it briefly.
            held = FileLock(self.path / LOCK).acquire(-1 if wait else 1, poll_interval=0.2)
        except Timeout:
            raise UserError(f"another process is training in {self.path}") from None
        with held:
            self._refuse_other_contents()
            remove_leftovers(self.path)
            if not (self.path / SETTINGS).exists():
                self._write_record(SETTINGS, {})
            yield

    def is_complete(self) -> bool:
        self._refuse_other_contents()
        return (self.path / RECORD).exists() and bool(StoredRun.open(self.path))

    @property
    def epochs_logged(self) -> int:
        return max(len(self._lines) - 1, 0)

    def log(self, row: Mapping[str, float]) -> None:
        lines = [] if self._lines else [",".join(row) + "\n"]
        lines.append(
            ",".join(f"{v}" if isinstance(v, int) else f"{v:.8g}" for v in row.values()) + "\n"
        )
        with (self.path / PROGRESS).open("a" if self._lines else "w", newline="") as file:
            file.writelines(lines)
        self._lines += lines

    def save_checkpoint(self, arrays: Arrays, seconds: float) -> None:
        """The log is saved too, so the two can never disagree."""
        own = {"log": np.frombuffer("".join(self._lines).encode(), np.uint8), "seconds": seconds}
        self._write_arrays(CHECKPOINT, arrays | own)

    def resume(self, live: Callable[[], Arrays]) -> float:
        """Load the checkpoint if there is one, and return the seconds of training behind it."""
        path = self.path / CHECKPOINT
        if not path.exists():
            return 0.0
        try:
            with path.open("rb") as file, np.load(file) as saved:
                restore(live, saved)
                log, seconds = saved["log"].tobytes().decode(), float(saved["seconds"])
        except (BadZipFile, EOFError, KeyError, ValueError) as error:
            raise UserError(
                f"{path} is damaged; delete it to train this run from its start"
            ) from error
        self._lines = log.splitlines(keepends=True)
        write_text(self.path / PROGRESS, log)
        return seconds

    def finish(self, weights: Arrays, details: Mapping[str, Any]) -> None:
        write_text(self.path / PROGRESS, "".join(self._lines))
        self._write_arrays(WEIGHTS, weights)
        checksums = {name: sha256(self.path / name) for name in (PROGRESS, WEIGHTS)}
        self._write_record(RECORD, {**details, "sha256": checksums})
        for name in (CHECKPOINT, DIVERGED):
            (self.path / name).unlink(missing_ok=True)

    def note_divergence(self, message: str) -> None:
        """So that reports show this seed and do not take it for one that was never run."""
        write_text(self.path / DIVERGED, message + "\n")

    def _write_arrays(self, name: str, arrays: Mapping[str, Any]) -> None:
        with replacing(self.path / name) as file:
            np.savez(file, allow_pickle=False, **arrays)

    def _write_record(self, name: str, details: Mapping[str, Any]) -> None:
        values = flatten(self.settings)
        record = {
            "format_version": FORMAT_VERSION,
            **{key: values[key] for key in ("env", "algo", "srpl", "seed", "steps")},
            "settings": values,
            "origins": origins(self.settings),
            **details,
        }
        write_text(self.path / name, json.dumps(record, indent=2) + "\n")

    def _refuse_other_contents(self) -> None:
        records = [self.path / name for name in (RECORD, SETTINGS) if (self.path / name).exists()]
        if not records:
            for name in (PROGRESS, WEIGHTS, CHECKPOINT):
                if (self.path / name).exists():
                    raise UserError(f"{self.path} already holds a {name}; choose another folder")
            return
        theirs, ours = flatten(read_record(records[0])[1]), flatten(self.settings)
        for key in ours:
            if ours[key] != theirs.get(key):
                raise UserError(
                    f"{self.path} holds another run ({key} is {theirs.get(key)}, not {ours[key]}); "
                    "choose another folder"
                )
