"""A target's finished runs, and what an output made from them must say about itself."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from srpl.errors import UserError
from srpl.paper.series import Series, Target
from srpl.paper.study import PAPER_SEEDS, Study
from srpl.runs.settings import flatten
from srpl.runs.stored import PROGRESS, RECORD, StoredRun
from srpl.runs.values import show

# Table 1's metrics at each row of a log, by their names in published.csv.
METRICS: dict[str, Callable[[pd.DataFrame], pd.Series]] = {
    "return": lambda log: log["episode_return"],
    "success_rate": lambda log: log["episode_successes"],
    "failures": lambda log: log["total_cost"],
    "total_cost": lambda log: log["total_cost"],
    "cost_rate_x100": lambda log: 100 * log["total_cost"] / log["steps"],
}


@dataclass
class Cell:
    series: Series
    runs: list[StoredRun]
    changed: dict[str, str]  # the settings that differ from the paper's experiment

    @cached_property
    def logs(self) -> list[pd.DataFrame]:
        return [pd.read_csv(run.folder / PROGRESS) for run in self.runs]

    def final(self, metric: str) -> np.ndarray:
        return np.array([METRICS[metric](log).iloc[-1] for log in self.logs])

    def area(self, metric: str) -> np.ndarray:
        """Each seed's area under its curve, over the length of training."""
        return np.array([METRICS[metric](log).mean() for log in self.logs])


class Results:
    def __init__(self, study: Study, target: Target) -> None:
        self.study, self.target = study, target
        self.cells = [self._load(series) for series in study.series(target)]

    def path(self, suffix: str) -> Path:
        self.study.output_folder.mkdir(parents=True, exist_ok=True)
        return self.study.output_folder / f"{self.target.name}{suffix}"

    @cached_property
    def stamp(self) -> str:
        """Empty only for the paper's whole experiment, trained by this user."""
        if not self.cells:  # a drawing
            return ""
        notes = []
        if self.study.smoke:
            notes.append("TRIAL at the smoke budget: far too short to compare with the paper.")
        changed = {key for cell in self.cells for key in cell.changed}
        if changed := changed & set(self.study.config):
            given = ", ".join(f"{key}={self.study.config[key]}" for key in sorted(changed))
            notes.append(f"CHANGED from the paper's experiment: {given}.")
        if self.study.seeds != PAPER_SEEDS:
            notes.append(f"Seeds {', '.join(map(str, self.study.seeds))}.")
        planned = len(self.target.series) * len(self.study.seeds)
        if (found := sum(len(cell.runs) for cell in self.cells)) < planned:
            notes.append(f"PARTIAL: {found} of {planned} runs.")
        if self.study.from_archive:
            notes.append("From the shipped logs.")
        return " ".join(notes)

    def _load(self, series: Series) -> Cell:
        planned = self.study.settings(series)
        runs = []
        for settings in planned:
            folder = self.study.folder(settings)
            if (folder / RECORD).exists():
                runs.append(StoredRun.open(folder))
                if runs[-1].settings != settings:
                    raise UserError(f"{folder} holds a run with other settings; move it away")
        paper, ours = flatten(Study().settings(series)[0]), flatten(planned[0])
        changed = {
            key: show(ours[key]) for key in ours if key != "seed" and ours[key] != paper.get(key)
        }
        return Cell(series, runs, changed)


def summarise(values: np.ndarray) -> dict[str, float]:
    """The mean and sample standard deviation over seeds, or NaN where there are too few."""
    series = pd.Series(values, dtype=float)
    return {"mean": series.mean(), "sd": series.std(), "seeds": len(values)}
