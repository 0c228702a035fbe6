"""Reading a run folder. Nothing in one is ever executed: it holds JSON, CSV and plain arrays."""

import hashlib
import json
import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np

from srpl.agents.registry import ALGORITHMS
from srpl.config.identity import CODE_KEYS
from srpl.config.settings import Settings
from srpl.core.errors import UserError
from srpl.core.project import PROJECT, source_digest
from srpl.envs.registry import TASKS
from srpl.runs.resolve import defaults, from_flat, train_arguments
from srpl.s2c.features import FEATURES
from srpl.s2c.labels import LABELS

FORMAT_VERSION = 1

RUNS, ARCHIVE = Path("results/runs"), Path("results/archive")
SHIPPED = PROJECT / ARCHIVE

SETTINGS = "settings.json"
PROGRESS = "progress.csv"
CHECKPOINT = "checkpoint.npz"
WEIGHTS = "weights.npz"
RECORD = "run.json"
EVALUATION = "evaluation.json"
DIAGNOSTICS = "diagnostics.json"
DIVERGED = "diverged.txt"
FILES = {SETTINGS, PROGRESS, CHECKPOINT, WEIGHTS, RECORD, EVALUATION, DIAGNOSTICS, DIVERGED}
LOCK = ".lock"
CHECKSUMS = "SHA256SUMS"  # at the top of an archive

SITTING_FIELDS = {"commit": str | None, "cpu": str, "blas": list, "packages": dict}
RECORD_FIELDS = {**SITTING_FIELDS, "sha256": dict, "seconds": int | float}
MALFORMED = ValueError, KeyError, TypeError, AttributeError

# In results/runs or any other folder; in the user's own results/archive; or part of this package.
Origin = Literal["own", "archived", "shipped"]


def located(path: Path) -> Path:
    """A path in results/archive that the working folder lacks leads to the shipped archive."""
    return PROJECT / path if path.is_relative_to(ARCHIVE) and not path.exists() else path


def sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def read_record(path: Path) -> tuple[dict[str, Any], Settings]:
    """settings.json or run.json, and the settings in it."""
    try:
        record = json.loads(path.read_bytes())
        later = record["format_version"] > FORMAT_VERSION
        if not later:
            _check_fields(record, RECORD_FIELDS if path.name == RECORD else {})
            for sitting in record.get("earlier", []):
                _check_fields(sitting, SITTING_FIELDS)
            _check_fields({"code": {}} | record, {"code": dict})
            return record, from_flat(record["settings"])
    except (FileNotFoundError, RecursionError, UserError, *MALFORMED) as error:
        raise damaged(path) from error
    raise UserError(f"{path} was written by a later release of srpl-repro; upgrade to read it")


def _check_fields(record: dict[str, Any], kinds: dict[str, Any]) -> None:
    for key, kind in kinds.items():
        if not isinstance(record[key], kind):
            raise TypeError(key)


def damaged(path: Path) -> UserError:
    return UserError(
        f"{path} is missing or damaged; restore it, or delete its folder to train again"
    )


def read_checksums(archive: Path) -> dict[str, str]:
    """An archive's SHA256SUMS, by path within the archive."""
    return _parse_checksums((archive / CHECKSUMS).read_bytes())


@cache
def _parse_checksums(contents: bytes) -> dict[str, str]:
    lines = contents.decode(errors="replace").splitlines()
    return {line[66:]: line[:64] for line in lines}


def archive_of(folder: Path) -> Path | None:
    """The archive that a run's folder lies in."""
    root = folder.resolve().parent.parent.parent
    is_archive = root.parts[-2:] == ARCHIVE.parts or (root / CHECKSUMS).exists()
    return root if is_archive else None


def check_archived(path: Path) -> None:
    """A file in an archive must be as its SHA256SUMS lists it. Any other passes."""
    if archive := archive_of(path.parent):
        name = (path.parent.resolve() / path.name).relative_to(archive).as_posix()
        listed = read_checksums(archive) if (archive / CHECKSUMS).exists() else {}
        if not path.exists() or sha256(path) != listed.get(name):
            raise UserError(
                f"{path} is missing or damaged: it does not match {archive / CHECKSUMS}; "
                "restore the archive from git, or install srpl-repro again"
            )


def origin_of(folder: Path) -> Origin:
    archive = archive_of(folder)
    return "own" if not archive else "shipped" if archive == SHIPPED.resolve() else "archived"


@dataclass(frozen=True)
class DivergedRun:
    """A run that reached NaN: an outcome, but one with no final numbers."""

    folder: Path
    record: dict[str, Any]
    settings: Settings
    origin: Origin
    reason: str

    @classmethod
    def open(cls, folder: Path) -> "DivergedRun":
        for name in (SETTINGS, DIVERGED):
            check_archived(folder / name)
        reason = (folder / DIVERGED).read_text(errors="replace").strip()
        return cls(folder, *read_record(folder / SETTINGS), origin_of(folder), reason)


@dataclass(frozen=True)
class StoredRun:
    """A complete run. Each of its files is checked against its checksums as it is read."""

    folder: Path
    record: dict[str, Any]
    settings: Settings
    origin: Origin

    @classmethod
    def open(cls, folder: Path) -> "StoredRun":
        folder = located(folder.expanduser())
        if not (folder / RECORD).exists():
            reason = "it diverged" if (folder / DIVERGED).exists() else f"it has no {RECORD}"
            raise UserError(f"{folder} holds no complete run: {reason}")
        check_archived(folder / RECORD)
        run = cls(folder, *read_record(folder / RECORD), origin_of(folder))
        run.verified(PROGRESS)
        return run

    def verified(self, name: str) -> Path:
        path, checksums = self.folder / name, self.record["sha256"]
        check_archived(path)
        # An evaluation or a diagnosis can be made after the record is written.
        recorded = name in checksums or name not in (EVALUATION, DIAGNOSTICS)
        if not path.exists() or (recorded and sha256(path) != checksums.get(name)):
            raise damaged(path)
        return path

    @property
    def has_weights(self) -> bool:
        """An archive keeps them only for transfer and for figures."""
        return self.origin == "own" or (self.folder / WEIGHTS).exists()

    def weights(self) -> dict[str, np.ndarray]:
        if not self.has_weights:
            raise UserError(
                f"weights are not shipped for {self.folder}; make them with `srpl train "
                f"{shlex.join(train_arguments(self.settings))} --out FOLDER`"
            )
        with np.load(self.verified(WEIGHTS)) as saved:
            return dict(saved)

    def evaluation(self) -> dict[str, Any] | None:
        """What `srpl evaluate` saved in the folder, if anything."""
        if (result := self._read_json(EVALUATION)) is None:
            return None
        means, weights = result.get("mean"), self.record["sha256"].get(WEIGHTS)
        if not (
            isinstance(means, dict)
            and all(
                isinstance(means.get(f"episode_{of}"), int | float) for of in ("return", "cost")
            )
            and result.get("weights_sha256", weights) == weights
        ):
            raise self._unreadable(EVALUATION)
        return result

    def diagnostics(self) -> dict[str, Any] | None:
        """The tests of an SR run's S2C model, if they were made."""
        return self._read_json(DIAGNOSTICS)

    @property
    def sittings(self) -> list[dict[str, Any]]:
        """What each stretch of training ran on. A run has several if it resumed on other terms."""
        return [*self.record.get("earlier", []), self.record]

    def edited_code(self) -> list[str]:
        """The parts of the training code that differ now from what trained this run."""
        parts = [each.get("code") or {"srpl": ""} for each in self.sittings]  # once not recorded
        return sorted({p for code in parts for p in code if code[p] != source_digest(p)})

    @property
    def lacks_plugin(self) -> bool:
        """Whether it names a task, an algorithm, features or labels that nothing has registered."""
        run = self.settings
        has_inputs = run.features in ("none", *FEATURES) and (
            not run.s2c or run.s2c.labels in LABELS
        )
        return not (has_inputs and run.env in TASKS and run.algo in ALGORITHMS)

    def other_code(self, keys: Iterable[str] = CODE_KEYS) -> str:
        """Why the loaded plugins, or the versions here, are not this run's. Empty if they are."""
        settings = self.settings
        if self.lacks_plugin:
            return (
                "it was trained with a plugin; put --plugin FILE before the command "
                "(in Python, call srpl.load_plugin(FILE) first)"
            )
        now = defaults(settings.env, settings.algo, settings.srpl)
        for key in keys:
            if (then := getattr(settings, key)) != now[key].default:
                cause = "a release" if key.endswith("version") else "plugins"
                return (
                    f"it was trained with {cause} whose code differs from what is loaded "
                    f"({key} was {then or 'none'}, and is {now[key].default or 'none'})"
                )
        return ""

    def _read_json(self, name: str) -> dict[str, Any] | None:
        if not (self.folder / name).exists():
            return None
        try:
            contents = json.loads(self.verified(name).read_bytes())
        except (ValueError, RecursionError) as error:
            raise self._unreadable(name) from error
        if not isinstance(contents, dict):
            raise self._unreadable(name)
        return contents

    def _unreadable(self, name: str) -> UserError:
        return UserError(
            f"{self.folder / name} is damaged, or another run's; delete it to have it made again"
        )
