"""A target's finished runs, and what an output made from them must say about itself."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from srpl.config.schema import flatten
from srpl.config.values import show
from srpl.core.errors import UserError
from srpl.paper.request import PAPER_SEEDS, Request
from srpl.paper.series import Series, Target
from srpl.report.metrics import METRICS
from srpl.runs.stored import DIVERGED, PROGRESS, RECORD, StoredRun


@dataclass
class Cell:
    series: Series
    runs: list[StoredRun]
    changed: dict[str, str]  # the settings that differ from the paper's experiment
    planned: int
    diverged: list[int]  # seeds

    @cached_property
    def logs(self) -> list[pd.DataFrame]:
        return [pd.read_csv(run.folder / PROGRESS) for run in self.runs]

    def final(self, metric: str) -> np.ndarray:
        """At the end of training, which for a return means its last 50 episodes."""
        rows = 50 if self.series.env == "Island" and metric == "return" else 1  # a row an episode
        return np.array([METRICS[metric](log).tail(rows).mean() for log in self.logs])

    def area(self, metric: str) -> np.ndarray:
        """Each seed's area under its curve, over the length of training."""
        return np.array([METRICS[metric](log).mean() for log in self.logs])


class StudyResults:
    """A request's stored runs. Each is read and checked once, however many targets show it."""

    def __init__(self, request: Request) -> None:
        self.request, self._open = request, cache(StoredRun.open)

    def cell(self, series: Series) -> Cell:
        planned, runs, diverged = self.request.settings(series), [], []
        for settings in planned:
            folder = self.request.folder(settings)
            if (folder / RECORD).exists():
                runs.append(self._open(folder))
                if runs[-1].settings != settings:
                    raise UserError(f"{folder} holds a run with other settings; move it away")
            elif (folder / DIVERGED).exists():
                diverged.append(settings.seed)
        paper, ours = flatten(Request().run(series)), flatten(planned[0])
        ignored = ("seed", "transfer.source")  # another seed has another source
        changed = {
            key: show(ours[key])
            for key in ours
            if key not in ignored and ours[key] != paper.get(key)
        }
        if series.source:
            changed |= self.cell(series.source).changed
        return Cell(series, runs, changed, len(planned), diverged)


class Results:
    def __init__(self, library: StudyResults, target: Target) -> None:
        self.request, self.target = library.request, target
        self.cells = [library.cell(series) for series in self.request.series(target)]
        self.rows: list[list[str]] = []  # its table as people read it, once that is written

    def path(self, suffix: str) -> Path:
        self.request.output_folder.mkdir(parents=True, exist_ok=True)
        return self.request.output_folder / f"{self.target.name}{suffix}"

    @cached_property
    def stamp(self) -> str:
        """Empty only for the paper's whole experiment, trained by this user."""
        if not self.cells:  # a drawing
            return ""
        notes = []
        if self.request.smoke:
            notes.append("TRIAL at the smoke budget: far too short to compare with the paper.")
        changed = {key for cell in self.cells for key in cell.changed}
        if changed := changed & set(self.request.config):
            given = ", ".join(f"{key}={self.request.config[key]}" for key in sorted(changed))
            notes.append(f"CHANGED settings: {given}.")
        if self.request.seeds != PAPER_SEEDS:
            notes.append(f"Seeds {', '.join(map(str, self.request.seeds))}.")
        found = len({run.folder for cell in self.cells for run in cell.runs})
        unselected = len(self.target.series) - len(self.cells)
        planned = len({self.request.run(cell.series).name for cell in self.cells}) + unselected
        if found < planned * len(self.request.seeds):
            notes.append(f"PARTIAL: {found} of {planned * len(self.request.seeds)} runs.")
        diverged = {
            f"{c.series.name} on {c.series.env}, seed {seed}"
            for c in self.cells
            for seed in c.diverged
        }
        if diverged:
            notes.append(f"DIVERGED: {'; '.join(sorted(diverged))}.")
        if self.request.from_archive:
            notes.append("From the shipped logs.")
        return " ".join(notes)


def summarise(values: np.ndarray) -> dict[str, float]:
    """The mean and sample standard deviation over seeds, or NaN where there are too few."""
    series = pd.Series(values, dtype=float)
    return {"mean": series.mean(), "sd": series.std(), "seeds": len(values)}
