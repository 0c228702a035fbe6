"""Reading a run folder. Nothing in one is ever executed: it holds JSON, CSV and plain arrays."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from srpl.config.settings import Settings
from srpl.core.errors import UserError
from srpl.core.project import PROJECT
from srpl.runs.resolve import from_flat

FORMAT_VERSION = 1

RUNS, ARCHIVE = Path("results/runs"), Path("results/archive")

SETTINGS = "settings.json"
PROGRESS = "progress.csv"
CHECKPOINT = "checkpoint.npz"
WEIGHTS = "weights.npz"
RECORD = "run.json"
EVALUATION = "evaluation.json"
DIVERGED = "diverged.txt"
LOCK = ".lock"


def located(path: Path) -> Path:
    """Where the working folder has no results/archive, paths in it lead to the package's own."""
    return PROJECT / path if path.is_relative_to(ARCHIVE) and not ARCHIVE.exists() else path


def sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def read_record(path: Path) -> tuple[dict[str, Any], Settings]:
    """settings.json or run.json, and the settings in it."""
    try:
        record = json.loads(path.read_bytes())
        if record["format_version"] > FORMAT_VERSION:
            raise UserError(
                f"{path} was written by a later release of srpl-repro; upgrade to read it"
            )
        return record, from_flat(record["settings"])
    except (ValueError, KeyError, TypeError) as error:
        raise damaged(path) from error


def damaged(path: Path) -> UserError:
    return UserError(
        f"{path} is missing or damaged; restore it, or delete its folder to train again"
    )


@dataclass(frozen=True)
class StoredRun:
    """A complete run whose log matches its checksum."""

    folder: Path
    record: dict[str, Any]
    settings: Settings

    @classmethod
    def open(cls, folder: Path) -> "StoredRun":
        folder = located(folder)
        if not (folder / RECORD).exists():
            raise UserError(f"{folder} holds no complete run: it has no {RECORD}")
        run = cls(folder, *read_record(folder / RECORD))
        run.verified(PROGRESS)
        return run

    def verified(self, name: str) -> Path:
        path = self.folder / name
        if not path.exists() or sha256(path) != self.record.get("sha256", {}).get(name):
            raise damaged(path)
        return path

    def weights(self) -> dict[str, np.ndarray]:
        with np.load(self.verified(WEIGHTS)) as saved:
            return dict(saved)
