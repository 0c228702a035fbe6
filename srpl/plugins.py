"""Adding your own task or algorithm from a Python file of your own."""

import inspect
import re
import sys
from collections.abc import Callable, Mapping
from functools import partial
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

import gymnasium

from srpl.agents.registry import ALGORITHMS, on_policy_spec
from srpl.config.origins import Origin, Presets
from srpl.core.errors import UserError
from srpl.core.names import fold
from srpl.core.project import PACKAGE
from srpl.envs.adapter import GymnasiumTask
from srpl.envs.registry import TASKS, TaskSpec
from srpl.runs.resolve import canonical_changes
from srpl.runs.user_code import PLUGINS, code_digest


def register_task(
    name: str,
    make_env: Callable[[], gymnasium.Env],
    episode_steps: int,
    cost_limit: float,
    settings: Mapping[str, Any] | None = None,
) -> None:
    """`make_env()` has Box observations and actions, and reports `info["cost"]` at every step.

    Episodes are cut at `episode_steps`. `settings` replaces defaults, by dotted key.
    """
    _check_name(name, TASKS)
    presets = _presets({**(settings or {}), "cost_limit": cost_limit, "task_code": _callers_code()})
    build = partial(GymnasiumTask.of, make_env, episode_steps)
    TASKS[name] = TaskSpec(name, build, episode_steps, presets, version=2)


def register_algorithm(name: str, rule: type, settings: Mapping[str, Any] | None = None) -> None:
    """`rule` is a subclass of `srpl.agents.rule.UpdateRule`, for the on-policy loop."""
    _check_name(name, ALGORITHMS)
    presets = _presets({**(settings or {}), "algorithm_code": _callers_code()})
    ALGORITHMS[name] = on_policy_spec(name, rule, presets=presets)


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


def _check_name(name: str, taken: Mapping[str, object]) -> None:
    if not re.fullmatch(r"(?!sr[-_])[a-z][\w-]{0,39}", name, re.IGNORECASE | re.ASCII):
        raise UserError(f"{name!r} cannot name a folder: use letters, digits, - and _, and no SR-")
    if fold(name) in map(fold, taken):
        raise UserError(f"the name {name} is taken")


def _presets(settings: Mapping[str, Any]) -> Presets:
    return {key: (value, Origin.USER) for key, value in canonical_changes(settings.items()).items()}


def _callers_code() -> str:
    """A digest of the registering file and its imports, so that edits never reuse old runs."""
    source = Path(inspect.stack(0)[2].filename)
    return code_digest(source) if source.is_file() else "unknown"
