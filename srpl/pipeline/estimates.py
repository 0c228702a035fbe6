"""The time, memory and disk that one run takes."""

import csv
from collections import defaultdict
from functools import cache
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import NamedTuple

from srpl.agents.registry import ALGORITHMS, find_method
from srpl.config.settings import Settings
from srpl.core.errors import UserError
from srpl.envs.registry import TASKS
from srpl.runs.resolve import defaults, from_flat
from srpl.runs.stored import RECORD, RUNS, read_record

START_SECONDS = 3  # a job's imports and loading of compiled code
S2C_WEIGHT_SECONDS = 3.5e-11  # to train one weight on one row, from PointGoal1's shipped rates
RUN_MEGABYTES = 0.5
IMAGE_BYTES = 16_400
CUDA_MEGABYTES = 2000  # of the host's memory, for its libraries


class Kind(NamedTuple):
    """Runs that train at about the same speed."""

    engine: str
    env: str
    method: str
    sensor: str


class Timing(NamedTuple):
    """How long a whole run takes."""

    seconds: float
    card_seconds: float = 0  # its part of a GPU's time, where enough runs share one to fill it
    card: str = ""  # the GPU that was timed


def kind_of(settings: Settings) -> Kind:
    sensor = settings.sensor if settings.has_camera else ""
    return Kind(settings.engine, settings.env, settings.method, sensor or "")


class Speeds:
    """Times from this user's finished runs, or else from the shipped measurements."""

    def __init__(self) -> None:
        self._own: dict[tuple[Kind, str], list[tuple[Settings, float]]] = defaultdict(list)
        for path in RUNS.glob(f"*/*/*/{RECORD}"):
            try:
                record, settings = read_record(path)
            except UserError:  # it matters only to the targets that use it, and they will say so
                continue
            key = kind_of(settings), record.get("gpu") or ""
            self._own[key].append((settings, record["seconds"]))

    def on_cpu(self, settings: Settings) -> Timing | None:
        if own := self._own_timing(settings, ""):
            return own
        if shipped := _shipped_pace(kind_of(settings)):
            pace, warm_up = shipped
            return Timing(_work(settings) * pace + min(warm_up, settings.steps / 3000))
        return self._own_timing(settings, "", shortest=0)

    def on_gpu(self, settings: Settings, card: str) -> Timing | None:
        """On the card of that name if it has been timed, and otherwise on one that has."""
        if card and (own := self._own_timing(settings, card)):
            return own
        rows = [row for row in _rows("gpu_speeds.csv") if row["sensor"] == settings.sensor]
        rows = [row for row in rows if find_method(row["method"])[1] == settings.srpl]
        if not rows:
            return None
        row = max(rows, key=lambda row: (row["card"] == card, row["method"] == settings.method))
        alone, shared = (float(row[f"{use}_steps_per_second"]) for use in ("alone", "shared"))
        return Timing(settings.steps / alone, settings.steps / shared, row["card"])

    def _own_timing(self, settings: Settings, card: str, shortest: float = 0.1) -> Timing | None:
        """Runs much shorter than this one are mostly start-up."""
        timed, least = self._own[kind_of(settings), card], shortest * settings.steps
        paces = [seconds / _work(run) for run, seconds in timed if run.steps >= least]
        return Timing(_work(settings) * median(paces), card=card) if paces else None


def _work(settings: Settings) -> float:
    """As many steps with the paper's S2C as would take this run's time."""
    shipped = settings.s2c and not settings.has_camera and _shipped_pace(kind_of(settings))
    if not shipped:
        return settings.steps
    pace, usual = shipped[0], _usual_s2c_pace(settings.env, settings.algo)
    rest = max(pace - usual, pace / 4)  # a pace that is judged by relatives may be too short
    return settings.steps * (rest + _s2c_pace(settings)) / (rest + usual)


@cache
def _usual_s2c_pace(env: str, algo: str) -> float:
    """Not by `resolve`, since a plugin's task may be valid only with changes."""
    values = {key: each.default for key, each in defaults(env, algo, True).items()}
    return _s2c_pace(from_flat({"env": env, "algo": algo, "srpl": True, "seed": 0, **values}))


def _s2c_pace(settings: Settings) -> float:
    """Seconds of S2C's training for each environment step."""
    if not ((s2c := settings.s2c) and s2c.learn):
        return 0
    hidden, classes = s2c.hidden_sizes or settings.hidden_sizes, s2c.horizon // s2c.bin_size
    weights = sum(n * m for n, m in pairwise((_row_size(settings), *hidden, classes)))
    period = s2c.update_every * (settings.environments if s2c.schedule == "rounds" else 1)
    return S2C_WEIGHT_SECONDS * weights * s2c.batch_size * s2c.gradient_steps / period


def _row_size(settings: Settings) -> float:
    by_kind = bool(settings.s2c and settings.s2c.by_kind)  # its rows are that much longer
    return TASKS[settings.env].observation_size * (1 + 1.2 * by_kind)


@cache
def _rows(name: str) -> list[dict[str, str]]:
    with Path(__file__).with_name(name).open(newline="") as file:
        return list(csv.DictReader(file))


@cache
def _shipped_pace(kind: Kind) -> tuple[float, float] | None:
    """Seconds a step, and of warming up. A kind that was not timed is judged by its relatives."""
    rows = [
        r for r in _rows("speeds.csv") if (r["engine"], r["sensor"]) == (kind.engine, kind.sensor)
    ]
    pace = {(row["env"], row["method"]): 1 / float(row["steps_per_second"]) for row in rows}
    warm_up = max((float(r["warm_up_seconds"]) for r in rows if r["env"] == kind.env), default=0)
    if (kind.env, kind.method) in pace:
        return pace[kind.env, kind.method], warm_up
    # What this task costs under another method, and this method beyond that one on another task.
    sums = [
        pace[kind.env, method] + pace[env, kind.method] - pace[env, method]
        for env, method in pace
        if (kind.env, method) in pace and (env, kind.method) in pace
    ]
    if sums and median(sums) > 0:
        return median(sums), warm_up
    family, srpl = _families(kind.env, kind.method), find_method(kind.method)[1]
    alike = [cell for cell in pace if _families(*cell) == family]
    if not alike:
        return None

    def likeness(cell: tuple[str, str]) -> tuple[bool, bool, bool, float]:
        env, method = cell
        return env == kind.env, method == kind.method, find_method(method)[1] == srpl, pace[cell]

    return pace[max(alike, key=likeness)], warm_up


def _families(env: str, method: str) -> tuple[str, str]:
    return TASKS[env].family, find_method(method)[0].family


def memory_mb(settings: Settings, gpu: bool = False) -> int:
    """With room for the two Snakemake processes that run beside a job on a cluster's node."""
    program = TASKS[settings.env].memory_mb + ALGORITHMS[settings.algo].memory_mb
    if settings.engine == "reference":
        program += 1000 + 200 * settings.environments
    if settings.has_camera:
        program += 500 + settings.steps_per_epoch // 20 + CUDA_MEGABYTES * gpu
    return program + round(checkpoint_mb(settings))


def checkpoint_mb(settings: Settings) -> float:
    width = 4 * _row_size(settings) + IMAGE_BYTES * settings.has_camera
    states, transitions = 0.0, 0
    if (s2c := settings.s2c) and s2c.learn:
        states = min(settings.steps, s2c.replay_capacity(settings.steps_per_epoch, settings.steps))
    if settings.replay:
        transitions = min(settings.steps, settings.replay.size)
    return 1 + width * (states + 2 * transitions) / 1e6
