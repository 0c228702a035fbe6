"""Training a stored run again, and comparing the two logs."""

import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from srpl.core.errors import UserError
from srpl.plugins import srpl_command
from srpl.runs.resolve import changes_from_paper, resolve, train_arguments
from srpl.runs.stored import PROGRESS, StoredRun
from srpl.training.arithmetic import cpu

# What can change rounding, and with it the whole course of a run.
CAUSES = ("cpu", "blas", "packages", "commit")


def retrain(folder: Path, steps: str | None) -> tuple[bool, str]:
    """Whether the new log equals the stored one as far as it goes, and a message that says so."""
    stored = StoredRun.open(folder)
    old = stored.settings
    changes = changes_from_paper(old) | ({"steps": steps} if steps else {})
    settings = resolve(old.env, old.algo, old.srpl, old.seed, changes)
    if settings.steps > old.steps:
        raise UserError(f"{folder} has only {old.steps:,} steps to compare with")
    with TemporaryDirectory() as scratch:
        command = [
            *srpl_command(),
            "train",
            *train_arguments(settings),
            "--out",
            scratch,
        ]
        environment = os.environ | _same_blas_kernel(stored.record)
        if subprocess.run(command, env=environment, stdout=subprocess.DEVNULL).returncode:
            raise UserError("retraining failed")
        again = StoredRun.open(Path(scratch))
        ours, theirs = ((run.folder / PROGRESS).read_text().splitlines() for run in (again, stored))

    then, now = stored.record, again.record
    notes = [
        f"{key}: stored {then[key]}, now {now[key]}" for key in CAUSES if then[key] != now[key]
    ]
    unequal = [(a, b) for a, b in zip(theirs, ours, strict=False) if a != b]
    if not unequal:
        lines = [f"Identical: all {len(ours) - 1} rows of the first {settings.steps:,} steps."]
    else:
        lines = [f"Different. The first unequal rows, stored and new:\n{ours[0]}", *unequal[0]]
    if notes:
        lines += ["These differ, and each can change rounding:", *notes]
    if unequal and then["cpu"] != now["cpu"]:
        lines.append("On another CPU type, expect the logs to differ as two seeds do.")
    elif unequal and then["commit"] != now["commit"]:
        lines.append(
            f"The run retrains byte for byte at its own commit: git checkout {then['commit']}"
        )
    return not unequal, "\n".join(lines)


def _same_blas_kernel(record: dict[str, Any]) -> dict[str, str]:
    """The same CPU can be told to use different kernels, and they round differently."""
    kernels = {library.split()[-1] for library in record["blas"] if library.startswith("openblas")}
    return (
        {"OPENBLAS_CORETYPE": kernels.pop()} if record["cpu"] == cpu() and len(kernels) == 1 else {}
    )
