"""How far a request's runs have come."""

import json
import shlex
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from srpl.config.settings import Settings
from srpl.core.errors import UserError
from srpl.core.files import write_text
from srpl.paper.config import Pairs
from srpl.paper.request import Request
from srpl.pipeline.estimates import checkpoint_mb
from srpl.runs.lock import is_training
from srpl.runs.store import RunStore
from srpl.runs.stored import PROGRESS, RUNS

LOGS = Path("results/logs")
LAST_REQUEST = LOGS / "request.json"


class Progress(NamedTuple):
    """One run's state: done, diverged, running, failed, interrupted or waiting."""

    settings: Settings
    state: str
    share_done: float

    @property
    def ended(self) -> bool:
        return self.state in ("done", "diverged")


def progress_of(runs: Iterable[Settings], store: RunStore) -> list[Progress]:
    return [Progress(run, *_state(run, store)) for run in runs]


def started(runs: list[Progress]) -> list[str]:
    return [
        f"{run.state:12}{run.share_done:4.0%}  {run.settings.name}"
        + f"  see {LOGS / run.settings.name}.train.log" * (run.state == "failed")
        for run in runs
        if run.state not in ("done", "waiting")
    ]


def unfinished(runs: list[Progress], names: list[str], request: Request) -> str:
    """The workflow's last words when a job has failed."""
    lines = started(runs)
    if any(run.state == "failed" for run in runs):
        command = shlex.join(["srpl", "report", *names, *config_arguments(request)])
        lines.append(f"To write the outputs from the runs that did finish: {command}")
    # A job that finds the disk full may be unable to say so in its log.
    free = shutil.disk_usage(".").free / 1e6
    if free < max((2 * checkpoint_mb(run.settings) for run in runs), default=0):
        lines.append(f"The disk may be full: only {free:,.1f} MB are free.")
    done = sum(run.ended for run in runs)
    lines.append(f"{done} of {len(runs)} runs are done. The same command carries on from here.")
    return "\n".join(lines)


def config_arguments(request: Request) -> list[str]:
    return [f"--config={key}={value}" for key, value in request.config.items()]


def _state(settings: Settings, store: RunStore) -> tuple[str, float]:
    if entry := store.locate(name := settings.name):
        return entry.state, 1.0
    folder = RUNS / name
    log, job_log = folder / PROGRESS, LOGS / f"{name}.train.log"
    share = max(log.read_bytes().count(b"\n") - 1, 0) / settings.epochs if log.exists() else 0.0
    if is_training(folder):
        return "running", share
    said = job_log.read_bytes() if job_log.exists() else b""
    crashed = b"Traceback" in said and b"KeyboardInterrupt" not in said
    if b"error:" in said or crashed:
        return "failed", share
    return "interrupted" if log.exists() else "waiting", share


def remember(names: list[str], request: Request, cores: int) -> None:
    """So that a bare `srpl status` knows what the workflow was last asked for."""
    LOGS.mkdir(parents=True, exist_ok=True)
    write_text(
        LAST_REQUEST, json.dumps({"targets": names, "config": request.config, "cores": cores})
    )


def last_request() -> tuple[list[str], Pairs, int]:
    if not LAST_REQUEST.exists():
        raise UserError("no workflow has run in this folder; name a target")
    try:
        request = json.loads(LAST_REQUEST.read_bytes())
        return list(request["targets"]), list(request["config"].items()), int(request["cores"])
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise UserError(f"{LAST_REQUEST} is damaged; name a target") from error
