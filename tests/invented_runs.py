"""Run folders with short, invented logs, so that the report can be tested on known truths."""

import hashlib
import json
import zlib

import numpy as np

from srpl.config.schema import flatten
from srpl.core.project import source_digest
from srpl.paper.published import published
from srpl.report.metrics import metrics_of
from srpl.report.results import StudyResults
from srpl.report.statistics import Sample
from srpl.runs.stored import FORMAT_VERSION, RUNS

ROWS = 12


def write_run(settings, performance, cost, code=None):
    """In the working folder. It ends at these values of its task's two metrics."""
    folder, share = RUNS / settings.name, np.arange(1, ROWS + 1) / ROWS
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "run.json").unlink(missing_ok=True)
    total = cost * settings.steps / 100 if "cost_rate_x100" in metrics_of(settings.env) else cost
    learned = performance * np.linspace(0, 1, ROWS)
    columns = {
        "steps": settings.steps * share,
        "episodes": np.arange(1, ROWS + 1),
        "episode_return": learned,
        "episode_successes": learned,
        "episode_cost": cost * (11 - share),
        "total_cost": total * share**0.5,
    }
    table = np.column_stack(list(columns.values()))
    np.savetxt(folder / "progress.csv", table, "%.12g", ",", header=",".join(columns), comments="")
    if settings.env == "Island":
        rng = np.random.default_rng(settings.seed)
        probes = {
            "probe.values": rng.normal(size=(5, 4, 48, 4)),
            "probe.visits": rng.integers(50, size=(5, 4, 48)),
            "probe.s2c": rng.dirichlet(np.ones(40), (4, 48)),
        }
        np.savez(folder / "weights.npz", **probes)
    record = {
        "format_version": FORMAT_VERSION,
        "settings": flatten(settings),
        "sha256": {
            path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in folder.iterdir()
        },
        "code": {"srpl/s2c": code or source_digest("srpl/s2c")},
        **{"seconds": 1, "commit": None, "cpu": "none", "blas": [], "packages": {}},
    }
    (folder / "run.json").write_text(json.dumps(record))


def write_series(request, series, performances, costs):
    """A run for each value, from the first seed on."""
    for settings, *values in zip(request.settings(series), performances, costs, strict=False):
        write_run(settings, *values)


def write_divergence(settings):
    folder = RUNS / settings.name
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "run.json").unlink(missing_ok=True)
    record = {"format_version": FORMAT_VERSION, "settings": flatten(settings)}
    (folder / "settings.json").write_text(json.dumps(record))
    (folder / "diverged.txt").write_text("NaN")


def as_published(series, seeds=5, method=None):
    """For each metric, values with the paper's mean and sd, in an order of their own."""
    sensor, method = series.changes.get("sensor", "lidar"), method or series.method
    table = published(1 if sensor == "lidar" else 2)
    rng = np.random.default_rng(zlib.crc32(repr(series).encode()))
    for metric in metrics_of(series.env):
        paper = table.get((series.env, "" if sensor == "lidar" else sensor, method, metric))
        mean, sd = (paper.mean, paper.sd) if paper else (20 + series.srpl, 3)
        yield rng.permutation(Sample(mean, sd, seeds).values())


def replicate(request, targets, with_gain=True):
    """An exact replica of the paper, or one whose SR variants are just like their baselines."""
    for series in (series for target in targets for series in request.series(target)):
        method = series.method if with_gain else series.algo
        write_series(request, series, *as_published(series, len(request.seeds_of(series)), method))


def cell_of(request):
    return StudyResults(request).cell
