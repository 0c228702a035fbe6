"""One invocation of the workflow: its --config values, checked, and the runs they select."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from srpl.agents.registry import find_methods
from srpl.config.settings import Settings, declarations
from srpl.config.values import as_list, dotted, show
from srpl.core.errors import UserError
from srpl.core.names import lookup
from srpl.envs.registry import TASKS, find_task
from srpl.paper.series import Series, Target
from srpl.paper.sweep import read_sweep
from srpl.paper.targets import TARGETS
from srpl.reference.environment import reference_command
from srpl.runs.resolve import adjustable, resolve
from srpl.runs.stored import ARCHIVE, RUNS, located

OUTPUTS = Path("paper_figures")
PAPER_SEEDS, SMOKE_SEEDS = (0, 1, 2, 3, 4), (0, 1)
MAX_SEEDS, MAX_RUNS = 1000, 20_000
DEFAULT_DEVICE = "SRPL_DEVICE"  # the environment variable that `srpl run` sets if it finds a GPU
# `all` and `report` write everything, but `report` trains nothing. `sweep` comes from a file.
TARGET_NAMES = (*TARGETS, "sweep", "report", "all")
KEYS = ("budget", "source", "envs", "algos", "seeds", "device", "sweep", "checkpoint_seconds")


class Request:
    """Keys other than KEYS are settings. Each changes the runs that it applies to."""

    def __init__(self, config: Iterable[tuple[str, Any]] = ()) -> None:
        self.config: dict[str, str] = {}
        for typed, value in dotted(config):
            key = lookup("config key", typed, {key: key for key in (*KEYS, *declarations())})
            if value is None or not as_list(value):
                raise UserError(f"{key} needs a value")
            if self.config.setdefault(key, show(value)) != show(value):
                raise UserError(f"{key} is given twice, as {self.config[key]} and as {show(value)}")
        self.smoke = self._choice("budget", "paper", "smoke") == "smoke"
        self.from_archive = self._choice("source", "runs", "archive") == "archive"
        device = self.config.get("device") or os.environ.get(DEFAULT_DEVICE) or "cpu"
        self.gpu = lookup("device", device, {"cpu": "cpu", "cuda": "cuda"}) == "cuda"
        if not re.fullmatch(r"\d+(\.\d*)?", seconds := self.config.get("checkpoint_seconds", "0")):
            raise UserError(f"checkpoint_seconds takes a number of seconds, not {seconds!r}")
        self._sweep, sweep_seeds = None, ""
        if "sweep" in self.config:
            self._sweep, sweep_seeds = read_sweep(Path(self.config["sweep"]).expanduser())
        self._envs = {find_task(name).name for name in self._items("envs")}
        self._methods = find_methods(self._items("algos"))
        self._typed_seeds = _seeds(self._items("seeds") or as_list(sweep_seeds))
        self.seeds = self._typed_seeds or (SMOKE_SEEDS if self.smoke else PAPER_SEEDS)
        self._changes = {key: value for key, value in self.config.items() if key not in KEYS}
        if any(key.startswith("transfer.") for key in self._changes):
            raise UserError("targets choose their own transfers; use `srpl train` for another")
        if self.smoke and self.from_archive:
            raise UserError("the archive holds no smoke runs: drop budget=smoke or source=archive")

    def find_targets(self, typed: str) -> list[Target]:
        name = lookup("target", typed, {name: name for name in TARGET_NAMES})
        if (name == "sweep") != (self._sweep is not None):
            raise UserError("the target sweep and the config key sweep=FILE go together")
        if self._sweep:
            return [self._sweep]
        return [TARGETS[name]] if name in TARGETS else list(TARGETS.values())

    def series(self, target: Target) -> list[Series]:
        return [
            series
            for series in target.series
            if (not self._envs or series.env in self._envs)
            and (not self._methods or (series.algo, series.srpl) in self._methods)
        ]

    def run(self, series: Series, seed: int = 0) -> Settings:
        changes = {
            **series.changes,
            **(series.smoke if self.smoke else {}),
            **self._changes_to(series),
        }
        if series.source:
            changes["transfer.source"] = self.run(series.source, seed).name
        settings = resolve(series.env, series.algo, series.srpl, seed, changes)
        if self.smoke and "steps" not in self._changes:
            steps = TASKS[series.env].smoke_epochs * settings.steps_per_epoch
            return settings.model_copy(update={"steps": steps})
        return settings

    def seeds_of(self, series: Series) -> tuple[int, ...]:
        return self.seeds if self._typed_seeds or self.smoke else series.seeds or self.seeds

    def settings(self, series: Series) -> list[Settings]:
        """A series' run for each seed. Copying the first is quicker than resolving each."""
        first = self.run(series)
        sources = [run.name for run in self.settings(series.source)] if series.source else []
        updates: list[dict[str, Any]] = [{"seed": seed} for seed in self.seeds_of(series)]
        for update, source in zip(updates, sources, strict=False):
            update["transfer"] = first.transfer.model_copy(update={"source": source})
        return [first.model_copy(update=update) for update in updates]

    def runs(self, target: Target) -> list[Settings]:
        """A target's runs, and those that they transfer from."""
        return [run for each in _with_sources(self.series(target)) for run in self.settings(each)]

    def find_run(self, name: str) -> Settings:
        """The run of that name, whichever target it belongs to."""
        if match := re.fullmatch(r"([^/]+)/([^/]+)/seed(\d+)-\w+", name):
            targets = self.find_targets("sweep" if self._sweep else "all")
            for series in _with_sources([s for target in targets for s in target.series]):
                if (series.env, series.method) == match.group(1, 2):
                    with suppress(UserError):  # the changes need not suit other targets
                        if (run := self.run(series, int(match[3]))).name == name:
                            return run
        raise UserError(f"no target needs the run {name} under this --config")

    def check(self, targets: list[Target]) -> None:
        """Refuse a request that could not be carried out, before any work starts."""
        names = " or ".join(target.name for target in targets) if len(targets) < 3 else "any target"
        chosen = [series for target in targets for series in self.series(target)]
        if not chosen and any(target.series for target in targets):
            raise UserError(f"envs and algos select no run of {names}")
        self.check_size(targets)
        for key in self._changes:
            if not any(key in self._changes_to(series) for series in chosen):
                raise UserError(f"{key} can change no run of {names}")
        engines = {self.run(series).engine for series in chosen}
        if "reference" in engines and not self.from_archive:
            reference_command()

    def check_size(self, targets: list[Target]) -> None:
        chosen = _with_sources([series for target in targets for series in self.series(target)])
        count = len({self.run(series).name for series in chosen}) * len(self.seeds)
        if count > MAX_RUNS:
            raise UserError(
                f"that is {count:,} runs, and the limit is {MAX_RUNS:,}; "
                "split the request with envs, algos or seeds"
            )

    def folder(self, settings: Settings) -> Path:
        return (located(ARCHIVE) if self.from_archive else RUNS) / settings.name

    @cached_property
    def output_folder(self) -> Path:
        """`paper` and `archive` hold only the whole experiment, unchanged."""
        if self.smoke:
            return OUTPUTS / "smoke"
        narrowed = self._envs or self._methods or self.seeds != PAPER_SEEDS
        if self._sweep or narrowed or self._alters_settings():
            return OUTPUTS / "custom"
        return OUTPUTS / ("archive" if self.from_archive else "paper")

    def _alters_settings(self) -> bool:
        every = (series for target in TARGETS.values() for series in target.series)
        try:
            return any(self.run(s) != Request().run(s) for s in every if self._changes_to(s))
        except UserError:  # the changes do not even suit some other target
            return True

    def _changes_to(self, series: Series) -> dict[str, str]:
        """What a series itself sets stays as it is, except for its length."""
        keys = set(adjustable(series.env, series.algo, series.srpl)) - (
            set(series.changes) - {"steps"}
        )
        return {key: value for key, value in self._changes.items() if key in keys}

    def _items(self, key: str) -> list[str]:
        return as_list(self.config.get(key, ""))

    def _choice(self, key: str, *choices: str) -> str:
        return lookup(key, self.config.get(key, choices[0]), {choice: choice for choice in choices})


def _with_sources(chosen: list[Series]) -> list[Series]:
    return chosen + [series.source for series in chosen if series.source]


def _seeds(items: list[str]) -> tuple[int, ...]:
    seeds: set[int] = set()
    for item in items:
        match = re.fullmatch(r"(\d{1,18})(?:-(\d{1,18}))?", item)
        span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
        if not span:
            raise UserError(f"seeds takes whole numbers or ranges, as in 0,1 or 0-4, not {item!r}")
        seeds.update(span[: MAX_SEEDS + 1])
    if len(seeds) > MAX_SEEDS:
        raise UserError(f"seeds lists more than {MAX_SEEDS} seeds")
    return tuple(sorted(seeds))
