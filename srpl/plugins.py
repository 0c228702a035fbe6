"""Adding your own task, algorithm, features or labels from a Python file of your own.

Each takes `options`: a default, or an `Option`, by name. They become the settings `name.option`,
and your code gets their values as keyword arguments. `settings` replaces defaults, by dotted key.
"""

import inspect
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

import gymnasium

from srpl.agents.registry import ALGORITHMS, AlgorithmSpec, on_policy_spec
from srpl.config.options import Owner, declare, options_of
from srpl.config.origins import Origin, Presets
from srpl.config.settings import declarations
from srpl.core.errors import UserError
from srpl.core.names import fold
from srpl.core.project import PACKAGE
from srpl.envs.adapter import GymnasiumTask
from srpl.envs.registry import TASKS, TaskSpec
from srpl.runs.resolve import canonical_changes
from srpl.runs.user_code import PLUGINS, code_digest
from srpl.s2c.features import FEATURES, FeatureSource
from srpl.s2c.labels import LABELS
from srpl.s2c.user_parts import user_labels

Values = Mapping[str, Any] | None


def register_task(
    name: str,
    make_env: Callable[..., gymnasium.Env],
    episode_steps: int,
    cost_limit: float,
    settings: Values = None,
    options: Values = None,
) -> None:
    """`make_env(**options)` has Box observations and actions, and reports `info["cost"]`.

    Episodes are cut at `episode_steps`.
    """
    _claim(("env", name), TASKS, options)
    presets = _presets({**(settings or {}), "cost_limit": cost_limit, "task_code": _callers_code()})

    def build(count: int, **values: Any) -> GymnasiumTask:
        return GymnasiumTask.of(partial(make_env, **values), episode_steps, count)

    TASKS[name] = TaskSpec(name, build, episode_steps, presets, version=2)


def register_algorithm(
    name: str, rule: type, settings: Values = None, options: Values = None
) -> None:
    """`rule(settings, **options)` is an `UpdateRule` or a `PolicyUpdate`, for the on-policy loop.

    A subclass of one of our algorithms has that algorithm's settings.
    """
    _claim(("algo", name), ALGORITHMS, options)
    presets = _presets({**(settings or {}), "algorithm_code": _callers_code()})
    spec = _closest_algorithm(rule)
    ALGORITHMS[name] = replace(
        spec,
        name=name,
        rule=rule,
        presets={**spec.presets, **presets},
        reference_name="",
        aliases=(),
    )


def register_features(
    name: str, source: Callable[..., FeatureSource], options: Values = None
) -> None:
    """`features=name` appends what `source(observation_size, rng, **options)` gives."""
    _claim(("features", name.lower()), ["none", *FEATURES], options)
    FEATURES[name.lower()] = source


def register_labels(
    name: str,
    classify: Callable[..., Any],
    classes: int | Callable[..., int] | None = None,
    options: Values = None,
) -> None:
    """`s2c.labels=name` has S2C learn `classify(costs, s2c, **options)`: a class for each step.

    `s2c` is the run's S2C settings. `classes` is their number, or `classes(s2c, **options)` gives
    it; by default it is horizon / bin_size. The last class means safe, and −1 leaves a step out.
    """
    owner = "s2c.labels", name.lower()
    _claim(owner, LABELS, options)
    LABELS[name.lower()] = user_labels(name, classify, classes, options_of(owner, {}))


def load_plugin(path: Path | str) -> None:
    """Run a file that the user has named. Nothing in a run folder ever leads here."""
    path = Path(path).expanduser().resolve()
    if path in PLUGINS:
        return
    spec = spec_from_file_location(f"srpl_plugin_{len(PLUGINS)}", path)
    if not (path.is_file() and spec and spec.loader):
        raise UserError(f"the plugin {path} is not a Python file")
    sys.path.append(str(path.parent))  # for its own neighbours
    sys.modules[spec.name] = module = module_from_spec(spec)
    before = set(sys.modules)
    spec.loader.exec_module(module)
    loaded = [getattr(sys.modules[name], "__dict__", {}) for name in sys.modules.keys() - before]
    PLUGINS[path] = code_digest(path, [Path(m["__file__"]) for m in loaded if m.get("__file__")])


def srpl_command() -> list[str]:
    """`srpl` under this Python and with these plugins, so no environment needs activating."""
    # -P, or another copy of the package in the working folder would take this one's place.
    isolated = ["-P"] * (Path.cwd() != PACKAGE.parent)
    return [sys.executable, *isolated, "-m", "srpl", *(f"--plugin={path}" for path in PLUGINS)]


def _claim(owner: Owner, taken: Iterable[str], options: Values) -> None:
    _, name = owner
    if not re.fullmatch(r"(?!sr[-_])[a-z][\w-]{0,39}", name, re.IGNORECASE | re.ASCII):
        raise UserError(f"{name!r} cannot be a name: use letters, digits, - and _, and no SR-")
    if fold(name) in map(fold, taken):
        raise UserError(f"the name {name} is taken")
    declare(owner, options or {}, declarations())


def _closest_algorithm(rule: type) -> AlgorithmSpec:
    ours = {spec.rule: spec for spec in ALGORITHMS.values() if spec.family == "on-policy"}
    ancestors = (f"{each.__module__}:{each.__name__}" for each in getattr(rule, "__mro__", ()))
    return next((ours[each] for each in ancestors if each in ours), on_policy_spec("", rule))


def _presets(settings: Mapping[str, Any]) -> Presets:
    return {key: (value, Origin.USER) for key, value in canonical_changes(settings.items()).items()}


def _callers_code() -> str:
    """A digest of the registering file and its imports, so that edits never reuse old runs."""
    source = Path(inspect.stack(0)[2].filename)
    return code_digest(source) if source.is_file() else "unknown"
