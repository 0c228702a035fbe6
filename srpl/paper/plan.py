"""What a target will cost, and how far its runs have come."""

import csv
import heapq
import json
from collections import defaultdict
from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path
from statistics import median
from typing import NamedTuple

from filelock import FileLock, Timeout

from srpl.errors import UserError
from srpl.paper.jobs import memory_mb
from srpl.paper.study import Study
from srpl.runs.settings import Settings
from srpl.runs.stored import DIVERGED, LOCK, PROGRESS, RECORD, RUNS, read_record

LOGS = Path("results/logs")
START_SECONDS = 3  # a job's imports and loading of compiled code
RUN_MEGABYTES = 0.5
Kind = tuple[str, str, str, str]


class Progress(NamedTuple):
    settings: Settings
    state: str  # done, running, failed, interrupted or waiting
    share_done: float
    seconds: float | None  # for the whole run, if its speed is known


def kind_of(settings: Settings) -> Kind:
    sensor = settings.sensor if settings.has_camera else ""
    return settings.engine, settings.env, settings.method, sensor or ""


def progress_of(study: Study, names: Iterable[str]) -> list[Progress]:
    targets = [target for name in names for target in study.find_targets(name)]
    study.check(targets)
    runs = {run.name: run for target in targets for run in study.runs(target)}
    speeds = _Speeds()
    return [
        Progress(run, *_state(study.folder(run), run), speeds.seconds(run)) for run in runs.values()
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
    checkpoints = sorted((_replay_megabytes(run.settings) for run in todo), reverse=True)[:cores]
    lines.append(
        f"Up to {sum(largest) / 1000:,.1f} GB of memory. "
        f"On disk, about {len(todo) * RUN_MEGABYTES:,.0f} MB "
        f"of results, and up to {2 * sum(checkpoints) / 1000:,.1f} GB of checkpoints meanwhile."
    )
    return "\n".join(lines)


def status(runs: list[Progress], cores: int) -> str:
    lines = []
    for run in runs:
        if run.state in ("running", "interrupted", "failed"):
            log = f"  see {LOGS / run.settings.name}.train.log" if run.state == "failed" else ""
            lines.append(f"{run.state:12}{run.share_done:4.0%}  {run.settings.name}{log}")
    return "\n".join(
        [
            *lines,
            *plan(runs, cores).splitlines()[: -1 if any(r.state != "done" for r in runs) else None],
        ]
    )


class _Speeds:
    """Budgeted steps per second: from this user's finished runs, or else from speeds.csv."""

    def __init__(self) -> None:
        with Path(__file__).with_name("speeds.csv").open(newline="") as file:
            rows = list(csv.DictReader(file))
        self._shipped = {(r["engine"], r["env"], r["method"], r["sensor"]): r for r in rows}
        self._own: dict[Kind, list[tuple[int, float]]] = defaultdict(list)
        for path in RUNS.glob(f"*/*/*/{RECORD}"):
            try:
                record, settings = read_record(path)
            except UserError:  # it matters only to the targets that use it, and they will say so
                continue
            self._own[kind_of(settings)].append((settings.steps, record["seconds"]))

    def seconds(self, settings: Settings) -> float | None:
        kind = engine, env, _, sensor = kind_of(settings)
        # Runs much shorter than this one are mostly start-up.
        if own := [
            seconds / steps for steps, seconds in self._own[kind] if steps * 10 >= settings.steps
        ]:
            return settings.steps * median(own)
        # Without a timing of its own, a run is taken to be like a near relative.
        like_cpo = [f"{'SR-' * settings.srpl}CPO", "SR-CPO"] * (settings.algo != "CVPO")
        relatives = [(env, settings.method), *((env, method) for method in like_cpo)]
        if env == "PointButton1":
            relatives.insert(1, ("PointGoal1", settings.method))
        for task, method in relatives:
            if row := self._shipped.get((engine, task, method, sensor)):
                return settings.steps / float(row["steps_per_second"]) + min(
                    float(row["warm_up_seconds"]), settings.steps / 3000
                )
        return next((settings.steps * seconds / steps for steps, seconds in self._own[kind]), None)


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
    if (folder / DIVERGED).exists() or b"error:" in said or b"Traceback" in said:
        return "failed", share
    return "interrupted" if log.exists() else "waiting", share


def _wall_seconds(jobs: list[float], cores: int) -> float:
    free_at = [0.0] * min(cores, len(jobs))
    for seconds in jobs:
        heapq.heapreplace(free_at, free_at[0] + seconds)
    return max(free_at)


def _replay_megabytes(settings: Settings) -> float:
    width = 4 * (4200 if settings.has_camera else 260 if settings.env == "SafeMetaDrive" else 110)
    s2c = settings.s2c
    states = (
        0
        if not s2c
        else settings.steps
        if s2c.variant == "forks"
        else min(settings.steps, s2c.replay_size)
    )
    transitions = min(settings.steps, settings.replay.size) if settings.replay else 0
    return 1 + width * (states + 2 * transitions) / 1e6


def _clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


def remember(names: list[str], study: Study, cores: int) -> None:
    """So that a bare `srpl status` knows what the workflow was last asked for."""
    LOGS.mkdir(parents=True, exist_ok=True)
    request = {"targets": names, "config": study.config, "cores": cores}
    (LOGS / "request.json").write_text(json.dumps(request))


def last_request() -> tuple[list[str], dict[str, str], int]:
    path = LOGS / "request.json"
    if not path.exists():
        raise UserError("no workflow has run in this folder; name a target")
    request = json.loads(path.read_bytes())
    return request["targets"], request["config"], request["cores"]
