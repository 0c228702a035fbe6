"""Stored runs as one tidy table."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from srpl.config.schema import flatten
from srpl.config.settings import Settings
from srpl.config.values import show
from srpl.core.errors import UserError
from srpl.runs.folder import REPLACED
from srpl.runs.store import RunStore
from srpl.runs.stored import (
    DIVERGED,
    PROGRESS,
    RECORD,
    DivergedRun,
    StoredRun,
    check_archived,
    located,
)

CELL = "env", "algo", "srpl", "seed"


def load_runs(folder: str | os.PathLike[str] | None = None) -> pd.DataFrame:
    """A row for each epoch of every run that has ended in `folder`, at any depth, or is archived.

    The columns are env, algo, srpl and seed; the log's; `run`, the run's name; `diverged`; and
    each setting that tells apart two runs of one task and method. `steps` is then `run_steps`.
    """
    if folder is None:
        found = [entry.open() for entry in RunStore.of("archive").entries()]
    else:
        found = list(_runs_in(located(Path(folder).expanduser())))
    runs: dict[str, StoredRun | DivergedRun] = {}
    logs: dict[str, pd.DataFrame] = {}
    for run in found:
        name, log = run.settings.name, _log(run)
        if not logs.setdefault(name, log).equals(log):
            raise UserError(
                f"{runs[name].folder} and {run.folder} hold different results for the same "
                "settings and seed; load each by itself"
            )
        runs.setdefault(name, run)
    if not runs:
        raise UserError(f"{folder} holds no run that is complete or has diverged")

    varied = _varied([run.settings for run in runs.values()])
    labels = pd.DataFrame([_labels(run, varied) for run in runs.values()])
    labels = labels.iloc[np.repeat(labels.index, [len(log) for log in logs.values()])]
    labels, rows = labels.reset_index(drop=True), pd.concat(logs.values(), ignore_index=True)
    after = labels.iloc[:, len(CELL) :].rename(columns=lambda k: f"run_{k}" if k in rows else k)
    return pd.concat([labels[list(CELL)], rows, after], axis=1)


def _runs_in(folder: Path) -> Iterator[StoredRun | DivergedRun]:
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder")
    for parent, children, files in os.walk(folder, followlinks=True):
        hidden = [REPLACED] * ("settings.json" in files)
        children[:] = sorted(c for c in children if c not in hidden and not c.startswith("."))
        if RECORD in files or DIVERGED in files:
            yield (StoredRun if RECORD in files else DivergedRun).open(Path(parent))


def _log(run: StoredRun | DivergedRun) -> pd.DataFrame:
    if not (run.folder / PROGRESS).exists():  # it diverged in its first epoch, and must still show
        return pd.DataFrame({"steps": [0]})
    check_archived(run.folder / PROGRESS)
    return pd.read_csv(run.folder / PROGRESS)


def _varied(runs: list[Settings]) -> list[str]:
    methods = defaultdict(list)
    for settings in runs:
        methods[settings.env, settings.method].append(flatten(settings))
    keys = {
        key
        for first, *others in methods.values()
        for other in others
        for key in first | other
        if first.get(key) != other.get(key)
    }
    return sorted(keys - {"seed"})


def _labels(run: StoredRun | DivergedRun, varied: list[str]) -> dict[str, Any]:
    values = {k: show(v) if isinstance(v, tuple) else v for k, v in flatten(run.settings).items()}
    return {
        **{key: values[key] for key in CELL},
        "run": run.settings.name,
        "diverged": isinstance(run, DivergedRun),
        **{key: values.get(key) for key in varied},
    }
