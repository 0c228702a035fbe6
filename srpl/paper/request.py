"""One invocation of the workflow: its --config values, checked, and the runs they select."""

import hashlib
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from srpl.agents.registry import find_methods
from srpl.config.settings import Settings, declarations
from srpl.config.values import as_list, dotted, show
from srpl.core.errors import UserError
from srpl.core.names import fold, lookup
from srpl.envs.registry import TASKS, find_task
from srpl.paper.documents import expanded
from srpl.paper.series import Series, Target
from srpl.paper.sweep import Sweep
from srpl.paper.targets import TARGETS
from srpl.runs.resolve import adjustable, effective, resolve
from srpl.runs.store import SOURCES, RunStore
from srpl.runs.user_code import PLUGINS

OUTPUTS = Path("paper_figures")
PAPER_SEEDS, SMOKE_SEEDS = (0, 1, 2, 3, 4), (0, 1)
MAX_SEEDS, MAX_RUNS = 1000, 20_000
DEFAULT_DEVICE = "SRPL_DEVICE"  # an environment variable
# `all` and `report` write everything, but `report` trains nothing. `sweep` comes from a file.
TARGET_NAMES = (*TARGETS, "sweep", "report", "all")
# These say how the work is done, and change no result.
WORK_KEYS = ("device", "cameras", "checkpoint_seconds", "tensorboard")
KEYS = ("budget", "source", "envs", "algos", "seeds", "sweep", *WORK_KEYS)
_FLAGS = dict.fromkeys(("true", "yes", "on", "1"), "true")
_FLAGS |= dict.fromkeys(("false", "no", "off", "0"), "false")


def target_name(typed: str) -> str:
    return lookup("target", typed, {name: name for name in TARGET_NAMES})


class Request:
    """Keys other than KEYS are settings. Each changes the runs that it applies to."""

    def __init__(self, config: Iterable[tuple[str, Any]] = ()) -> None:
        pairs = list(dotted(config))
        # First, since its plugins may declare settings.
        file = _checked([pair for pair in pairs if fold(pair[0]) == "sweep"]).get("sweep")
        self._sweep = Sweep(expanded(file)) if file else None
        self.config = _checked(pairs)
        self.smoke = self._choice("budget", "paper", "smoke") == "smoke"
        self.source = self._choice("source", *SOURCES)
        self.from_archive = self.source == "archive"
        self.store = RunStore.of(self.source)
        device = self.config.get("device") or os.environ.get(DEFAULT_DEVICE)
        self.device = lookup("device", device, {"cpu": "cpu", "cuda": "cuda"}) if device else None
        self.cameras, self.tensorboard = self._flag("cameras", True), self._flag("tensorboard")
        if not re.fullmatch(r"\d+(\.\d*)?", seconds := self.config.get("checkpoint_seconds", "0")):
            raise UserError(f"checkpoint_seconds takes a number of seconds, not {seconds!r}")
        self._envs = {find_task(name).name for name in self._items("envs")}
        self._methods = find_methods(self._items("algos"))
        self._typed_seeds = _seeds(
            self._items("seeds") or (self._sweep.seeds if self._sweep else [])
        )
        self.seeds = self._typed_seeds or (SMOKE_SEEDS if self.smoke else PAPER_SEEDS)
        self._fresh_seeds = set(self.seeds).isdisjoint(PAPER_SEEDS)
        self._changes = {key: value for key, value in self.config.items() if key not in KEYS}
        if any(key.startswith("transfer.") for key in self._changes):
            raise UserError("targets choose their own transfers; use `srpl train` for another")
        if self.smoke and self.from_archive:
            raise UserError("the archive holds no smoke runs: drop budget=smoke or source=archive")
        if self._sweep:
            self._check_labels(self._sweep)

    def find_targets(self, typed: str) -> list[Target]:
        name = target_name(typed)
        if self._sweep and name in ("sweep", "report"):
            return [self._sweep.at_one_length() if self.smoke else self._sweep.target]
        if self._sweep or name == "sweep":
            raise UserError("the target sweep and the config key sweep=FILE go together")
        if name in TARGETS:
            return [replace(TARGETS[name], archived=False)]
        return list(TARGETS.values())

    def store_for(self, target: Target) -> RunStore:
        """Where its runs are read. What `all` does not train, it also looks for in the archive."""
        return self._everywhere if target.archived and not self.from_archive else self.store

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
        """A series with seeds of its own is separate evidence, so it never takes the paper's."""
        if not series.seeds or self._fresh_seeds:
            return self.seeds
        return series.seeds[: len(SMOKE_SEEDS)] if self.smoke else series.seeds

    def settings(self, series: Series) -> list[Settings]:
        """A series' run for each seed. Copying the first is quicker than resolving each."""
        first = self.run(series)
        sources = [run.name for each in _sources([series]) for run in self.settings(each)]
        updates: list[dict[str, Any]] = [{"seed": seed} for seed in self.seeds_of(series)]
        for update, source in zip(updates, sources, strict=False):
            update["transfer"] = first.transfer.model_copy(update={"source": source})
        return [first.model_copy(update=update) for update in updates]

    def runs(self, target: Target) -> list[Settings]:
        """A target's runs, and those that they transfer from."""
        return [run for each in self._with_sources([target]) for run in self.settings(each)]

    def needed(self, names: Iterable[str]) -> dict[str, Settings]:
        """The runs that these targets would have trained, each once, by name."""
        targets = [target for name in names for target in self.find_targets(name)]
        runs = (run for target in targets if not target.archived for run in self.runs(target))
        return {run.name: run for run in runs if self.cameras or not run.has_camera}

    def find_run(self, name: str) -> Settings:
        """The run of that name, whichever target it belongs to."""
        if match := re.fullmatch(r"([^/]+)/([^/]+)/seed(\d+)-\w+", name):
            for series in self._with_sources(self.find_targets("report")):
                if (series.env, series.method) == match.group(1, 2):
                    with suppress(UserError):  # the changes need not suit other targets
                        if (run := self.run(series, int(match[3]))).name == name:
                            return run
        raise UserError(f"no target needs the run {name} under this --config")

    def check(self, names: Iterable[str]) -> None:
        """Refuse what could not be carried out as it was typed, before any work starts."""
        targets = [target for name in names for target in self.find_targets(name)]
        shown = " or ".join(target.name for target in targets) if len(targets) < 3 else "any target"
        chosen = [series for target in targets for series in self.series(target)]
        if not chosen and any(target.series for target in targets):
            raise UserError(f"envs and algos select no run of {shown}")
        self.check_size(targets)
        for key in self._changes:
            if not any(key in self._changes_to(series) for series in chosen):
                raise UserError(f"{key} can change no run of {shown}")
        for target in targets:
            own_seeds = not target.archived and any(series.seeds for series in target.series)
            if own_seeds and self._typed_seeds and not self._fresh_seeds:
                raise UserError(f"seeds 0 to 4 are kept out of {target.name}; choose others")

    def check_size(self, targets: list[Target]) -> None:
        chosen = {(self.run(s).name, self.seeds_of(s)) for s in self._with_sources(targets)}
        if (count := sum(len(seeds) for _, seeds in chosen)) > MAX_RUNS:
            raise UserError(
                f"that is {count:,} runs, and the limit is {MAX_RUNS:,}; "
                "split the request with envs, algos or seeds"
            )

    @cached_property
    def output_folder(self) -> Path:
        """`paper` and `archive` hold only the whole experiment, unchanged."""
        if self.smoke:
            return OUTPUTS / "smoke"
        if self.is_partial_or_changed:
            return OUTPUTS / "custom"
        return OUTPUTS / ("archive" if self.from_archive else "paper")

    @cached_property
    def is_partial_or_changed(self) -> bool:
        narrowed = self._envs or self._methods or self.seeds != PAPER_SEEDS
        return bool(self.smoke or self._sweep or PLUGINS or narrowed or self._alters_settings())

    @cached_property
    def digest(self) -> str:
        """Differs between any two requests whose outputs could differ."""
        asked: list[Any] = sorted(pair for pair in self.config.items() if pair[0] not in WORK_KEYS)
        asked += sorted(PLUGINS.values())
        if self._sweep:
            [target] = self.find_targets("sweep")
            asked += [target, self.seeds, [self.run(each).name for each in self.series(target)]]
        return hashlib.sha256(repr(asked).encode()).hexdigest()[:10]

    @cached_property
    def _everywhere(self) -> RunStore:
        return RunStore.of("both")

    def _check_labels(self, sweep: Sweep) -> None:
        """Each of a sweep's rows must show a run of its own, with the values in its label."""
        if overridden := sorted(set(sweep.varied) & set(self._changes)):
            raise UserError(f"{sweep.path} varies {overridden[0]}, so --config cannot set it")
        seen: dict[str, Series] = {}
        for series in self.series(*self.find_targets("sweep")):
            try:
                first = seen.setdefault(self.run(series).name, series)
            except UserError as error:
                raise UserError(f"{sweep.path}: {error}") from None
            if first is not series:
                raise UserError(
                    f"{sweep.path}: '{first.name}' and '{series.name}' are the same run; drop one"
                )

    def _with_sources(self, targets: list[Target]) -> list[Series]:
        chosen = [series for target in targets for series in self.series(target)]
        return chosen + _sources(chosen)

    def _alters_settings(self) -> bool:
        every = (series for target in TARGETS.values() for series in target.series)
        try:
            return any(self.run(s) != Request().run(s) for s in every if self._changes_to(s))
        except UserError:  # the changes do not even suit some other target
            return True

    def _changes_to(self, series: Series) -> dict[str, str]:
        """What a series itself sets stays as it is, except for its length."""
        cell = series.env, series.algo, series.srpl
        keys = set(adjustable(*cell, {**self._changes, **series.changes}))
        keys -= set(series.changes) - {"steps"}
        shared = {key: value for key, value in self._changes.items() if key in keys}
        return effective(*cell, shared, series.changes)

    def _items(self, key: str) -> list[str]:
        return as_list(self.config.get(key, ""))

    def _choice(self, key: str, *choices: str) -> str:
        return lookup(key, self.config.get(key, choices[0]), {choice: choice for choice in choices})

    def _flag(self, key: str, default: bool = False) -> bool:
        return lookup(key, self.config.get(key, show(default)), _FLAGS) == "true"


def _checked(pairs: list[tuple[str, Any]]) -> dict[str, str]:
    config: dict[str, str] = {}
    for typed, value in pairs:
        key = lookup("config key", typed, {key: key for key in (*KEYS, *declarations())})
        if value is None or not as_list(show(value)):
            raise UserError(f"{key} needs a value")
        if config.setdefault(key, show(value)) != show(value):
            raise UserError(f"{key} is given twice, as {config[key]} and as {show(value)}")
    return config


def _sources(chosen: list[Series]) -> list[Series]:
    return [replace(series.source, seeds=series.seeds) for series in chosen if series.source]


def _seeds(items: list[str]) -> tuple[int, ...]:
    seeds: set[int] = set()
    for item in items:
        # No leading zeros, or 1,000 would be seeds 1 and 0.
        match = re.fullmatch(r"(0|[1-9]\d{0,17})(?:-(0|[1-9]\d{0,17})|\.0)?", item)
        span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
        if not span:
            raise UserError(f"seeds takes whole numbers or ranges, as in 0,1 or 0-4, not {item!r}")
        seeds.update(span[: MAX_SEEDS + 1])
    if len(seeds) > MAX_SEEDS:
        raise UserError(f"seeds lists more than {MAX_SEEDS} seeds")
    return tuple(sorted(seeds))
