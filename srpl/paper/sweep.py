"""A researcher's own grid of runs, from a short YAML file."""

import re
from collections.abc import Iterator, Mapping
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

import yaml

from srpl.agents.registry import find_methods
from srpl.config.values import as_list, dotted, show
from srpl.core.errors import UserError
from srpl.core.names import lookup
from srpl.envs.registry import find_task
from srpl.paper.series import Series, Target
from srpl.paper.targets import TARGETS
from srpl.plugins import load_plugin
from srpl.runs.resolve import adjustable, canonical_changes

KEYS = ("title", "plugins", "envs", "algos", "seeds", "set", "vary")
MAX_SERIES = 1000


class _TextLoader(yaml.BaseLoader):
    """Leaves every value as text for our own parsing: YAML would take 1e-5 for a word."""

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        keys = [str(key.value).lower() for key, _ in node.value]
        for key, _ in node.value:
            if keys.count(str(key.value).lower()) > 1:
                raise yaml.YAMLError(f"{key.value} is given twice")
        return super().construct_mapping(node, deep)


def read_sweep(path: Path) -> tuple[Target, str]:
    """The sweep as a target named after its file, and its seeds, if it gives any."""
    try:
        return _parse(path, yaml.load(path.read_bytes(), _TextLoader))
    except OSError as error:
        raise UserError(f"{error.filename}: {error.strerror}") from None
    except (yaml.YAMLError, UserError) as error:
        raise UserError(f"{path}: {' '.join(str(error).split())}") from None


def _parse(path: Path, document: Any) -> tuple[Target, str]:
    if not isinstance(document, Mapping):
        raise UserError("a sweep is a list of `key: value` lines, with envs and algos at least")
    given = {lookup("key", key, {k: k for k in KEYS}): value for key, value in document.items()}
    plugins = given.get("plugins") or []
    for plugin in plugins if isinstance(plugins, list) else [plugins]:
        load_plugin(path.parent / show(plugin))
    envs = dict.fromkeys(find_task(name).name for name in as_list(show(given.get("envs", ""))))
    methods = find_methods(as_list(show(given.get("algos", ""))))
    if not (envs and methods):
        raise UserError("a sweep needs envs and algos")
    fixed, varied = (_settings(key, given.get(key) or {}) for key in ("set", "vary"))
    varied = {
        key: list(dict.fromkeys(map(show, _values(key, values)))) for key, values in varied.items()
    }
    if both := set(fixed) & set(varied):
        raise UserError(f"{', '.join(both)} is both set and varied")
    if len(envs) * len(methods) * prod(map(len, varied.values())) > MAX_SERIES:
        raise UserError(f"a sweep has at most {MAX_SERIES} combinations")
    series = [s for env in envs for method in methods for s in _series(env, *method, fixed, varied)]
    for key in (*fixed, *varied):
        if not any(key in each.changes for each in series):
            raise UserError(f"{key} applies to none of its runs")
    name = (
        f"sweep-{path.stem}" if path.stem.lower() in (*TARGETS, "verdicts", "report") else path.stem
    )
    title = " ".join(show(given.get("title") or path.stem).split())
    return Target(name, title, tuple(series), "comparison"), show(given.get("seeds", ""))


def _settings(key: str, values: Any) -> dict[str, Any]:
    if not isinstance(values, Mapping):
        raise UserError(f"{key} takes `setting: value` lines")
    return canonical_changes(dotted(values.items()))


def _values(key: str, values: Any) -> list[Any]:
    """A list, on one line or several. In [1,000] or [0,5] a comma may belong to a number."""
    listed = as_list(values)
    if not listed:
        raise UserError(f"vary gives {key} no values")
    if any(isinstance(value, str) and re.fullmatch(r"0\d+", value) for value in listed):
        raise UserError(f"commas separate {key}'s values, so write numbers without them")
    return listed


def _series(
    env: str, algo: str, srpl: bool, fixed: Mapping[str, Any], varied: Mapping[str, list[str]]
) -> Iterator[Series]:
    """Settings that do not apply are left out, so no baseline is repeated for each s2c value."""
    keys, plain = adjustable(env, algo, srpl), Series(env, algo, srpl)
    shared = {key: value for key, value in fixed.items() if key in keys}
    own = {key: values for key, values in varied.items() if key in keys}
    for values in product(*own.values()):
        chosen = dict(zip(own, values, strict=True))
        label = ", ".join([plain.method, *(f"{key}={value}" for key, value in chosen.items())])
        yield Series(env, algo, srpl, shared | chosen, label if chosen else "")
