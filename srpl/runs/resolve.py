"""From a cell and a user's changes to complete, checked settings."""

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import ValidationError

from srpl.agents.registry import ALGORITHMS, find_algorithm
from srpl.config.identity import CODE_KEYS, implied_by_names
from srpl.config.options import CHOOSERS, OPTIONS, PREFIXES
from srpl.config.origins import Origin, Presets
from srpl.config.overruled import overruled
from srpl.config.recipes import PRESETS, presets_named_in
from srpl.config.s2c import S2C_VERSION
from srpl.config.schema import ADDED_GROUPS, Declaration, Group, flatten, invalid
from srpl.config.settings import Settings, built_in_declarations, declarations
from srpl.config.values import show
from srpl.core.errors import UserError
from srpl.core.names import lookup
from srpl.envs.registry import TASKS, find_task
from srpl.runs.compatibility import check_together
from srpl.runs.user_code import plugin_code


def defaults(
    env: str, algo: str, srpl: bool, changes: Mapping[str, Any] | None = None
) -> dict[str, Declaration]:
    """The keys that apply to a cell, with the paper's values or those of a preset in `changes`."""
    task, algorithm = TASKS[env], ALGORITHMS[algo]
    groups = {"", *task.settings, *algorithm.groups, *algorithm.settings, *["s2c"] * srpl}
    foreign = _foreign_options(env)
    versions: Presets = {
        "task_version": (task.version, Origin.OURS),
        "algorithm_version": (algorithm.version, Origin.OURS),
        "s2c_version": (S2C_VERSION if srpl else 1, Origin.OURS),
    }
    presets = {
        **versions,
        **task.presets,
        **algorithm.presets,
        **presets_named_in(changes or {}, env, algo),
    }
    chosen = {key: value for key, (value, _) in presets.items()} | dict(changes or {})
    owners = [("env", env), ("algo", algo)]
    owners += [
        (key, str(chosen.get(key)).strip().lower())
        for key in CHOOSERS
        if key.rpartition(".")[0] in groups
    ]
    groups |= {PREFIXES[owner] for owner in owners if owner in PREFIXES}
    own_code = [presets[key][0] for key in ("task_code", "algorithm_code") if key in presets]
    presets["plugin_code"] = plugin_code(own_code), Origin.USER
    return {
        key: Declaration(*presets[key], declared.meaning) if key in presets else declared
        for key, declared in declarations().items()
        if key.rpartition(".")[0] in groups and key not in foreign
    }


def _foreign_options(env: str) -> set[str]:
    own = TASKS[env].options if env in TASKS else ()  # a stored run may be a plugin's
    return {option for task in TASKS.values() for option in task.options} - set(own)


def adjustable(
    env: str, algo: str, srpl: bool, changes: Mapping[str, Any] | None = None
) -> list[str]:
    """`changes` may choose a plugin's features or labels, and so bring in their options."""
    fixed = (*ALGORITHMS[algo].fixed, *CODE_KEYS)
    return [key for key in defaults(env, algo, srpl, changes) if key not in fixed]


def canonical_changes(changes: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    canonical: dict[str, Any] = {}
    for typed, value in changes:
        key = lookup("setting", typed, {key: key for key in declarations()})
        if canonical.setdefault(key, value) != value:
            raise UserError(f"{key} is given twice, as {canonical[key]} and as {value}")
    return canonical


def resolve(
    env: str, algo: str, srpl: bool = False, seed: Any = 0, changes: Mapping[str, Any] | None = None
) -> Settings:
    """The paper's settings for a cell, with `changes` by dotted key. Raises UserError."""
    settings, declared = _apply(env, algo, srpl, seed, changes or {})
    check_together(settings, declared)
    values = flatten(settings)
    for key, cause in overruled(settings).items():
        if key in declared and values[key] != declared[key].default:
            raise UserError(f"{key} does not apply with {cause}")
    return settings.model_copy(update={"steps": settings.epochs * settings.steps_per_epoch})


def effective(
    env: str, algo: str, srpl: bool, shared: Mapping[str, Any], own: Mapping[str, Any]
) -> dict[str, Any]:
    """Of the changes that several runs share, those that this run's other settings leave a use."""
    idle = overruled(_apply(env, algo, srpl, 0, {**own, **shared})[0]) if shared else {}
    # A size meant for many runs must not change the kind of replay that one of them is named for.
    if "s2c.replay" in presets_named_in(own) and not shared.keys() & {"s2c.replay", "s2c.variant"}:
        idle["s2c.replay_size"] = "its variant"
    return {key: value for key, value in shared.items() if key not in idle}


def _apply(
    env: str, algo: str, srpl: bool, seed: Any, changes: Mapping[str, Any]
) -> tuple[Settings, dict[str, Declaration]]:
    """Settings that are each valid, and what they were before the changes."""
    env, algo = find_task(env).name, find_algorithm(algo).name
    if ALGORITHMS[algo].discrete != TASKS[env].discrete:
        suitable = [
            name for name, spec in ALGORITHMS.items() if spec.discrete == TASKS[env].discrete
        ]
        raise UserError(f"{algo} cannot act in {env}; choose from {', '.join(suitable)}")
    changed = canonical_changes(changes.items())
    declared, allowed = defaults(env, algo, srpl, changed), adjustable(env, algo, srpl, changed)
    for key, value in changed.items():
        if key not in allowed:
            raise UserError(f"{key} does not apply to {algo} on {env}{_lacking(key)}")
        if value is None:
            raise UserError(f"{key} needs a value")
    values = {key: each.default for key, each in declared.items()} | changed
    values |= {key: OPTIONS[key].parse(key, values[key]) for key in values.keys() & OPTIONS}
    return from_flat({"env": env, "algo": algo, "srpl": srpl, "seed": seed, **values}), declared


def _lacking(key: str) -> str:
    group = key.partition(".")[0]
    for (chooser, name), prefix in PREFIXES.items():
        if prefix == group and chooser in CHOOSERS:
            return f" without {'--srpl and ' * chooser.startswith('s2c.')}{chooser}={name}"
    return " without --srpl" if group == "s2c" else ""


def from_flat(values: Mapping[str, Any]) -> Settings:
    """The inverse of `flatten`. A stored run reads back as it was, with or without its plugin."""
    nested: dict[str, Any] = dict.fromkeys(_foreign_options(values["env"]))
    declared = built_in_declarations()
    for key, value in {**implied_by_names(values), **values}.items():
        group, _, name = key.rpartition(".") if key in declared else ("", "", key)
        (nested.setdefault(group, {}) if group else nested)[name] = (
            tuple(value) if isinstance(value, list) else value
        )
    for prefix in ADDED_GROUPS.keys() & nested.keys():
        nested[prefix] = _validated(ADDED_GROUPS[prefix], nested[prefix], values, prefix)
    return _validated(Settings, nested, values)


def _validated(group: type[Group], nested: Any, given: Mapping[str, Any], *prefix: str) -> Any:
    try:
        return group.model_validate(nested)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(part for part in (*prefix, *first["loc"]) if isinstance(part, str))
        raise invalid(key, given.get(key, first["input"]), error) from None


def origins(settings: Settings) -> dict[str, Origin]:
    changed = changes_from_paper(settings)
    cell = settings.env, settings.algo, settings.srpl
    declared = defaults(*cell, changed)
    return {
        key: Origin.USER if key in changed else declared[key].origin
        for key in adjustable(*cell, changed)
    }


def changes_from_paper(settings: Settings) -> dict[str, Any]:
    """The `changes` that make `resolve` return these settings. A preset stands for its values."""
    cell, values = (settings.env, settings.algo, settings.srpl), flatten(settings)
    named: dict[str, Any] = {}
    for key in (*PRESETS, *CHOOSERS):
        declared = defaults(*cell, named)
        if key in declared and values[key] != declared[key].default:
            named[key] = values[key]
    preset = {key: each.default for key, each in defaults(*cell, named).items()}
    changes = named | {
        key: value
        for key, value in values.items()
        if key in preset and key not in ("steps", *CODE_KEYS) and value != preset[key]
    }
    if (
        "steps_per_epoch" in changes
        or settings.epochs != preset["steps"] // settings.steps_per_epoch
    ):
        changes["steps"] = settings.steps
    return changes


def train_arguments(settings: Settings) -> list[str]:
    """The options of `srpl train` that give these settings."""
    arguments = ["--env", settings.env, "--algo", settings.algo, *["--srpl"] * settings.srpl]
    for key, value in changes_from_paper(settings).items():
        arguments += ["--set", f"{key}={show(value)}"]
    return [*arguments, "--seed", str(settings.seed)]
