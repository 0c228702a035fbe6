"""What a target will cost, and how far its runs have come."""

import heapq
import json
import shutil
from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from srpl.config.settings import Settings
from srpl.core.errors import UserError
from srpl.core.files import write_text
from srpl.paper.request import Request
from srpl.pipeline.estimates import RUN_MEGABYTES, START_SECONDS, Speeds, checkpoint_mb, memory_mb
from srpl.runs.stored import DIVERGED, LOCK, PROGRESS, RECORD

LOGS = Path("results/logs")


class Progress(NamedTuple):
    settings: Settings
    state: str  # done, running, failed, interrupted or waiting
    share_done: float
    seconds: float | None  # for the whole run, if its speed is known


def progress_of(request: Request, names: Iterable[str]) -> list[Progress]:
    targets = [target for name in names for target in request.find_targets(name)]
    request.check(targets)
    runs = {run.name: run for target in targets for run in request.runs(target)}
    speeds = Speeds()
    return [
        Progress(run, *_state(request.folder(run), run), speeds.seconds(run))
        for run in runs.values()
    ]


def plan(runs: list[Progress], cores: int) -> str:
    todo = [run for run in runs if run.state != "done"]
    lines = [f"{len(runs)} training job(s): {len(runs) - len(todo)} done, {len(todo)} to go."]
    if not todo:
        return lines[0]
    left = [run.seconds * (1 - run.share_done) + START_SECONDS for run in todo if run.seconds]
    if left:
        lines.append(
            f"About {sum(left) / 3600:,.2f} core-hours, "
            f"or {_clock(_wall_seconds(left, cores))} on {cores} core(s)."
        )
    if unknown := sorted(
        {f"{run.settings.method} on {run.settings.env}" for run in todo if not run.seconds}
    ):
        lines.append(f"Not counted, since no run of theirs has been timed: {', '.join(unknown)}.")
    largest = sorted((memory_mb(run.settings) for run in todo), reverse=True)[:cores]
    checkpoints = sorted((checkpoint_mb(run.settings) for run in todo), reverse=True)[:cores]
    lines.append(
        f"Up to {sum(largest) / 1000:,.1f} GB of memory. "
        f"On disk, about {len(todo) * RUN_MEGABYTES:,.0f} MB "
        f"of results, and up to {2 * sum(checkpoints) / 1000:,.1f} GB of checkpoints meanwhile."
    )
    return "\n".join(lines)


def status(runs: list[Progress], cores: int) -> str:
    return "\n".join([*_started(runs), *plan(runs, cores).splitlines()[:2]])


def unfinished(runs: list[Progress]) -> str:
    """The workflow's last words when a job has failed."""
    lines = _started(runs)
    if any(run.state == "failed" for run in runs):
        lines.append("The target `report` writes every output from the runs that did finish.")
    # A job that finds the disk full may be unable to say so in its log.
    free = shutil.disk_usage(".").free / 1e6
    if free < max((2 * checkpoint_mb(run.settings) for run in runs), default=0):
        lines.append(f"The disk may be full: only {free:,.1f} MB are free.")
    done = sum(run.state == "done" for run in runs)
    lines.append(f"{done} of {len(runs)} runs are done. The same command carries on from here.")
    return "\n".join(lines)


def _started(runs: list[Progress]) -> list[str]:
    return [
        f"{run.state:12}{run.share_done:4.0%}  {run.settings.name}"
        + f"  see {LOGS / run.settings.name}.train.log" * (run.state == "failed")
        for run in runs
        if run.state in ("running", "interrupted", "failed")
    ]


def _state(folder: Path, settings: Settings) -> tuple[str, float]:
    if (folder / RECORD).exists():
        return "done", 1.0
    log, job_log = folder / PROGRESS, LOGS / f"{settings.name}.train.log"
    share = max(log.read_bytes().count(b"\n") - 1, 0) / settings.epochs if log.exists() else 0.0
    if (folder / LOCK).exists():
        try:
            FileLock(folder / LOCK).acquire(blocking=False).lock.release()
        except Timeout:
            return "running", share
    said = job_log.read_bytes() if job_log.exists() else b""
    crashed = b"Traceback" in said and b"KeyboardInterrupt" not in said
    if (folder / DIVERGED).exists() or b"error:" in said or crashed:
        return "failed", share
    return "interrupted" if log.exists() else "waiting", share


def _wall_seconds(jobs: list[float], cores: int) -> float:
    free_at = [0.0] * min(cores, len(jobs))
    for seconds in jobs:
        heapq.heapreplace(free_at, free_at[0] + seconds)
    return max(free_at)


def _clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


def remember(names: list[str], request: Request, cores: int) -> None:
    """So that a bare `srpl status` knows what the workflow was last asked for."""
    LOGS.mkdir(parents=True, exist_ok=True)
    asked = {"targets": names, "config": request.config, "cores": cores}
    write_text(LOGS / "request.json", json.dumps(asked))


def last_request() -> tuple[list[str], dict[str, str], int]:
    path = LOGS / "request.json"
    if not path.exists():
        raise UserError("no workflow has run in this folder; name a target")
    request = json.loads(path.read_bytes())
    return request["targets"], request["config"], request["cores"]
