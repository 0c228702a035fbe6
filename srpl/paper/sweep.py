"""A researcher's own grid of runs, from a short YAML file."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from srpl.agents.registry import find_method, find_methods
from srpl.config.values import as_list, dotted, show
from srpl.core.errors import UserError
from srpl.core.names import fold, lookup
from srpl.envs.registry import find_task
from srpl.paper.documents import expanded, read_mapping
from srpl.paper.pairing import VERSUS, pair_up
from srpl.paper.series import Series, Target
from srpl.paper.targets import TARGETS
from srpl.plugins import load_plugin
from srpl.runs.resolve import adjustable, canonical_changes, effective

KEYS = ("title", "plugins", "envs", "algos", "series", "seeds", "set", "vary", "compare", "against")
TAKEN_NAMES = (*TARGETS, "verdicts", "effects", "seeds", "report")
MAX_SERIES = 1000
_LENGTH = r", steps=[^=]*?(?=, [\w.]+=|$)"  # in a label


class Sweep:
    """Reading one runs the plugins that it names."""

    def __init__(self, path: Path) -> None:
        document = read_mapping(path)
        self.path = path
        try:
            self._parse(document)
        except UserError as error:
            raise UserError(f"{path}: {error}") from None

    def at_one_length(self) -> Target:
        """For a trial, which gives every run the same length: no label may promise another."""

        def plain(series: Series) -> Series:
            changes = {key: value for key, value in series.changes.items() if key != "steps"}
            return replace(series, changes=changes, label=re.sub(_LENGTH, "", series.label))

        if "steps" not in self.varied:
            return self.target
        series = {repr(each): each for each in map(plain, self.target.series)}
        pairs = {repr(pair): pair for pair in ((*map(plain, p),) for p in self.target.comparisons)}
        distinct = tuple((one, other) for one, other in pairs.values() if one != other)
        return replace(self.target, series=tuple(series.values()), comparisons=distinct)

    def _parse(self, document: dict[str, Any]) -> None:
        given: dict[str, Any] = dict.fromkeys(KEYS, "")
        for typed, value in document.items():
            if given[key := lookup("key", typed, {key: key for key in KEYS})]:
                raise UserError(f"{key} is given twice")
            given[key] = value
        for plugin in _lines("plugins", given["plugins"]):
            load_plugin(self.path.absolute().parent / expanded(plugin))
        envs = dict.fromkeys(find_task(name).name for name in as_list(show(given["envs"])))
        kinds = [Series("", *method) for method in find_methods(as_list(show(given["algos"])))]
        kinds += _named_series(given["series"], kinds)
        if not (envs and kinds):
            raise UserError("a sweep needs envs, and algos or series")
        fixed, varied = _settings("set", given["set"]), _settings("vary", given["vary"])
        self.varied = {key: _values(key, values) for key, values in varied.items()}
        if both := set(fixed) & set(varied):
            raise UserError(f"{', '.join(both)} is both set and varied")
        if len(envs) * len(kinds) * prod(map(len, self.varied.values())) > MAX_SERIES:
            raise UserError(f"a sweep has at most {MAX_SERIES} combinations")
        cells = [replace(kind, env=env) for env in envs for kind in kinds]
        made = [(cell, each) for cell in cells for each in _expand(cell, fixed, self.varied)]
        for key in (*fixed, *varied):
            if not any(key in each.changes.keys() - cell.changes.keys() for cell, each in made):
                raise UserError(f"{key} applies to none of its runs")
        series = tuple({repr(each): each for _, each in made}.values())
        pairs = pair_up(series, _lines("compare", given["compare"]), show(given["against"]))
        stem = self.path.stem
        name = f"sweep-{stem}" if stem.lower() in TAKEN_NAMES else stem
        title = " ".join((", ".join(_lines("title", given["title"])) or stem).split())
        self.target = Target(name, title, series, "comparison", comparisons=pairs)
        self.seeds = as_list(show(given["seeds"]))


def _lines(key: str, value: Any) -> list[str]:
    lines = value if isinstance(value, list) else [value]
    if not all(isinstance(line, str) for line in lines):
        raise UserError(f"{key} takes text, or a list of it; quote text that has `: ` in it")
    return [line for line in lines if line]


def _named_series(entries: Any, others: list[Series]) -> list[Series]:
    if not isinstance(entries or {}, Mapping):
        raise UserError("series takes lines like `Placebo: {algo: SR-CPO, s2c.variant: placebo}`")
    named: list[Series] = []
    for typed, entry in (entries or {}).items():
        name, settings = " ".join(typed.split()), {}
        if not fold(name) or "=" in name or VERSUS.search(name):
            raise UserError(f"{name!r} cannot name a series: leave out = and vs")
        if fold(name) in (fold(each.name) for each in others + named):
            raise UserError(f"two series are named {name}")
        if isinstance(entry, Mapping):
            settings = {key: value for key, value in entry.items() if fold(key) != "algo"}
            entry = next((value for key, value in entry.items() if key not in settings), "")
        if not entry:
            raise UserError(f"the series {name} needs an algo")
        algorithm, srpl = find_method(show(entry))
        named.append(Series("", algorithm.name, srpl, _settings(name, settings), name))
    return named


def _settings(key: str, values: Any) -> dict[str, Any]:
    if not isinstance(values or {}, Mapping):
        raise UserError(f"{key} takes `setting: value` lines")
    return canonical_changes(dotted((values or {}).items()))


def _values(key: str, values: Any) -> list[str]:
    """A list, on one line or several. In [1,000] or [0,5] a comma may belong to a number."""
    listed = list(dict.fromkeys(map(show, as_list(values))))
    if not listed:
        raise UserError(f"vary gives {key} no values")
    if any(re.fullmatch(r"0\d+", value) for value in listed):
        raise UserError(f"commas separate {key}'s values, so write numbers without them")
    return listed


def _open_keys(cell: Series, others: Mapping[str, Any]) -> set[str]:
    """The settings that apply to it beside those others, less those that it sets itself."""
    changes = {**others, **cell.changes}
    return set(adjustable(cell.env, cell.algo, cell.srpl, changes)) - set(cell.changes)


def _expand(
    cell: Series, fixed: Mapping[str, Any], varied: Mapping[str, list[str]]
) -> Iterator[Series]:
    """Settings that do not apply are left out, so no baseline is repeated for each s2c value."""
    for values in product(*varied.values()):
        chosen = dict(zip(varied, values, strict=True))
        keys = _open_keys(cell, {**fixed, **chosen})
        shared = {key: value for key, value in {**fixed, **chosen}.items() if key in keys}
        kept = effective(cell.env, cell.algo, cell.srpl, shared, cell.changes)
        named = [f"{key}={value}" for key, value in chosen.items() if key in kept]
        label = ", ".join([cell.name, *named]) if named else cell.label
        yield replace(cell, changes={**cell.changes, **kept}, label=label)
