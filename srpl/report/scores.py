"""What a claim measures on each run."""

from collections.abc import Callable

import numpy as np

from srpl.paper import claims
from srpl.report import probes
from srpl.report.metrics import NAMES, metrics_of
from srpl.report.results import Cell, Measure

_PROBED: dict[str, tuple[str, Callable[[Cell], np.ndarray]]] = {
    claims.Q_LEVEL: ("mean Q", probes.q_mean),
    claims.Q_SEPARATION: ("Q far from water, less Q beside it", probes.q_separation),
    claims.PEAK_A: (
        "log ratio of step 3 to the likeliest other",
        lambda cell: probes.peak(cell, "A"),
    ),
    claims.PEAK_B: (
        "log ratio of step 1 to the likeliest other",
        lambda cell: probes.peak(cell, "B"),
    ),
}


def final(cell: Cell, metric: str) -> Measure:
    return Measure(metric, NAMES[metric], cell.final(metric), metrics_of(cell.series.env)[metric])


def measure(cell: Cell, score: str) -> Measure:
    performance, cost = metrics = metrics_of(cell.series.env)
    if score in _PROBED:
        name, read = _PROBED[score]
        return Measure(score, name, read(cell) if cell.runs else np.zeros(0), 2)
    if score == claims.SPEED:
        name = f"mean {NAMES[performance]} in training"
        return Measure(f"{performance}_area", name, cell.area(performance), metrics[performance])
    return final(cell, cost if score == claims.COST else performance)
