"""A target's finished runs, and what an output made from them must say about itself."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from srpl.config.schema import flatten
from srpl.config.settings import Settings
from srpl.config.values import show
from srpl.paper.request import PAPER_SEEDS, Request
from srpl.paper.series import Series, Target
from srpl.report.metrics import METRICS, logs_each_episode
from srpl.report.rendering import Renderer
from srpl.runs.store import RunStore
from srpl.runs.stored import PROGRESS, DivergedRun, StoredRun

FINAL_EPISODES = 50
Rows = list[list[str]]  # a table as people read it, header first


@dataclass
class Cell:
    """A series and its finished runs, in the order of their seeds."""

    series: Series
    planned: list[Settings]
    runs: list[StoredRun]
    logs: list[pd.DataFrame]
    changed: dict[str, str]  # the settings that differ from the paper's experiment
    diverged: list[int]  # seeds

    @property
    def seeds(self) -> list[int]:
        return [run.settings.seed for run in self.runs]

    @cached_property
    def key(self) -> str:
        """Equal for the series of any two targets that show the same runs."""
        return self.planned[0].name

    @property
    def lineage(self) -> str:
        """Equal for series whose runs of one seed start from the same source."""
        return self.planned[0].transfer.source or self.key

    def final(self, metric: str) -> np.ndarray:
        """At the end of training, which for a return means its last episodes."""
        averaged = logs_each_episode(self.series.env) and metric == "return"
        rows = FINAL_EPISODES if averaged else 1
        return np.array([METRICS[metric](log).to_numpy()[-rows:].mean() for log in self.logs])

    def area(self, metric: str) -> np.ndarray:
        """Each seed's area under its curve, over the length of training."""
        return np.array([METRICS[metric](log).mean() for log in self.logs])


class StudyResults:
    """A request's stored runs. Each is read and checked once, however many targets show it."""

    def __init__(
        self, request: Request, store: RunStore | None = None, renderer: Renderer | None = None
    ) -> None:
        self.request, self._paper = request, Request()
        self.store = store or request.store
        self.renderer = renderer or Renderer()
        self._read_log = cache(pd.read_csv)
        self._cells: dict[str, Cell] = {}

    def cell(self, series: Series) -> Cell:
        """A series that the request leaves out has no runs."""
        if repr(series) not in self._cells:
            self._cells[repr(series)] = self._load(series)
        return self._cells[repr(series)]

    def absent(self, series: Series) -> Cell:
        """As if none of its runs had finished."""
        first, seeds = self._paper.run(series), self.request.seeds_of(series)
        return Cell(series, [first.model_copy(update={"seed": s}) for s in seeds], [], [], {}, [])

    def _load(self, series: Series) -> Cell:
        if not self.request.series(Target("", "", (series,))):
            return self.absent(series)
        planned = self.request.settings(series)
        ended = [self.store.open(settings) for settings in planned]
        runs = [run for run in ended if isinstance(run, StoredRun)]
        logs = [self._read_log(run.verified(PROGRESS)) for run in runs]
        diverged = [run.settings.seed for run in ended if isinstance(run, DivergedRun)]
        return Cell(series, planned, runs, logs, self._changed(series), diverged)

    def _changed(self, series: Series) -> dict[str, str]:
        paper, ours = flatten(self._paper.run(series)), flatten(self.request.run(series))
        changed = {
            key: show(ours[key])
            for key in ours
            if key != "transfer.source" and ours[key] != paper.get(key)
        }
        return changed | (self._changed(series.source) if series.source else {})


class Measure(NamedTuple):
    """A value for each of a cell's runs, or NaN where one lacks it."""

    metric: str  # its name in seeds.csv
    name: str  # and for people
    values: np.ndarray
    decimals: int


class Table(NamedTuple):
    title: str
    rows: Rows
    note: str


class Picture(NamedTuple):
    title: str
    path: Path  # of its PNG
    note: str


class Results:
    """A target's cells. What its writer makes of them is listed here, for the report to show."""

    def __init__(self, library: StudyResults, target: Target) -> None:
        self.library, self.request, self.target = library, library.request, target
        self.cells = [library.cell(series) for series in self.request.series(target)]
        self.stamp = self._stamp()
        self.findings: list[str] = []  # in plain sentences, the main one first
        self.tables: list[Table] = []
        self.pictures: list[Picture] = []
        self.printed: list[str] = []  # for the terminal
        self.measures: list[tuple[Cell, str, Measure]] = []  # labelled; beyond the final metrics

    def part(self, name: str, title: str = "", series: tuple[Series, ...] = ()) -> Results:
        """For a further output of the same target, under its own name. It may show fewer series."""
        title, series = title or self.target.title, series or self.target.series
        part = Results(self.library, replace(self.target, name=name, title=title, series=series))
        part.findings, part.tables, part.pictures = self.findings, self.tables, self.pictures
        part.printed = self.printed
        return part

    def path(self, suffix: str) -> Path:
        self.request.output_folder.mkdir(parents=True, exist_ok=True)
        return self.request.output_folder / f"{self.target.name}{suffix}"

    def label(self, series: Series) -> str:
        """Its name, and whatever tells it from this target's others of that name and task."""
        alike = [s for s in self.target.series if (s.env, s.name) == (series.env, series.name)]
        if len({s.panel for s in alike}) > 1:
            return f"{series.name} ({series.panel})"
        own = [
            f"{key}={show(value)}"
            for key, value in series.changes.items()
            if any(other.changes.get(key) != value for other in alike)
        ]
        return ", ".join([series.name, *own])

    @cached_property
    def runs(self) -> list[StoredRun]:
        """Each once, though several series may show it."""
        return list({run.folder: run for cell in self.cells for run in cell.runs}.values())

    @cached_property
    def planned(self) -> int:
        cells = map(self.library.cell, self.target.series)
        return len({(cell.key, run.seed) for cell in cells for run in cell.planned})

    @property
    def state(self) -> str:
        """Whether an output of these runs is complete. A drawing has no state."""
        if not self.cells:
            return ""
        if not self.runs:
            return "diverged" if any(cell.diverged for cell in self.cells) else "not run"
        share = f"{len(self.runs)} of {self.planned} runs"
        if any(cell.changed for cell in self.cells):
            return f"{'trial' if self.request.smoke else 'changed settings'}, {share}"
        return f"{'partial' if self._missing() else 'complete'}, {share}"

    def _stamp(self) -> str:
        """Empty only for the paper's whole experiment, trained by this user with this code."""
        if not self.cells:  # a drawing
            return ""
        notes = []
        if self.request.smoke:
            notes.append("TRIAL at the smoke budget: far too short to compare with the paper.")
        changed = {key for cell in self.cells for key in cell.changed}
        if changed := changed & set(self.request.config):
            given = ", ".join(f"{key}={self.request.config[key]}" for key in sorted(changed))
            notes.append(f"CHANGED settings: {given}.")
        seeds = {tuple(run.seed for run in cell.planned) for cell in self.cells}
        if self.request.seeds != PAPER_SEEDS and self.request.seeds in seeds:
            notes.append(f"Seeds {_ranges(self.request.seeds)}.")
        notes += self._missing() + self._diverged() + self._edited() + self._origins()
        return " ".join(notes)

    def _missing(self) -> list[str]:
        counts = []
        if len(self.runs) < self.planned:
            counts.append(f"{len(self.runs)} of {self.planned} runs")
        if self.target.evaluated:
            played = sum(run.evaluation() is not None for run in self.runs)
            counts += [f"{played} of {len(self.runs)} evaluations"] * (played < len(self.runs))
        return [f"PARTIAL: {', and '.join(counts)}."] if counts else []

    def _diverged(self) -> list[str]:
        named = {
            (cell.key, seed): f"{cell.series.name} on {cell.series.env}, seed {seed}"
            for cell in reversed(self.cells)
            for seed in cell.diverged
        }
        return [f"DIVERGED: {'; '.join(sorted(named.values()))}."] if named else []

    def _edited(self) -> list[str]:
        own = [run for run in self.runs if run.origin != "shipped"]
        edits = [parts for run in own if (parts := run.edited_code())]
        where = ", ".join(sorted({part for parts in edits for part in parts}))
        notes = [f"EDITED since {len(edits)} run(s) trained: {where}."] if edits else []
        if orphans := sum(map(self.library.store.source_was_replaced, own)):
            notes.append(f"STALE: {orphans} run(s) transferred from a source since trained anew.")
        return notes

    def _origins(self) -> list[str]:
        shipped = sum(run.origin == "shipped" for run in self.runs)
        if shipped and shipped < len(self.runs):
            return [f"From {shipped} shipped logs and {len(self.runs) - shipped} of your own."]
        only_shipped = shipped or (self.request.from_archive and not self.runs)
        return ["From the shipped logs."] if only_shipped else []


def _ranges(seeds: tuple[int, ...]) -> str:
    spans = np.split(seeds, np.flatnonzero(np.diff(seeds) > 1) + 1)
    return ", ".join(
        f"{span[0]} to {span[-1]}" if len(span) > 2 else ", ".join(map(str, span)) for span in spans
    )


def summarise(values: ArrayLike) -> dict[str, float]:
    """The mean and sample standard deviation over seeds, or NaN where there are too few."""
    series = pd.Series(values, dtype=float)
    return {"mean": series.mean(), "sd": series.std(), "seeds": int(series.count())}
