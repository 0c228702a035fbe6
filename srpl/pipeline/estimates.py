"""The time, memory and disk that one run takes."""

import csv
from collections import defaultdict
from pathlib import Path
from statistics import median

from srpl.config.settings import Settings
from srpl.core.errors import UserError
from srpl.runs.stored import RECORD, RUNS, read_record

START_SECONDS = 3  # a job's imports and loading of compiled code
RUN_MEGABYTES = 0.5
Kind = tuple[str, str, str, str]


def kind_of(settings: Settings) -> Kind:
    sensor = settings.sensor if settings.has_camera else ""
    return settings.engine, settings.env, settings.method, sensor or ""


class Speeds:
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


def memory_mb(settings: Settings) -> int:
    """With room for the two Snakemake processes that run beside a job on a cluster's node."""
    program = 1000
    if settings.env == "SafeMetaDrive" or settings.task_code:  # a user's task is an unknown
        program += 500
    if settings.engine == "reference":
        program += 1000 + 200 * settings.environments
    if settings.has_camera:
        program += 500 + settings.steps_per_epoch // 20
    return program + round(checkpoint_mb(settings))


def checkpoint_mb(settings: Settings) -> float:
    width = 4 * (4200 if settings.has_camera else 260 if settings.env == "SafeMetaDrive" else 110)
    s2c = settings.s2c
    states = (
        0
        if not s2c
        else settings.steps
        if s2c.replay == "all"
        else min(settings.steps, s2c.replay_size)
    )
    transitions = min(settings.steps, settings.replay.size) if settings.replay else 0
    return 1 + width * (states + 2 * transitions) / 1e6
